"""From a gang as a library gives it to a demand. Whatever is not understood on the way becomes a doubt."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property

from topoguard.kube.fields import Json
from topoguard.kube.labels import Requirement
from topoguard.placement.access import Access, Term, access_of
from topoguard.placement.admission import as_admitted, charges_of
from topoguard.placement.affinity import Peers, PodTerm, keys_compared, peers_of
from topoguard.placement.amounts import add, is_extended, requests_of
from topoguard.placement.demands import Admission, Check, Demand, Named, Part, Pods, PodSet, Rivals
from topoguard.placement.devices import claimed_by
from topoguard.placement.gangs import has_pod_terms, parts_of
from topoguard.placement.members import literals_of, pods_of
from topoguard.placement.obstacles import Cause, Remarks
from topoguard.placement.pods import host_ports, shape_of, share_of
from topoguard.placement.site import Site, any_of
from topoguard.placement.volumes import Tie, ties_of

# The fields of a pod spec that are modelled, or that no scheduler reads.
_FIELDS = """
    activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy
    enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname
    hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead preemptionPolicy
    priority priorityClassName readinessGates resourceClaims resources restartPolicy runtimeClassName
    schedulerName schedulingGates securityContext serviceAccount serviceAccountName setHostnameAsFQDN
    shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints
    volumes
"""
_UNDERSTOOD = frozenset(_FIELDS.split())
_MALFORMED = (ValueError, TypeError, AttributeError, KeyError)
# No label can have it.
_NEW = "<new>"


def demand_of(site: Site, gang: Json, namespace: str, metadata: Json | None = None) -> Demand:
    """`metadata` is the workload's own."""
    reader = _Reader(site, gang, namespace)
    root, said = reader.part(gang, None, {}), reader.remarks
    reader.check_keys("it", metadata or {})
    said.holds += map(_cause, gang.get("holds", ()))
    said.refusals += map(_cause, gang.get("refusals", ()))
    known = site.settings.schedulers.get(reader.scheduler or "default-scheduler")
    if not known and reader.scheduler not in ("", "default-scheduler"):
        said.doubts.append(
            f"the scheduler {reader.scheduler} is not known; placement.schedulers can say which it is like"
        )
    if known and known.unchecked:
        said.assumes.append(known.unchecked)
    start = gang.get("start") or ("together" if known and not known.one_by_one else "oneByOne")
    refusals, holds = tuple(dict.fromkeys(said.refusals)), tuple(dict.fromkeys(said.holds))
    doubts, hopes, assumes = (tuple(dict.fromkeys(each)) for each in (said.doubts, said.hopes, said.assumes))
    demand = Demand(
        root,
        reader.topology,
        reader.scheduler,
        tuple(sorted(reader.sliced)),
        start,
        reader.pool,
        refusals,
        holds,
        doubts,
        hopes,
        assumes,
    )
    return (
        demand._replace(admission=_admission(site, gang, namespace, metadata))
        if "admission" in gang
        else demand
    )


def _cause(written: Json) -> Cause:
    return Cause(*(written[key] for key in ("message", "hint", "path", "gate", "isReported")))


def _admission(site: Site, gang: Json, namespace: str, metadata: Json | None) -> Admission:
    written, blank = (
        gang["admission"],
        {"required": "", "preferred": "", "copies": 1, "minCopies": 1, "parts": []},
    )
    leaves = [
        gang
        | blank
        | {"label": each["label"], "path": each["at"], "pods": each, "doubts": (), "topology": None}
        for each in written["sets"]
    ]
    alone = {key: gang[key] for key in ("label", "path", "podLabels", "copyLabels", "copies", "minCopies")}
    own = {"parts": leaves, "holds": written["holds"], "doubts": written["doubts"], "start": "together"}
    demand = demand_of(site, blank | alone | own, namespace, metadata)
    sets = (
        PodSet(
            part,
            each["group"],
            each["required"],
            each["preferred"],
            tuple((layer["key"], layer["size"]) for layer in each["layers"]),
            each["asksTopology"],
        )
        for part, each in zip(demand.root.parts, written["sets"], strict=True)
    )
    return Admission(
        written["queues"],
        written["account"],
        tuple(written["entries"]),
        written["priority"],
        tuple(sets),
        written["least"],
        tuple(written["uncounted"]),
        written["skipsUncovered"],
        tuple(Check(each["name"], tuple(each["classes"]), each["defers"]) for each in written["checks"]),
        demand,
        tuple(map(_cause, written["refusals"])),
    )


