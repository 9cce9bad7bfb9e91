import time

import pytest

from tests.cluster.depot import BUNDLE, INDEX, SIGNS, await_reason, crate, definition, meanwhile, shelf, sign
from tests.cluster.relay import Relay
from tests.support.apiserver import Refused, eventually
from tests.support.serving import Installation, condition, events, serving

WITH_SIGNS = ("-b", BUNDLE, "--set", "depot.signs=true")
WITH_INDEX = ("-b", BUNDLE, "--set", "depot.index=true")
OTHERS = {"type": "Painted", "status": "True", "reason": "Red", "lastTransitionTime": "2020-01-01T00:00:00Z"}
RIVALS = {**OTHERS, "type": "Supported"}
PATIENT = {"contestSeconds": 3600}


def reasons(apiserver, obj):
    return sorted(event["reason"] for event in events(apiserver, obj))


def total(apiserver):
    return (apiserver.get(INDEX) or {}).get("data", {}).get("total")


def test_a_new_kind_gets_a_rule_and_a_condition_by_yaml_alone(depot):
    depot.create(shelf())
    with serving(depot, "-b", BUNDLE):
        with pytest.raises(
            Refused, match=r"\[light-enough\] spec.weight: 11 kg is too heavy \(split the crate\)"
        ):
            depot.create(crate(weight=11))
        stored = depot.create(crate())
        await_reason(depot, stored, "Fits")
        depot.apply(shelf(limit=4))
        await_reason(depot, stored, "TooHeavy")
        depot.delete(shelf())
        await_reason(depot, stored, "NoShelf")
        audited = ("PolicyViolation", "PolicyWarning")
        wanted = ["Fits", "NoShelf", "TooHeavy"]
        eventually(lambda: [each for each in reasons(depot, stored) if each not in audited] == wanted)
        assert {event["reason"] for event in events(depot, stored) if event["type"] == "Normal"} == {"Fits"}


def test_times_generations_and_other_writers_conditions_are_kept_right(depot):
    depot.create(shelf())
    mine = {**OTHERS, "type": "Supported", "reason": "Fits"}
    stored = depot.replace_status(
        {**depot.create(crate()), "status": {"conditions": [mine, OTHERS], "age": 3}}
    )
    with serving(depot, "-b", BUNDLE):
        depot.apply(crate(weight=6))
        eventually(lambda: condition(depot.get(stored), "Supported").get("observedGeneration") == 2)
        kept = {**mine, "message": "The limit is 10.", "observedGeneration": 2}
        assert depot.get(stored)["status"] == {"conditions": [kept, OTHERS], "age": 3}
        depot.apply(shelf(limit=1))
        assert await_reason(depot, stored, "TooHeavy")["lastTransitionTime"] > mine["lastTransitionTime"]


def test_only_the_readers_of_a_change_are_evaluated_and_only_once(depot):
    for obj in (shelf(), shelf("low"), crate(), *(crate(f"other-{n}", "low") for n in range(5))):
        depot.create(obj)
    with serving(depot, "-b", BUNDLE) as server:
        server.settle()
        assert (server.evaluations(kind="Crate"), server.writes(kind="Crate")) == (6, 6)
        depot.patch(shelf("low"), {"metadata": {"labels": {"unread": "true"}}})
        depot.apply(shelf(limit=4))
        await_reason(depot, crate(), "TooHeavy")
        server.settle()
        assert (server.evaluations(kind="Crate"), server.writes(kind="Crate")) == (7, 7)


def test_an_idle_cluster_causes_no_writes_though_fields_are_pruned(depot):
    objects = [depot.create(shelf()), depot.create(crate()), sign(), INDEX]
    settings = {"resyncSeconds": 0.5, "watchSeconds": 1, "contestSeconds": 0.1}
    with serving(depot, *WITH_SIGNS, "--set", "depot.index=true", server=settings) as server:
        eventually(lambda: server.writes(kind="Event") == 2 and total(depot))
        before, writes, evaluations = list(map(depot.get, objects)), server.writes(), server.evaluations()
        eventually(lambda: server.evaluations() >= evaluations + 15)
        assert (list(map(depot.get, objects)), server.writes()) == (before, writes)
        assert writes == 6


