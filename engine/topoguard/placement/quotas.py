"""Whether some pods stay within what their namespace and their queue allow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from topoguard.placement.admission import resource_of
from topoguard.placement.amounts import IN_PARTS, WHOLE, amounts_of, figure
from topoguard.placement.nodes import Node, Tenant
from topoguard.placement.obstacles import Cause, Raise
from topoguard.placement.pods import Shape
from topoguard.placement.settings import Quota
from topoguard.placement.site import Site


def beyond_queue(
    label: str, pods: Mapping[Shape, int], quotas: Sequence[Quota], gone: Sequence[Tenant] | None
) -> Iterator[Cause]:
    """Pods that are `gone` give back what they hold. With None, nothing is in use."""
    for quota in (each for each in quotas if each.resource):
        needed = sum(shape.wants(quota.resource + IN_PARTS) * count for shape, count in pods.items()) / WHOLE
        freed = sum(Node("").held_by(tenant, quota.resource) for tenant in gone or ()) / WHOLE
        used = 0 if gone is None else max(quota.used - freed, 0)
        if needed and needed + used > quota.limit:
            limit = f"{quota.label} allows {quota.limit:g}" + f", and {used:g} are in use" * bool(used)
            most, wanted = (round(each * WHOLE) for each in (quota.limit, needed + used))
            raises = Raise(
                quota.label, f"the limit of {quota.label}", quota.resource + IN_PARTS, most, wanted
            )
            message = f"{label} needs {needed:g} {quota.resource}, but {limit}"
            yield Cause(message, quota.hint, "", "queue", raises=raises)


def beyond_namespace(
    label: str, pods: Mapping[Shape, int], site: Site, counted: int | None, may_have_more: bool
) -> Iterator[Cause]:
    """So many of them are `counted` already, since they exist. With None, nothing is in use.

    With `may_have_more`, what the quota counts beyond the pods that have nodes may be its own.
    """
    charges: Counter[tuple[str, str, str]] = Counter()
    for shape, count in pods.items():
        for each in shape.charges:
            charges[each.namespace, each.quota, each.key] += each.amount * count
    for (namespace, name, key), total in charges.items():
        resource = resource_of(key)
        hard = site.get("resource_quotas", namespace, name)["hard"]
        use = {} if counted is None else site.get("quota_use", namespace, name)
        limit = amounts_of({resource: hard[key]})[resource]
        used = (
            _running(site, namespace, resource)
            if use is None
            else amounts_of({resource: use.get(key, 0)})[resource]
        )
        needed = total * max((size := sum(pods.values())) - (counted or 0), 0) // size
        if may_have_more and use and needed + used > limit:
            used = max(used - needed, min(used, _running(site, namespace, resource)))
        if needed and needed + used > limit:
            allows = (
                f"allows {figure(resource, limit)}"
                + f", and {figure(resource, used)} are in use" * bool(used)
            )
            message = f"{label} needs {figure(resource, needed)} {key}, but the ResourceQuota {name} {allows}"
            quota = f"the ResourceQuota {name}"
            raises = Raise(quota, f"{key} in {quota}", resource, limit, needed + used)
            yield Cause(message, "raise the quota, or ask for less", "", "pods", raises=raises)


def _running(site: Site, namespace: str, resource: str) -> int:
    """For a quota with no status."""
    return sum(
        dict(pod.requests).get(resource.removeprefix("count/"), 0)
        for pod in site.pods(namespace, ()).values()
    )
