"""The bundles dynamo, kueue and kai enforced on a real API server."""

import pytest

from tests.support import SHARED
from tests.support.apiserver import Refused, answer_to, custom_resource_definition, eventually, warnings_of
from tests.support.cli import run
from tests.support.grove import clique_set, definitions, topology
from tests.support.placement import ENABLED, rack
from tests.support.serving import Installation, serving
from tests.support.workloads import fixture, fixtures, graph, job, ordinary_job

KINDS = {
    "dynamo": [("nvidia.com/v1beta1", "DynamoGraphDeployment", "dynamographdeployments", "Namespaced")],
    "kueue": [
        ("kueue.x-k8s.io/v1beta2", "Topology", "topologies", "Cluster"),
        ("kueue.x-k8s.io/v1beta2", "ResourceFlavor", "resourceflavors", "Cluster"),
        ("kueue.x-k8s.io/v1beta2", "ClusterQueue", "clusterqueues", "Cluster"),
        ("kueue.x-k8s.io/v1beta2", "LocalQueue", "localqueues", "Namespaced"),
    ],
    "lws": [("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "leaderworkersets", "Namespaced")],
    "jobset": [("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets", "Namespaced")],
    "kai": [
        ("kai.scheduler/v1alpha1", "Topology", "topologies", "Cluster"),
        ("scheduling.run.ai/v2alpha2", "PodGroup", "podgroups", "Namespaced"),
    ],
}


def crds_of(*projects):
    """The real ones from ../shared, or else ones that take any object."""
    if SHARED.exists():
        return [SHARED / "data" / project / "crds" for project in projects]
    return [custom_resource_definition(*kind) for project in projects for kind in KINDS[project]]


@pytest.fixture
def store(apiserver):
    stored = []
    yield lambda *objects: stored.extend(map(apiserver.create, objects))
    for obj in stored:
        apiserver.request("DELETE", apiserver.path(obj), propagationPolicy="Background")


def test_dynamo(apiserver, install, store):
    fabric = topology("block", "rack", "host")
    install(*definitions("binding"), *crds_of("dynamo"))
    store(fabric, *rack("r1", 2), *rack("r2", 1))
    with serving(apiserver, *ENABLED) as server:
        assert warnings_of(apiserver, graph()) == ""
        assert "[gang-fits]" in warnings_of(apiserver, graph(40))
        with pytest.raises(Refused, match="racks is not a level"):
            apiserver.create(graph(topologyConstraint={"packDomain": "racks"}))
        store(graph())
        server.settle()
        with pytest.raises(Refused, match="in use by DynamoGraphDeployment default/llm"):
            apiserver.delete(fabric)
        with pytest.raises(Refused, match="dynamo-immutable"):
            apiserver.replace(graph(topologyConstraint={"packDomain": "host"}))
        apiserver.replace(graph(replicas=2))


def test_an_install_from_before_dynamo_works_as_it_did(apiserver, install, store):
    fabric = topology("block", "rack", "host")
    install(*definitions("binding"), *crds_of("dynamo"))
    store(fabric, graph())
    with Installation(apiserver, "-b", "grove", "-b", "grove-safety", *ENABLED) as installation:
        installation.args = list(ENABLED)
        installation.register(server := installation.start())
        assert server.runs("dynamo@1")
        assert warnings_of(apiserver, clique_set("chat", "rack")).count("[") == 0
        apiserver.delete(fabric)
        assert not server.metric("topoguard_broken_rules_total")
        audited = run("audit", "--live", "--kubeconfig", installation.kubeconfig, *ENABLED)
        assert audited.exit_code == 0, audited.output
        assert "DynamoGraphDeployment.nvidia.com" in audited.stdout


def test_kueue(apiserver, install, store):
    install(*crds_of("kueue", "lws", "jobset"))
    store(*(queues := fixtures("kueue", "queues")), *rack("r1", 3))
    template = ordinary_job()["spec"]
    job_set = {"apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "many"}}
    job_set["spec"] = {"replicatedJobs": [{"name": "workers", "replicas": 2, "template": {"spec": template}}]}
    exclusive = {
        "name": "many",
        "annotations": {"alpha.jobset.sigs.k8s.io/exclusive-topology": "example.com/rack"},
    }
    with serving(apiserver, "-b", "kueue") as server:
        assert warnings_of(apiserver, job("kueue", 4)) == ""
        assert warnings_of(apiserver, fixture("kueue", "leader-worker-set")) == ""
        assert "[gang-fits]" in warnings_of(apiserver, job("kueue", 8))
        assert "takes 2 domains" in warnings_of(apiserver, job_set | {"metadata": exclusive})
        lost = job("kueue", 4, labels={"kueue.x-k8s.io/queue-name": "nobody"})
        assert "the LocalQueue nobody does not exist" in warnings_of(apiserver, lost)
        store(job("kueue", 4))
        server.settle()
        with pytest.raises(Refused, match="in use by Job default/train"):
            apiserver.delete(queues[0])

        server.kill()
        eventually(lambda: "failed calling webhook" in str(answer_to(apiserver, lost).body))
        for ordinary in (ordinary_job(), job_set):
            answer_to(apiserver, ordinary).checked()


def test_kai(apiserver, install, store):
    fabric, faulty = fixture("kai", "topology"), job("kai", 3, name="faulty")
    faulty["metadata"]["annotations"]["kai.scheduler/topology-required-placement"] = "racks"
    group = {"apiVersion": "scheduling.run.ai/v2alpha2", "kind": "PodGroup", "metadata": {"name": "gang"}}
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": "ordinary", "uid": "1"}
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p"},
        "spec": faulty["spec"]["template"]["spec"],
    }
    install(*crds_of("kai", "lws"))
    store(fabric, *rack("r1", 3))
    with serving(apiserver, "-b", "kai") as server:
        assert warnings_of(apiserver, job("kai", 3)) == ""
        with pytest.raises(Refused, match="racks is not a level"):
            apiserver.create(faulty)
        with pytest.raises(Refused, match="kai-subgroup-parent-exists"):
            apiserver.create(group | {"spec": {"subGroups": [{"name": "a", "minMember": 1, "parent": "b"}]}})
        with pytest.raises(Refused, match="kai-one-share"):
            apiserver.create(pod | {"metadata": {"name": "p", "annotations": {"gpu-fraction": "0.5"}}})
        store(job("kai", 3))
        server.settle()
        with pytest.raises(Refused, match="the alias rack is in use by Job default/train"):
            apiserver.patch(
                fabric,
                {"spec": {"levels": [{"nodeLabel": each["nodeLabel"]} for each in fabric["spec"]["levels"]]}},
            )

        server.kill()
        eventually(lambda: "failed calling webhook" in str(answer_to(apiserver, faulty).body))
        its_group = {
            "metadata": {"name": "gang", "ownerReferences": [owner]},
            "spec": {"topologyConstraint": {}},
        }
        for ordinary in (ordinary_job(), pod, group | its_group):
            answer_to(apiserver, ordinary).checked()
