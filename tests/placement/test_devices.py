"""GPUs that pods share, and GPUs that DRA serves."""

import pytest

from tests.support.placement import GPU, clique, node, pod, workload

DRIVER = "gpu.nvidia.com"


def resource(kind, name, **fields):
    return {"apiVersion": "resource.k8s.io/v1", "kind": kind, "metadata": {"name": name}, **fields}


def gpus(on, count, generation=1, kind="gpu"):
    devices = [{"name": f"gpu-{n}", "attributes": {"type": {"string": kind}}} for n in range(count)]
    spec = {
        "driver": DRIVER,
        "nodeName": on,
        "pool": {"name": on, "generation": generation},
        "devices": devices,
    }
    return resource("ResourceSlice", f"{on}-{generation}-{kind}-{count}", spec=spec)


def template(**request):
    return resource("ResourceClaimTemplate", "gpus", spec={"spec": {"devices": {"requests": [request]}}})


def allocated(on, count, **more):
    results = [{"driver": DRIVER, "pool": on, "device": f"gpu-{n}", **more} for n in range(count)]
    return resource("ResourceClaim", "held", status={"allocation": {"devices": {"results": results}}})


def sharer(name, fraction, device=None):
    labels = {"runai-gpu-group": device} if device else {}
    return pod(name, "a", 0, metadata={"annotations": {"gpu-fraction": fraction}, "labels": labels})


SERVED = resource("DeviceClass", DRIVER, spec={"extendedResourceName": GPU})
CLAIMING = clique(gpus=0, resourceClaims=[{"name": "gpus", "resourceClaimTemplateName": "gpus"}])
FOUR = template(exactly={"deviceClassName": DRIVER, "count": 4})


@pytest.mark.parametrize(
    ("pods", "annotations", "verdict"),
    [
        (4, {"gpu-fraction": "0.5"}, "fits"),
        (5, {"gpu-fraction": "0.5"}, "never"),
        (3, {"gpu-fraction": "0.6"}, "never"),
        (2, {"gpu-fraction": "0.5", "gpu-fraction-num-devices": "2"}, "fits"),
        (1, {"gpu-fraction": "0.1", "gpu-fraction-num-devices": "3"}, "never"),
        (8, {"gpu-memory": "20000"}, "fits"),
        (9, {"gpu-memory": "20000"}, "never"),
        (1, {"gpu-memory": "90000"}, "never"),
    ],
)
def test_shares_of_two_gpus(cluster, pods, annotations, verdict):
    state = cluster(node("a", gpus=2, labels={"nvidia.com/gpu.memory": "80000"}))
    assert state.fit(workload(clique(pods=pods, gpus=0, annotations=annotations)))["verdict"] == verdict


def test_memory_on_a_node_that_does_not_say_how_much_it_has(cluster):
    answer = cluster(node("a")).fit(workload(clique(gpus=0, annotations={"gpu-memory": "2000"})))
    assert (answer["verdict"], answer["message"]) == (
        "unknown",
        "the Node a lacks the label nvidia.com/gpu.memory",
    )


@pytest.mark.parametrize(
    ("running", "asked", "verdict"),
    [
        ([sharer("x", "0.5"), sharer("y", "0.5")], clique(gpus=1), "fits"),
        ([sharer("x", "spoilt")], clique(gpus=2), "waits"),
        ([sharer("x", "0.5", "one"), sharer("y", "0.5", "two")], clique(gpus=1), "waits"),
        (
            [sharer("x", "0.6"), sharer("y", "0.6")],
            clique(gpus=0, pods=2, annotations={"gpu-fraction": "0.4"}),
            "fits",
        ),
        (
            [sharer("x", "0.6"), sharer("y", "0.6")],
            clique(gpus=0, annotations={"gpu-fraction": "0.5"}),
            "waits",
        ),
        (
            [
                sharer("x", "0.5", "one"),
                pod("reserves", "a", 1, metadata={"labels": {"runai-gpu-group": "one"}}),
            ],
            clique(gpus=1),
            "fits",
        ),
    ],
)
def test_running_pods_that_share(cluster, running, asked, verdict):
    assert cluster(node("a", gpus=2), running).fit(workload(asked))["verdict"] == verdict


@pytest.mark.parametrize(
    ("state", "asked", "verdict"),
    [
        ([SERVED], clique(), "unknown"),
        ([], clique(), "never"),
        ([SERVED, gpus("a", 8)], clique(), "fits"),
        ([SERVED, gpus("a", 5), gpus("a", 3)], clique(), "fits"),
        ([gpus("a", 8)], clique(), "never"),
        ([SERVED, gpus("a", 8), gpus("a", 7, generation=2)], clique(), "never"),
        ([SERVED, gpus("a", 4), gpus("a", 4, kind="mig")], clique(), "never"),
        ([SERVED, gpus("a", 8), allocated("a", 1)], clique(), "waits"),
        ([SERVED, gpus("a", 8), allocated("a", 1, adminAccess=True)], clique(), "fits"),
        ([SERVED, gpus("a", 8), pod("other", "a", 0, resourceClaims=[{"name": "x"}])], clique(), "unknown"),
        ([FOUR, gpus("a", 4)], CLAIMING, "fits"),
        ([FOUR, gpus("a", 3), node("b")], CLAIMING, "never"),
        ([FOUR, gpus("a", 8), allocated("a", 5)], CLAIMING, "waits"),
        ([FOUR], CLAIMING, "unknown"),
        ([template(deviceClassName=DRIVER, count=4), gpus("a", 3)], CLAIMING, "never"),
        (
            [template(exactly={"deviceClassName": DRIVER, "allocationMode": "All"}), gpus("a", 4)],
            CLAIMING,
            "unknown",
        ),
        ([template(firstAvailable=[{"deviceClassName": DRIVER}]), gpus("a", 4)], CLAIMING, "unknown"),
        (
            [template(exactly={"deviceClassName": "compute-domain-default-channel.nvidia.com"})],
            CLAIMING,
            "fits",
        ),
    ],
)
def test_a_node_whose_allocatable_shows_no_gpu(cluster, state, asked, verdict):
    assert cluster(node("a", gpus=0), state).fit(workload(asked, required="rack"))["verdict"] == verdict
