"""The bundle volcano enforced on a real API server, with Volcano's own CRDs."""

import pytest

from tests.support import shared
from tests.support.apiserver import Refused, answer_to, eventually, warnings_of
from tests.support.placement import rack
from tests.support.serving import serving
from tests.support.volcano import hyper_node, job, queue, task
from tests.support.workloads import ordinary_job


def test_volcano(apiserver, install):
    install(shared("data/volcano/crds"))
    racks = [hyper_node("r1"), hyper_node("r2")]
    block, halves = hyper_node("b1", 2, inner=["r1", "r2"]), {"totalPartitions": 2, "partitionSize": 2}
    stored = [
        apiserver.create(each) for each in (*rack("r1", 3), *rack("r2", 2), *racks, block, queue(gpus=32))
    ]
    try:
        with serving(apiserver, "-b", "volcano") as server:
            assert warnings_of(apiserver, job(task(3), tier=1)) == ""
            assert "the largest, r1, has 24" in warnings_of(apiserver, job(task(4), tier=1))
            assert "the Volcano queue q allows 32" in warnings_of(apiserver, job(task(5), tier=2))
            assert "[volcano-tier-not-above-top]" in warnings_of(apiserver, job(task(3), tier=3))
            with pytest.raises(Refused, match="has 3 replicas, which is not 2 partitions of 2"):
                apiserver.create(job(task(3, partitionPolicy=halves)))
            with pytest.raises(Refused, match="the Volcano queue gone does not exist"):
                apiserver.create(job(task(1), queue="gone"))
            with pytest.raises(Refused, match="volcano-hypernodes-form-a-tree"):
                apiserver.replace(hyper_node("r1", inner=["b1"]))
            stored.append(apiserver.create(job(task(4), tier=2)))
            server.settle()
            with pytest.raises(Refused, match="in use by Job default/train"):
                apiserver.delete(block)
            assert not server.metric("topoguard_broken_rules_total")

            server.kill()
            eventually(
                lambda: "failed calling webhook" in str(answer_to(apiserver, job(task(1), name="x")).body)
            )
            answer_to(apiserver, ordinary_job()).checked()
    finally:
        for each in stored:
            apiserver.request("DELETE", apiserver.path(each), propagationPolicy="Background")
