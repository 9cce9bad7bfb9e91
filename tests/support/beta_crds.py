"""Generation 4's CRDs, made from generation 3's and the differences that Grove's sources show."""

import json

_TEXT, _INT32 = {"type": "string"}, {"type": "integer", "format": "int32"}
_TEXTS, _INT32S = {"type": "array", "items": _TEXT}, {"type": "array", "items": _INT32}
_ROLLING_UPDATE = {"type": "object", "properties": {"maxUnavailable": _INT32, "progressDeadline": _TEXT}}


def in_two_versions(definition):
    """Both are served with one schema, and v1beta1 is stored."""
    definition = _copy(definition)
    [alpha] = definition["spec"]["versions"]
    definition["spec"]["versions"].append(_copy(alpha) | {"name": "v1beta1"})
    warning = "grove.io/v1alpha1 is deprecated; use grove.io/v1beta1"
    alpha |= {"storage": False, "deprecated": True, "deprecationWarning": warning}
    return definition


def binding_definition(earlier):
    definition = in_two_versions(earlier)
    definition["spec"]["names"]["shortNames"] = ["ctb"]
    return definition


def set_definition(earlier):
    """It has no conversion webhook, so the API server changes only apiVersion."""
    definition = in_two_versions(earlier)
    alpha, beta = (each["schema"]["openAPIV3Schema"] for each in definition["spec"]["versions"])
    for schema in (alpha, beta):
        _add_new_fields(schema)
    beta.pop("x-kubernetes-validations", None)
    _fields(beta, "status").pop("podGangStatuses", None)
    for owner in ((), ("cliques",), ("podCliqueScalingGroups",)):
        constraint = _fields(beta, "spec", "template", *owner)["topologyConstraint"]
        del constraint["properties"]["packDomain"]
        constraint["x-kubernetes-validations"] = [
            {"rule": "has(self.pack)", "message": "topologyConstraint must specify pack"}
        ]
    return definition


def _add_new_fields(schema):
    strategies = ["RollingRecreate", "OnDelete", "Coherent"]
    _fields(schema, "spec", "updateStrategy")["type"] = _TEXT | {"default": strategies[0], "enum": strategies}
    _fields(schema, "spec", "template", "cliques", "spec")["minAvailable"] = _INT32 | {"default": 1}
    for members in ("cliques", "podCliqueScalingGroups"):
        _fields(schema, "spec", "template", members)["rollingUpdate"] = _ROLLING_UPDATE
    for name in ("scaleOutReplicaIndices", "scaleInReplicaIndices"):
        _fields(schema, "status", "scalingProgress")[name] = _INT32S | {"x-kubernetes-list-type": "set"}
    progress = _fields(schema, "status", "updateProgress")
    progress |= {"inScopeStandalonePodCliques": _TEXTS, "inScopePodCliqueScalingGroups": _TEXTS}
    progress.setdefault("currentlyUpdating", {"type": "array", "items": {"type": "object"}})
    _fields(schema, "status", "updateProgress", "currentlyUpdating").update(
        inFlightEpochs=_TEXTS, message=_TEXT
    )


def _fields(schema, *path):
    """Of the object, or of the list's items, at that path. What a stand-in lacks is added."""
    for name in path:
        schema = schema.setdefault("properties", {}).setdefault(name, {"type": "object"})
        schema = schema.get("items", schema)
    return schema.setdefault("properties", {})


def _copy(value):
    """Unlike deepcopy, this separates the parts that a stand-in shares."""
    return json.loads(json.dumps(value))