def overwrite_condition(apiserver, theirs=(RIVALS,)):
    """As an operator does: read, edit its own type alone, and write the whole status, only on a change."""
    stored = apiserver.get(crate())
    found = stored.get("status", {}).get("conditions", [])
    wanted = [*theirs, *(each for each in found if each["type"] != "Supported")]
    if found != wanted:
        apiserver.replace_status({**stored, "status": {"conditions": wanted}})


def await_yield(apiserver, stored):
    return eventually(
        lambda: [each for each in events(apiserver, stored) if each["reason"] == "RivalWriter"], 60
    )


@pytest.mark.parametrize("theirs", [[RIVALS], []], ids=["overwrites", "removes"])
def test_a_rival_writer_gets_the_condition_after_three_contested_writes(depot, theirs):
    depot.create(shelf())
    stored = depot.create(crate())
    overwrite_condition(depot, theirs)
    with (
        meanwhile(lambda: overwrite_condition(depot, theirs)),
        serving(depot, "-b", BUNDLE, server=PATIENT) as server,
    ):
        [event] = await_yield(depot, stored)
        assert "conditionPrefix" in event["message"]
        depot.apply(shelf(limit=1))
        server.settle()
        # A first write where there was nothing contests nobody.
        assert server.writes(kind="Crate") == 3 + (not theirs)
        assert depot.get(stored)["status"]["conditions"] == theirs


@pytest.mark.parametrize("deletion", ["seen", "missed"])
def test_an_object_that_takes_the_name_of_a_yielded_one_starts_afresh(depot, deletion):
    guarded = depot.create(shelf(guarded=True))
    stored = depot.create(crate())
    with (
        Installation(depot, "-b", BUNDLE, server=PATIENT) as installation,
        Relay(depot, installation.kubeconfig) as relay,
    ):
        server = installation.start(kubeconfig=relay.kubeconfig)
        with meanwhile(lambda: overwrite_condition(depot)):
            await_yield(depot, stored)
        if deletion == "missed":
            relay.silence()
        depot.delete(stored)
        depot.create(crate())
        # The denial lists the crates afresh.
        assert not server.review(None, guarded)["allowed"]
        await_reason(depot, crate(), "Fits")


def test_a_prefix_gives_conditions_that_no_rival_writes(depot):
    depot.create(shelf())
    stored = depot.create(crate())
    overwrite_condition(depot)
    with serving(depot, "-b", BUNDLE, server={"conditionPrefix": "topoguard.io/"}):
        await_reason(depot, stored, "Fits", "topoguard.io/Supported")
        assert condition(depot.get(stored), "Supported")["reason"] == "Red"


def test_an_owned_output_is_recreated_but_never_lost_to_a_refused_replacement(depot):
    with serving(depot, *WITH_SIGNS) as server:
        stored = depot.create(shelf())
        await_reason(depot, stored, "InPlace", "Signposted")
        assert depot.get(sign())["metadata"]["ownerReferences"][0]["uid"] == stored["metadata"]["uid"]
        depot.apply(shelf(limit=20))
        eventually(lambda: depot.get(stored)["status"]["limit"] == 20)
        depot.delete(sign())
        restored = eventually(lambda: depot.get(sign()))
        assert restored["spec"] == {"limit": 20}
        server.settle()
        assert reasons(depot, stored) == ["InPlace"]

        depot.apply(shelf(limit=2000))
        await_reason(depot, stored, "Wrong", "Signposted")
        eventually(lambda: "WriteRefused" in reasons(depot, stored))
        assert depot.get(sign()) == restored
        assert len(depot.list(restored["apiVersion"], "Sign")) == 1