class _Reader:
    def __init__(self, site: Site, gang: Json, namespace: str) -> None:
        self.scheduler: str = gang.get("scheduler", "")
        self.topology: Named | None = None
        self.sliced: set[str] = set()
        self.remarks = Remarks(site, namespace)
        known = site.settings.schedulers.get(self.scheduler)
        self.pool: tuple[Requirement, ...] = ()
        self._in_pool: tuple[Tie, ...] = ()
        if known and known.pool_label and (pool := gang.get("pool")) is not None:
            self.pool = (
                Requirement(known.pool_label, "In", (pool,))
                if pool
                else Requirement(known.pool_label, "DoesNotExist"),
            )
            self._in_pool = (
                (
                    f"outside {f'the node pool {pool}' if pool else 'the default node pool'}",
                    (Term(self.pool),),
                ),
            )
        self._site, self._gang, self._namespace = site, gang, namespace

    def part(self, gang: Json, topology: Named | None, labels: Mapping[str, str], times: int = 1) -> Part:
        """The parts above give its pods these `labels`, and have so many copies."""
        label, levels = gang["label"], (gang["required"], gang["preferred"])
        if named := gang.get("topology"):
            own = named.get("levels") and tuple((each["name"], each["nodeLabel"]) for each in named["levels"])
            topology = Named(named["kind"], named["name"], own or None)
        self.remarks.doubts += gang.get("doubts", ())
        self.topology = self.topology or topology
        if any(levels) and topology != self.topology:
            self.remarks.doubts.append(f"{label} uses a second topology, which is not modelled")
            levels = "", ""
        labels, times = {**labels, **literals_of(gang)}, times * max(gang["copies"], 1)
        pods = self._pods(label, gang["pods"], labels, times) if "pods" in gang else None
        parts = tuple([self.part(each, topology, labels, times) for each in gang["parts"]])
        rivals = (alone := gang.get("exclusive")) and Rivals(alone["podLabel"], alone["namespace"])
        name = gang.get("name") or (pods.name if pods else "")
        copies, counts_all = (gang["copies"], gang["minCopies"]), gang.get("countsAll", False)
        return Part(label, gang["path"], *levels, *copies, parts, pods, rivals, name, counts_all)

    def check_keys(self, whose: str, holder: Json) -> None:
        settings = self._site.settings
        for field in ("labels", "annotations"):
            for key in filter(any_of(settings.scheduler_keys).match, holder.get(field, ())):
                if not any_of(settings.understood_keys).match(key):
                    self.remarks.doubts.append(f"{whose} has the {field[:-1]} {key}, which is not understood")

    def _pods(self, label: str, pods: Json, labels: Mapping[str, str], times: int) -> Pods:
        said, count = self.remarks, max(pods["count"], pods["minCount"])
        said.label, said.path, said.mounts = label, pods.get("path", ""), []
        if not count:
            # What no pod asks for stands in nobody's way.
            said = Remarks(self._site, self._namespace)
        self.check_keys(label, pods)
        try:
            spec = pods["spec"] if pods.get("admitted") else as_admitted(pods["spec"], said)
            self.scheduler = self.scheduler or spec.get("schedulerName", "")
            self._check_fields(spec, said)
            requests = requests_of(spec)
            extended = sorted(
                resource for resource, amount in requests.items() if amount and is_extended(resource)
            )
            plugged = [resource for resource in extended if resource not in self._served]
            claimed = claimed_by(spec, pods.get("claims", ()), count * times, said)
            self.sliced.update(claimed.offered, set(extended).difference(plugged))
            add(requests, claimed.amounts.items())
            for name, port in host_ports(spec):
                requests[name] = 1
                if port.get("hostIP", "") not in ("", "0.0.0.0"):
                    said.hopes.append(f"{label} has a {name} on one address, which is not modelled")
            sharing, annotations = self._site.settings.sharing.get(self.scheduler), pods.get("annotations")
            share = share_of(annotations, sharing) if sharing and annotations else None
            # A device that comes through DRA is not shared in this way.
            plugged += [share.resource] if share else []
            access = access_of(spec)._replace(
                presumed=() if pods.get("admitted") else tuple(extended),
                claimed=tuple(sorted(claimed.offered)),
                plugged=tuple(plugged),
                ties=(*self._in_pool, *claimed.ties, *ties_of(spec, count * times, said)),
                peers=self._peers(spec, {**pods.get("labels", {}), **labels}, said),
            )
            shape = shape_of(requests, access, share, () if pods.get("admitted") else charges_of(spec, said))
        except _MALFORMED as error:
            cause = error if isinstance(error, ValueError) else "a field is missing or has the wrong type"
            said.doubts.append(f"the pods of {label} cannot be read: {cause}")
            return Pods(
                pods["name"], said.path, shape_of({"pods": 1}, Access(), None), count, pods["minCount"]
            )
        return Pods(pods["name"], said.path, shape, count, pods["minCount"], tuple(said.mounts), claimed.link)

    def _check_fields(self, spec: Json, said: Remarks) -> None:
        for field in sorted(spec.keys() - _UNDERSTOOD):
            said.doubts.append(f"{said.label} has the field {field}, which is not understood")
        for gate in spec.get("schedulingGates", ()):
            message = f"{said.label} is held by the scheduling gate {gate['name']}"
            said.hold("queue", message, "it starts when whatever set the gate removes it", "schedulingGates")
            # Until then, the nodes that it selects can still be changed.
            said.doubts.append(message)

    def _peers(self, spec: Json, labels: Mapping[str, str], said: Remarks) -> Peers:
        """Pods that no term looks at are alike, whatever their labels and namespace."""
        running = self._repellers
        if not (running or self._terms):
            return Peers()
        labels = {**{key: self._added(key, said) for key in keys_compared(spec) - labels.keys()}, **labels}
        own = peers_of(spec, self._namespace, labels)
        for key in sorted(
            {key for term in own.terms() for key in term.label_keys} - self._known_keys - labels.keys()
        ):
            if key.partition("/")[0] in self._controller_domains:
                self._blurs(key, said)
        aimed = [
            term for term in running if term.matches(self._namespace, labels, self._site.namespace_labels)
        ]
        if not (aimed or self._terms):
            return Peers()
        keys = self._terms.union(*(term.label_keys for term in running))
        if self._terms:
            labels = {**{key: self._added(key, said) for key in self._compared - labels.keys()}, **labels}
        return own._replace(labels=tuple(sorted(each for each in labels.items() if each[0] in keys)))

    def _added(self, key: str, said: Remarks) -> str:
        """The value of a label that its controller adds, where all its pods have the same."""
        values = {pod.label(key) for pod in pods_of(self._site, self._gang, self._namespace).values()}
        if len(values) > 1 or any(each["copies"] > 1 for each in parts_of(self._gang)):
            self._blurs(key, said)
        return (values.pop() if len(values) == 1 else None) or _NEW

    def _blurs(self, key: str, said: Remarks) -> None:
        doubt = f"where its pods may go depends on the label {key}, whose values are not known"
        said.doubts.append(doubt)
        said.hopes.append(doubt)

    @cached_property
    def _repellers(self) -> Collection[PodTerm]:
        return self._site.repellers(self._namespace)

    @cached_property
    def _specs(self) -> list[Json]:
        specs = (each["pods"]["spec"] for each in parts_of(self._gang) if "pods" in each)
        return list(filter(has_pod_terms, specs))

    @cached_property
    def _compared(self) -> set[str]:
        return {key for spec in self._specs for key in keys_compared(spec)}

    @cached_property
    def _terms(self) -> set[str]:
        """The label keys that its own terms look at. '' is among them if it has any term."""
        terms = (term for spec in self._specs for term in peers_of(spec, self._namespace, {}).terms())
        return self._compared.union(*({"", *term.label_keys} for term in terms))

    @cached_property
    def _known_keys(self) -> set[str]:
        """Those that some of its pods are said to have, with their values."""
        return {key for each in parts_of(self._gang) for key in each.get("pods", {}).get("labels", ())}

    @cached_property
    def _controller_domains(self) -> set[str]:
        """Its controller adds labels under these, and not all of them are known."""
        keys = (key for each in parts_of(self._gang) for key in (*each["podLabels"], *each["copyLabels"]))
        return {key.partition("/")[0] for key in keys if "/" in key}

    @cached_property
    def _served(self) -> list[str]:
        """The resources that a plain request can get from devices in ResourceSlices."""
        return self._site.listed("device_classes")
