"""Other projects' CRDs: the real ones from ../shared, or else stand-ins.

A stand-in holds only what tests depend on. A test about the real schema asks `shared` for it instead.
"""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

import yaml

from tests.support import SHARED, beta_crds
from tests.support.apiserver import custom_resource_definition

KAI, CLUSTER_API = "schedulers/kai.scheduler_topologies.yaml", "cluster-api/crds"
KUEUE, BETA = "schedulers/kueue.x-k8s.io_topologies.yaml", "grove/crds/beta"
REPORTS = "openreports/crds"
_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_FIXED_DOMAIN = {**_TEXT, "enum": ["region", "zone", "datacenter", "block", "rack", "host", "numa"]}
# Detection tells generation 2 from 1 by this having a pattern.
_FREE_DOMAIN = {**_TEXT, "pattern": "^[a-z][-a-z0-9]*$"}


def crds(relative):
    """The file or folder at that path in ../shared/data, or its stand-in."""
    if relative == BETA:
        return _beta()
    real = SHARED / "data" / relative
    return real if real.exists() else _written() / relative


def _fields(*required, **properties):
    """The API server drops any other field."""
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _all_of(**properties):
    return _fields(*properties, **properties)


def _list(items):
    return {"type": "array", "items": items}


def _checked(schema, rule, **options):
    rules = [*schema.get("x-kubernetes-validations", []), {"rule": rule, **options}]
    return {**schema, "x-kubernetes-validations": rules}


_CONDITION = _all_of(type=_TEXT, status=_TEXT, reason=_TEXT, message=_TEXT, lastTransitionTime=_TEXT)
_CONDITION["properties"]["observedGeneration"] = _NUMBER
_STATUS = {"conditions": _list(_CONDITION), "observedGeneration": _NUMBER}


def _definition(api_version, kind, plural, scope, **parts):
    schema = _fields("spec", **parts)
    return custom_resource_definition(
        api_version, kind, plural, scope, schema=schema, has_status="status" in parts
    )


def _topology(kind, plural, domain, references=None):
    """Generation 1 has no `references` to schedulers, and no status."""
    parts = {"spec": _all_of(levels=_list(_all_of(domain=domain, key=_TEXT)))}
    if references:
        reference = {"schedulerName": _TEXT, "topologyReference": _TEXT}
        report = _all_of(**reference, inSync={"type": "boolean"})
        report["properties"] |= {"message": _TEXT, "schedulerBackendTopologyObservedGeneration": _NUMBER}
        parts["spec"]["properties"][references] = _list(_all_of(**reference))
        parts["status"] = _fields(**_STATUS, schedulerTopologyStatuses=_list(report))
    definition = _definition("grove.io/v1alpha1", kind, plural, "Cluster", **parts)
    # Both kinds claim it, which is the clash that an upgrade must clear.
    definition["spec"]["names"]["shortNames"] = ["ct"]
    return definition


def _clique_set(constraint, outermost=None):
    """Only the constraints drop unknown fields. `outermost` is the set's own, where it differs."""
    clique = _OPEN | _fields("podSpec", podSpec=_OPEN | _all_of(containers=_list(_OPEN)))
    template = _OPEN | _fields(
        "cliques",
        topologyConstraint=outermost or constraint,
        cliques=_list(_OPEN | _fields(spec=clique, topologyConstraint=constraint)),
        podCliqueScalingGroups=_list(_OPEN | _fields(topologyConstraint=constraint)),
        cliqueStartupType={**_TEXT, "default": "CliqueStartupTypeAnyOrder"},
    )
    parts = {"spec": _OPEN | _all_of(template=template), "status": _fields(**_STATUS, replicas=_NUMBER)}
    return _definition("grove.io/v1alpha1", "PodCliqueSet", "podcliquesets", "Namespaced", **parts)


def _stand_ins():
    pack = _fields(required=_FREE_DOMAIN, preferred=_FREE_DOMAIN)
    packing = _checked(
        _fields(topologyName=_TEXT, packDomain=_FREE_DOMAIN, pack=pack),
        "!has(self.packDomain) || !self.?pack.?required.hasValue()",
    )
    no_new_pack_domain = _checked(
        packing, "!has(self.packDomain) || oldSelf.hasValue()", optionalOldSelf=True
    )
    folders = {
        "grove/crds/single": [
            _topology("ClusterTopology", "clustertopologies", _FIXED_DOMAIN),
            _clique_set(_all_of(packDomain=_FIXED_DOMAIN)),
        ],
        "grove/crds/multi": [
            _topology("ClusterTopology", "clustertopologies", _FREE_DOMAIN, "schedulerTopologyReferences"),
            _clique_set(_all_of(topologyName=_TEXT, packDomain=_FREE_DOMAIN)),
        ],
        "grove/crds/binding": [
            _topology(
                "ClusterTopologyBinding", "clustertopologybindings", _FREE_DOMAIN, "schedulerTopologyBindings"
            ),
            _clique_set(packing, no_new_pack_domain),
        ],
        CLUSTER_API: [
            _definition(
                "cluster.x-k8s.io/v1beta2", kind, plural, "Namespaced", spec=_OPEN, status=_fields(**_STATUS)
            )
            for kind, plural in [
                ("Cluster", "clusters"),
                ("ClusterClass", "clusterclasses"),
                ("MachineDeployment", "machinedeployments"),
            ]
        ],
    }
    # A scheduler's levels cannot change, so the reconciler has to replace the object.
    frozen = _all_of(levels=_checked(_list(_all_of(nodeLabel=_TEXT)), "self == oldSelf"))
    schedulers = {
        relative: custom_resource_definition(
            api_version, "Topology", "topologies", "Cluster", schema=_fields(spec=frozen), has_status=False
        )
        for relative, api_version in [(KAI, "kai.scheduler/v1alpha1"), (KUEUE, "kueue.x-k8s.io/v1beta2")]
    }
    report = _fields(source=_TEXT, summary=_OPEN, configuration=_OPEN, results=_list(_OPEN))
    folders[REPORTS] = [
        custom_resource_definition("openreports.io/v1alpha1", *names, schema=report, has_status=False)
        for names in [("Report", "reports", "Namespaced"), ("ClusterReport", "clusterreports", "Cluster")]
    ]
    return schedulers | {
        f"{folder}/{each['spec']['group']}_{each['spec']['names']['plural']}.yaml": each
        for folder, definitions in folders.items()
        for each in definitions
    }


# By the path of the real one in ../shared/data.
STAND_INS = _stand_ins()


@functools.cache
def _written():
    """As files, because kubectl and the commands take paths."""
    root = Path(tempfile.mkdtemp(prefix="crds-"))
    atexit.register(shutil.rmtree, root)
    for relative, definition in STAND_INS.items():
        (root / relative).parent.mkdir(parents=True, exist_ok=True)
        (root / relative).write_text(yaml.safe_dump(definition))
    return root


@functools.cache
def _beta():
    """../shared has only the binding's, so the set's is always derived."""
    folder = _written() / BETA
    folder.mkdir()
    derivations = (beta_crds.binding_definition, beta_crds.set_definition)
    for earlier, derive in zip(sorted(crds("grove/crds/binding").glob("*.yaml")), derivations, strict=True):
        if (real := SHARED / "data/grove-beta" / earlier.name).exists():
            shutil.copyfile(real, folder / earlier.name)
        else:
            definition = derive(yaml.load(earlier.read_bytes(), yaml.CSafeLoader))
            (folder / earlier.name).write_text(yaml.dump(definition, Dumper=_Dumper))
    return folder


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True
