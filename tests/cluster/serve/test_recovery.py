"""After each fault, every condition is right, changes made meanwhile included."""

import asyncio
import contextlib
import http.client
import signal
import time
from unittest.mock import AsyncMock, Mock

import pytest

from tests.support.apiserver import ApiServer, eventually
from tests.support.crates import API_VERSION, BUNDLE, CRATES, SHELVES, await_reason, crate, shelf
from tests.support.relay import Relay
from tests.support.serving import NAMESPACE, Installation, condition, own
from topoguard.cluster.client.api import Api
from topoguard.cluster.client.connection import Connection
from topoguard.cluster.serve.watches import Watch
from topoguard.kube.kinds import Query, Resource


@pytest.fixture
def stocked(crate_server):
    for obj in (shelf(), shelf("low"), crate(), crate("rice", "low")):
        crate_server.create(obj)
    return crate_server


def await_start(apiserver):
    for name in ("tea", "rice"):
        await_reason(apiserver, crate(name), "Fits")


@contextlib.contextmanager
def relayed(apiserver, *args, server=None):
    with (
        Installation(apiserver, "-b", BUNDLE, server=server) as installation,
        Relay(apiserver, installation.kubeconfig) as relay,
    ):
        started = installation.start(*args, kubeconfig=relay.kubeconfig)
        await_start(apiserver)
        yield started, relay


def change_everything(apiserver):
    apiserver.apply(shelf(limit=4))
    apiserver.delete(shelf("low"))
    apiserver.create(crate("salt", weight=1))


def await_the_changes(apiserver):
    for name, reason in {"tea": "TooHeavy", "rice": "NoShelf", "salt": "Fits"}.items():
        await_reason(apiserver, crate(name), reason)


def test_killing_the_leader(stocked):
    # Long enough that a busy machine does not cost the leader its Lease.
    with Installation(stocked, "-b", BUNDLE, server={"leaseSeconds": 12}) as installation:
        leader = installation.start("--namespace", NAMESPACE)
        await_start(stocked)
        follower = installation.start("--namespace", NAMESPACE)
        time.sleep(2)
        assert follower.review(crate())["allowed"]
        assert (leader.metric("topoguard_leader"), follower.metric("topoguard_leader")) == (1, 0)
        assert follower.evaluations() == 0
        leader.kill()
        change_everything(stocked)
        await_the_changes(stocked)
        assert stocked.get(own("Lease"))["spec"]["leaseTransitions"] == 1


def test_a_leader_that_stops_hands_over_at_once(stocked):
    with Installation(stocked, "-b", BUNDLE, server={"leaseSeconds": 600, "drainSeconds": 0}) as installation:
        leader = installation.start("--namespace", NAMESPACE)
        await_start(stocked)
        leader.process.terminate()
        assert leader.process.wait(30) == 0
        change_everything(stocked)
        installation.start("--namespace", NAMESPACE)
        await_the_changes(stocked)


def test_a_leader_that_cannot_renew_stops_leading(stocked):
    with relayed(stocked, "--namespace", NAMESPACE, server={"leaseSeconds": 6}) as (server, relay):
        relay.throttle(10**6, "/leases")
        eventually(lambda: server.metric("topoguard_leader") == 0, 30)
        eventually(lambda: server.logs("cannot take or renew the Lease"), 30)
        evaluations = server.evaluations()
        change_everything(stocked)
        server.settle()
        assert server.evaluations() == evaluations
        relay.throttle(0)
        await_the_changes(stocked)


def test_restarting_the_api_server(stocked):
    with Installation(stocked, "-b", BUNDLE, server={"leaseSeconds": 6}) as installation:
        server = installation.start("--namespace", NAMESPACE)
        await_start(stocked)
        stocked.restart()
        change_everything(stocked)
        await_the_changes(stocked)
        # This cluster has no OpenReports CRDs, which is no cause for a warning.
        assert sorted((line["kind"], line["level"]) for line in server.logs("not served")) == [
            ("ClusterReport.openreports.io", "info"),
            ("Report.openreports.io", "info"),
        ]


def test_an_expired_watch_version(stocked):
    with relayed(stocked, server={"watchSeconds": 1}) as (server, relay):
        # An outage would be followed by a list anyway, so 429s hide the restart.
        relay.throttle(10**6)
        relay.requests.clear()
        eventually(lambda: any("/shelves" in path for _, path in relay.requests))
        change_everything(stocked)
        # A new API server remembers no history.
        stocked.restart()
        relay.throttle(0)
        await_the_changes(stocked)
        causes = [line["cause"] for line in server.logs("cannot watch") if line["kind"].startswith("Shelf.")]
        assert any("too old resource version" in cause for cause in causes)
        assert server.metric("topoguard_lists_total", kind="Shelf") > 1


