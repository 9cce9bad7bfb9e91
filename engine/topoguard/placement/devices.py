"""What a pod's resource claims ask of a node."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import field
from difflib import get_close_matches

from topoguard.kube.fields import Json
from topoguard.placement.access import terms_of
from topoguard.placement.amounts import add, is_single
from topoguard.placement.obstacles import Remarks
from topoguard.placement.volumes import Tie
from topoguard.records import record

_NUMBER = re.compile("[0-9]+")
_UNDERSTOOD = {"name", "deviceClassName", "count", "allocationMode", "adminAccess"}


@record()
class Claimed:
    # What each pod takes, and the resources that its node must offer by DRA.
    amounts: dict[str, int] = field(default_factory=dict)
    offered: set[str] = field(default_factory=set)
    ties: list[Tie] = field(default_factory=list)
    # The template through which it links its node to others.
    link: str = ""


def claimed_by(spec: Json, added: Sequence[Json], pods: int, remarks: Remarks) -> Claimed:
    """`added` are the claims that its controller adds. `pods` is how many share the spec."""
    claimed = Claimed()
    written = [_claim(each, claimed, remarks) for each in spec.get("resourceClaims", ())]
    for claim in (*filter(None, written), *added):
        name = claim["name"]
        requests = claim["requests"] if "requests" in claim else _template(name, remarks)
        if requests is None and (usual := remarks.site.settings.link.usual_name) and usual in name:
            claimed.link = name
        is_shared = claim.get("shared", False) and (pods > 1 or claim in added)
        if is_shared:
            remarks.doubts.append(
                f"the pods that share the claim {name} must go where its devices are, which is not modelled"
            )
        for resource, count in _asked(name, requests or (), remarks):
            add(claimed.amounts, [(resource, 0 if is_shared else count)])
            # Every node is taken to have such a device, unless the slices say which do.
            if not is_single(resource) or remarks.site.is_cluster or remarks.site.roster().slicers[resource]:
                claimed.offered.add(resource)
            if resource == remarks.site.settings.link.resource:
                claimed.link = name
    return claimed


def _claim(written: Json, claimed: Claimed, remarks: Remarks) -> Json | None:
    if template := written.get("resourceClaimTemplateName"):
        return {"name": template}
    name = written.get("resourceClaimName", "")
    if not (stored := remarks.site.get("shared_claims", remarks.namespace, name)):
        remarks.doubts.append(f"{remarks.label} uses the ResourceClaim {name}, which was not found")
    elif not stored["isAllocated"]:
        return {"name": name, "requests": stored["requests"], "shared": True}
    elif "nodes" in stored:
        claimed.ties.append((f"out of reach of the ResourceClaim {name}", terms_of(stored["nodes"])))
    return None


def _template(name: str, remarks: Remarks) -> list[Json] | None:
    """Its requests, or None if it was not found."""
    site, namespace = remarks.site, remarks.namespace
    made = {each["template"]: each for each in site.lookup("template_makers", "namespace", namespace)}
    if (
        requests := made[name]["requests"] if name in made else site.get("claim_templates", namespace, name)
    ) is not None:
        return list(requests)
    called = f"{remarks.label} uses the ResourceClaimTemplate {name}"
    # Another number is more likely another template than a slip.
    others = [each for each in made if _NUMBER.sub("", each) != _NUMBER.sub("", name)]
    meant = next((each for each in made if made[each]["name"] == name), "") or next(
        iter(get_close_matches(name, others, 1, 0.85)), ""
    )
    is_known = site.is_cluster and not (
        site.is_forbidden("template_makers") or site.is_forbidden("claim_templates")
    )
    if meant or is_known:
        hint = (
            f"did you mean '{meant}', which {made[meant]['label']} makes?"
            if meant
            else "create it, or name another"
        )
        remarks.refuse("pods", f"{called}, which does not exist", hint, "resourceClaims")
    else:
        remarks.doubts.append(f"{called}, which was not found")
    return None


def _asked(name: str, requests: Sequence[Json], remarks: Remarks) -> Iterator[tuple[str, int]]:
    for request in requests:
        exact = request.get("exactly", request)
        resource = remarks.site.settings.device_resources.get(exact.get("deviceClassName"))
        others = [key for key, value in exact.items() if value and key not in _UNDERSTOOD]
        if resource is None or (resource and (others or exact.get("allocationMode") == "All")):
            remarks.doubts.append(
                f"{remarks.label} asks through {name} for devices in a way that is not modelled"
            )
        if resource and ("tolerations" in others or "capacity" in others):
            remarks.hopes.append(f"{remarks.label} may get devices through {name} that others cannot")
        if resource:
            # An administrator's access needs no device to be free.
            yield resource, 0 if exact.get("adminAccess") else exact.get("count", 1)
