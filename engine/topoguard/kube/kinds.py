"""How Kubernetes names kinds and objects, for when there is no API server to ask."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import field
from functools import lru_cache
from typing import Literal, NamedTuple

from topoguard.kube.fields import Json
from topoguard.records import record

# Of topoguard's own documents.
API_VERSION = "topoguard.io/v1"
# "File" is for configuration that has a kind but is never stored by an API server.
Scope = Literal["Namespaced", "Cluster", "File"]

_CLUSTER_SCOPED = {
    "": "ComponentStatus Namespace Node PersistentVolume",
    "admissionregistration.k8s.io": "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
    "ValidatingWebhookConfiguration",
    "apiextensions.k8s.io": "CustomResourceDefinition",
    "apiregistration.k8s.io": "APIService",
    "authentication.k8s.io": "SelfSubjectReview TokenReview",
    "authorization.k8s.io": "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    "certificates.k8s.io": "CertificateSigningRequest ClusterTrustBundle",
    "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
    "networking.k8s.io": "IPAddress IngressClass ServiceCIDR",
    "node.k8s.io": "RuntimeClass",
    "rbac.authorization.k8s.io": "ClusterRole ClusterRoleBinding",
    "resource.k8s.io": "DeviceClass DeviceTaintRule ResourceSlice",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
}
_NAMESPACED = {
    "": "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController "
    "ResourceQuota Secret Service ServiceAccount",
    "apps": "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
    "autoscaling": "HorizontalPodAutoscaler",
    "batch": "CronJob Job",
    "coordination.k8s.io": "Lease",
    "discovery.k8s.io": "EndpointSlice",
    "networking.k8s.io": "Ingress NetworkPolicy",
    "policy": "PodDisruptionBudget",
    "rbac.authorization.k8s.io": "Role RoleBinding",
    "resource.k8s.io": "ResourceClaim ResourceClaimTemplate",
    "storage.k8s.io": "CSIStorageCapacity",
}
# The names of Kubernetes' own kinds, by group.
OWN_KINDS = {
    group: f"{_CLUSTER_SCOPED.get(group, '')} {_NAMESPACED.get(group, '')}".split()
    for group in _CLUSTER_SCOPED | _NAMESPACED
}


class Kind(NamedTuple):
    """A kind in whatever version."""

    group: str
    name: str

    def __str__(self) -> str:
        return f"{self.name}.{self.group}" if self.group else self.name


def maturity(api_version: str) -> tuple[int, int, int]:
    """Orders versions as they come out: v1alpha1, v1alpha2, v1beta1, v1, v2alpha1."""
    if not (found := re.search(r"v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?$", api_version)):
        return 0, 0, 0
    return int(found[1]), ["alpha", "beta", None].index(found[2]), int(found[3] or 0)


def kind_of(obj: Json) -> Kind:
    return _kind(obj["apiVersion"], obj["kind"])


@lru_cache(maxsize=1024)
def _kind(api_version: str, name: str) -> Kind:
    return Kind(api_version.rpartition("/")[0], name)


class Ref(NamedTuple):
    """An object's identity. The namespace is empty for a cluster-scoped one."""

    kind: Kind
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name} {self.namespace}{'/' if self.namespace else ''}{self.name}".rstrip()


def ref_of(obj: Json) -> Ref:
    metadata = obj.get("metadata") or {}
    name = metadata.get("name") or metadata.get("generateName") or ""
    # Half the time of `Ref(...)`, which matters for a cluster's Pods.
    return tuple.__new__(Ref, (kind_of(obj), metadata.get("namespace") or "", name))


class Narrowing(NamedTuple):
    """A test of an object, and the same in CEL for an API server to make."""

    holds: Callable[[Json], bool]
    text: str


class Templates(NamedTuple):
    """The templates in an object, in both ways as well."""

    of: Callable[[Json], object]
    text: str


@record(frozen=True, slots=True)
class Resource:
    """A kind as the API serves it. `version` is the one to ask a cluster for."""

    kind: Kind
    version: str
    plural: str
    scope: Scope | None
    # Which of its objects are meant, and whether to do without them where there is no right to list them.
    only: Narrowing | None = field(default=None, compare=False)
    optional: bool = field(default=False, compare=False)
    templates: Templates | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, api_version: str, kind: str, plural: str | None = None, scope: Scope | None = None
    ) -> Resource:
        """Fills in what is not given from Kubernetes' own kinds, then from regular plurals."""
        group, _, version = api_version.rpartition("/")
        if scope is None and group in OWN_KINDS:
            scope = "Cluster" if kind in _CLUSTER_SCOPED.get(group, "").split() else "Namespaced"
        return cls(Kind(group, kind), version, plural or _plural(kind.lower()), scope)

    @property
    def api_version(self) -> str:
        return f"{self.kind.group}/{self.version}".removeprefix("/")

    def covers(self, obj: Json) -> bool:
        return kind_of(obj) == self.kind and (not self.only or self.only.holds(obj))

    def placed(self, obj: Json) -> Json:
        """The object with the namespace that the API server would store it under."""
        metadata = obj.get("metadata") or {}
        if self.scope == "Namespaced" and not metadata.get("namespace"):
            return {**obj, "metadata": {**metadata, "namespace": "default"}}
        if self.scope == "Cluster" and "namespace" in metadata:
            return {**obj, "metadata": {key: value for key, value in metadata.items() if key != "namespace"}}
        return obj

    def placed_ref(self, ref: Ref) -> Ref:
        if self.scope == "Namespaced":
            return ref if ref.namespace else ref._replace(namespace="default")
        return ref._replace(namespace="") if self.scope == "Cluster" and ref.namespace else ref


def _plural(word: str) -> str:
    if word == "endpoints":
        return word
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return word + "es"
    if word.endswith("y") and not word.endswith(("ay", "ey", "oy", "uy")):
        return word[:-1] + "ies"
    return word + "s"


OWN_RESOURCES = [Resource.of(f"{group}/v1", name) for group, names in OWN_KINDS.items() for name in names]
DEFINITIONS = Resource.of("apiextensions.k8s.io/v1", "CustomResourceDefinition")
CONFIG_MAPS = Resource.of("v1", "ConfigMap")


@record(frozen=True, slots=True)
class Query:
    """The objects of a kind, narrowed to a namespace or a name when those are not empty."""

    resource: Resource
    namespace: str = ""
    name: str = ""
    # Only a saving: a source may still give objects that it does not match.
    field_selector: str = ""
    # Whether Pods may come as `kube.outlines` reads them. A source may still give them whole.
    outlined: bool = field(default=False, compare=False, kw_only=True)

    def selects(self, ref: Ref) -> bool:
        return (
            ref.kind == self.resource.kind
            and self.namespace in ("", ref.namespace)
            and self.name in ("", ref.name)
        )