def test_an_object_of_another_owner_is_never_touched(depot):
    theirs = depot.create(sign(limit=3))
    with serving(depot, *WITH_SIGNS):
        await_reason(depot, depot.create(shelf()), "Wrong", "Signposted")
        assert depot.get(theirs) == theirs


def test_an_output_waits_quietly_for_its_kind_to_be_installed(depot):
    depot.remove_crds([SIGNS["metadata"]["name"]])
    try:
        with serving(depot, *WITH_SIGNS) as server:
            await_reason(depot, depot.create(shelf()), "NoSigns", "Signposted")
            server.settle()
            assert (server.evaluations(), server.writes(kind="Sign")) == (1, 0)
            depot.install_crds([SIGNS])
            await_reason(depot, shelf(), "InPlace", "Signposted")
            depot.remove_crds([SIGNS["metadata"]["name"]])
            await_reason(depot, shelf(), "NoSigns", "Signposted")
    finally:
        depot.install_crds([SIGNS])


def test_occasional_overwrites_of_an_output_are_undone_for_ever(depot):
    depot.create(shelf())
    with serving(depot, *WITH_INDEX, server={"mergeSeconds": 0, "contestSeconds": 0.2}) as server:
        for count in range(1, 6):
            eventually(lambda count=count: len(server.logs("wrote an output")) == count)
            time.sleep(0.3)
            depot.patch(INDEX, {"data": {"total": "0", "theirs": "kept"}})
        eventually(lambda: depot.get(INDEX)["data"] == {"total": "10", "theirs": "kept"})


def test_a_rival_writer_gets_an_output_too(depot):
    depot.create({**INDEX, "data": {"total": "theirs"}})
    with (
        meanwhile(lambda: depot.patch(INDEX, {"data": {"total": "theirs"}})),
        serving(depot, *WITH_INDEX, server={"mergeSeconds": 0, **PATIENT}) as server,
    ):
        eventually(lambda: reasons(depot, depot.get(INDEX)) == ["RivalWriter"], 60)
        server.settle()
        assert server.writes(kind="ConfigMap") == 3


def test_a_burst_is_merged_but_a_stream_does_not_put_off_a_standalone_policy(depot):
    limits = iter(range(1, 10**6))
    with serving(depot, *WITH_INDEX, server={"mergeSeconds": 0.5}, webhook=False) as server:
        began = time.monotonic()
        with meanwhile(lambda: depot.apply(shelf(limit=next(limits)))) as changes:
            eventually(lambda: server.writes(kind="ConfigMap") >= 3, 60)
        eventually(lambda: total(depot) == str(len(changes)))
        assert server.writes(kind="ConfigMap") <= 2 + (time.monotonic() - began) / 0.5


def test_writes_keep_to_their_rate_and_their_backlog_holds_up_no_review(depot):
    for number in range(8):
        depot.create(crate(f"crate-{number}"))
    # The audit's Events would take their share of the burst.
    settings = {"writesPerSecond": 0.01, "writeBurst": 3, "audit": False}
    with serving(depot, "-b", BUNDLE, server=settings, webhook=False) as server:
        eventually(lambda: server.evaluations() == 8 and server.metric("topoguard_queue_depth") == 5)
        assert server.review(shelf())["allowed"]
        assert server.writes() == 3


def test_retries_back_off_for_the_one_object_that_fails(depot):
    depot.create(crate("stuck"))
    with Installation(depot, "-b", BUNDLE) as installation, Relay(depot, installation.kubeconfig) as relay:
        relay.throttle(10**6, "/stuck/status", retry_after=0)
        installation.start(kubeconfig=relay.kubeconfig)

        def tries():
            return [when for when, path in relay.requests if "/stuck/status" in path]

        await_reason(depot, depot.create(crate()), "NoShelf")
        eventually(lambda: len(tries()) >= 6, 60)
        assert tries()[5] - tries()[4] > 1
        relay.throttle(0)
        await_reason(depot, crate("stuck"), "NoShelf")


