"""`oci://HOST/NAME:TAG` and `oci://HOST/NAME@sha256:...`."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from topoguard.bundle.selection import OCI
from topoguard.problems import Problem, TopoguardError

_STEP = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REFERENCE = re.compile(
    rf"{OCI}(?P<host>(?:[A-Za-z0-9][-A-Za-z0-9.]*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?)/(?P<name>{_STEP}(?:/{_STEP})*)"
    r"(?::(?P<tag>\w[-.\w]{0,127}))?(?:@(?P<digest>sha256:[0-9a-f]{64}))?",
    re.ASCII,
)


class Reference(NamedTuple):
    """With both a tag and a digest, the digest counts."""

    host: str
    name: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> Reference:
        if not (found := _REFERENCE.fullmatch(text)):
            hint = f"write {OCI}HOST/NAME:TAG or {OCI}HOST/NAME@sha256:..., with NAME in lower case"
            raise TopoguardError(Problem(f"{text!r} does not name a bundle in a registry", hint=hint))
        return cls(**found.groupdict(""))

    def __str__(self) -> str:
        return f"{OCI}{self.host}/{self.name}{self.tag and ':'}{self.tag}{self.digest and '@'}{self.digest}"


def digest_of(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