def test_a_list_drops_what_was_written_and_then_deleted_while_it_was_on_its_way(stocked):
    class Overtaken(Api):
        def pages(self, endpoint, query):
            self.follower.offer(stocked.apply(crate(weight=6)))
            stocked.delete(crate())
            return super().pages(endpoint, query)

    async def listed():
        connection = Connection(str(stocked.kubeconfig), None)
        await connection.open()
        api = Overtaken(connection)
        api.follower = Watch(api, Query(Resource.of(API_VERSION, "Crate")), Mock(), 60)
        await api.follower.refresh()
        await connection.close()
        return [ref.name for ref in api.follower.versions]

    assert asyncio.run(listed()) == ["rice"]


def test_a_connection_that_dies_without_closing(stocked):
    with relayed(stocked, server={"watchSeconds": 2}) as (server, relay):
        relay.silence()
        change_everything(stocked)
        eventually(
            lambda: any("did not answer in time" in line["cause"] for line in server.logs("cannot watch")), 60
        )
        relay.resume()
        await_the_changes(stocked)
        # It could not tell this from an API server that was down for a restore.
        assert server.metric("topoguard_lists_total", kind="Shelf") > 1


@pytest.mark.parametrize("catches_up", [False, True])
@pytest.mark.cluster
def test_etcd_is_restored_from_a_backup(catches_up):
    def pass_versions(count):
        for number in range(count):
            apiserver.apply(shelf("spare", limit=number + 1))

    with ApiServer() as apiserver:
        apiserver.install_crds([CRATES, SHELVES])
        for obj in (shelf(), crate()):
            apiserver.create(obj)
        with Installation(apiserver, "-b", BUNDLE) as installation:
            restore = apiserver.back_up()
            server = installation.start()
            pass_versions(200)
            apiserver.apply(shelf(limit=100))
            apiserver.create(shelf("low"))
            eventually(
                lambda: condition(apiserver.get(crate()), "Supported").get("message") == "The limit is 100."
            )
            server.process.send_signal(signal.SIGSTOP)
            restore()
            pass_versions(400 * catches_up)
            server.process.send_signal(signal.SIGCONT)
            eventually(
                lambda: condition(apiserver.get(crate()), "Supported").get("message") == "The limit is 10."
            )
            eventually(lambda: not server.review(crate("rice", "low"))["allowed"])
            assert not server.review(crate(weight=50))["allowed"]
            assert bool(server.logs("listing again")) != catches_up
            apiserver.apply(shelf(limit=4))
            await_reason(apiserver, crate(), "TooHeavy")
            server.wait_until_ready()


def test_a_restore_is_noticed_though_no_connection_broke(stocked):
    async def rewound():
        connection = Connection(str(stocked.kubeconfig), None)
        await connection.open()
        store, states = Mock(make_way=AsyncMock()), []
        watch = Watch(Api(connection), Query(Resource.of(API_VERSION, "Crate")), store, 1)
        await watch.refresh()
        store.settle = lambda _: states.append((watch.synced, watch.rewound))
        watch._position = str(10**9)
        await watch._follow()
        await connection.close()
        return states

    assert asyncio.run(rewound()) == [(False, True), (True, False)]


def test_a_write_waits_as_long_as_a_429_asks(stocked):
    with relayed(stocked) as (server, relay):
        server.settle()
        relay.requests.clear()
        relay.throttle(2, "/tea/status")
        stocked.apply(shelf(limit=4))
        await_reason(stocked, crate(), "TooHeavy")
        first, second, third = (when for when, path in relay.requests if "/tea/status" in path)
        assert min(second - first, third - second) >= 1


def test_lists_are_paged_and_outlast_a_429_and_watches_ask_for_bookmarks(crate_server):
    for number in range(120):
        crate_server.create(shelf(f"shelf-{number}"))
    with (
        Installation(crate_server, "-b", BUNDLE) as installation,
        Relay(crate_server, installation.kubeconfig) as relay,
    ):
        relay.throttle(3, "/shelves")
        server = installation.start("--role=webhook", kubeconfig=relay.kubeconfig)
        assert server.metric("topoguard_cache_objects", kind="Shelf") == 120
        eventually(lambda: len([path for _, path in relay.requests if "/shelves" in path]) >= 6)
        first, second, watch = [path for _, path in relay.requests if "/shelves" in path][3:6]
        assert not server.logs("cannot watch")
        assert ("limit=" in first, "continue=" in second, "allowWatchBookmarks=true" in watch) == (True,) * 3


def test_roles_split_admitting_from_reconciling(stocked):
    with Installation(stocked, "-b", BUNDLE) as installation:
        webhook = installation.start("--role=webhook")
        assert webhook.review(crate())["allowed"]
        webhook.settle()
        assert "status" not in stocked.get(crate())
        reconciler = installation.start("--role=reconciler", tls_files=False, wait=False)
        await_start(stocked)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", reconciler.port)) as plain:
            for method, path, status in (("GET", "/readyz", 200), ("POST", "/validate", 404)):
                plain.request(method, path)
                with plain.getresponse() as answer:
                    assert (answer.status, bool(answer.read())) == (status, True)