BARRELS = """
apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: barrels}
spec:
  match: {resources: [{apiVersion: depot.example/v1, kind: Barrel}]}
  inputs: [{name: anything, groups: [depot.example]}]
  variables:
    - name: neighbour
      expression: inputs.anything.of('depot.example/v1', object.spec.beside).get('default', 'tea')
  rules: [{id: has-neighbour, expression: variables.neighbour.hasValue()}]
  conditions:
    - type: Supported
      cases:
        - {when: variables.neighbour.hasValue(), status: "True", reason: Beside}
        - {status: "False", reason: Alone}
"""


def barrel(version="v1", beside="Crate"):
    return {
        **crate("oil"),
        "apiVersion": f"depot.example/{version}",
        "kind": "Barrel",
        "spec": {"beside": beside},
    }


def test_a_kind_is_watched_on_first_use_and_any_served_version_will_do(depot, install, tmp_path):
    install(definition("Barrel", "barrels", "Namespaced", version="v2"))
    (tmp_path / "barrels.yaml").write_text(BARRELS)
    depot.create(crate())
    with serving(depot, "-b", tmp_path) as server:
        assert server.metric("topoguard_cache_objects", kind="Crate") == 0
        stored = depot.create(barrel("v2"))
        await_reason(depot, stored, "Beside")
        with pytest.raises(Refused, match=r"\[has-neighbour\] failed expression"):
            depot.apply(barrel("v2", beside="NoSuchKind"))
        depot.delete(crate())
        await_reason(depot, stored, "Alone")


def test_a_kind_without_a_status_subresource_is_written_once_it_is_allowed(depot, install, tmp_path):
    install(definition("Barrel", "barrels", "Namespaced", subresource=False))
    (tmp_path / "barrels.yaml").write_text(BARRELS)
    depot.create(crate())
    stored = depot.create(barrel())
    with serving(depot, "-b", tmp_path) as server:
        eventually(lambda: reasons(depot, stored) == ["WriteRefused"])
        role = {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "ClusterRole",
            "metadata": {"name": "topoguard"},
        }
        rule = {"apiGroups": ["depot.example"], "resources": ["barrels"], "verbs": ["update"]}
        depot.patch(role, [{"op": "add", "path": "/rules/-", "value": rule}])
        written = await_reason(depot, stored, "Beside")
        server.settle()
        assert written["observedGeneration"] == depot.get(stored)["metadata"]["generation"] == 2


COUNTER = """
apiVersion: topoguard.io/v1
kind: Policy
metadata: {name: counter}
spec:
  inputs:
    - &index
      {name: index, resource: {apiVersion: v1, kind: ConfigMap}, namespace: default, objectName: shelves}
    - {name: limits, resource: {apiVersion: depot.example/v1, kind: Shelf, plural: shelves, scope: Cluster}}
  outputs:
    - <<: *index
      expression: |
        {'metadata': {'name': 'shelves'}, 'data': {'total': string(math.least(
          inputs.limits.list()[0].spec.limit,
          int(inputs.index.get('default', 'shelves').?data.?total.orValue('0')) + 1))}}
"""


def test_outputs_that_would_never_settle_are_reported_and_not_begun(depot, tmp_path):
    (tmp_path / "counter.yaml").write_text(COUNTER)
    depot.create(shelf(limit=1000))
    with serving(depot, "-b", tmp_path, webhook=False) as server:
        said = eventually(lambda: server.logs("broken"))
        assert "outputs do not settle: ConfigMap default/shelves" in said[0]["cause"]
        assert server.metric("topoguard_broken_rules_total", rule="index") >= 1
        assert total(depot) is None
        depot.apply(shelf(limit=3))
        eventually(lambda: total(depot) == "3")
