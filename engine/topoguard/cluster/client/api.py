"""The Kubernetes API for any kind: discovery, paged lists, watches and writes, on plain JSON."""

from __future__ import annotations

import asyncio
import itertools
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
import orjson

from topoguard.cluster.client.connection import ApiError, Connection, tolerating
from topoguard.kube.fields import REST, Json, drop_managed_fields
from topoguard.kube.kinds import Query, Ref, Resource, ref_of
from topoguard.kube.outlines import outliner

T = TypeVar("T")
# Small enough that parsing one page does not hold up admission.
_PAGE_SIZE = 100
_READ_ATTEMPTS = 4


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where the cluster serves a kind."""

    resource: Resource
    has_status: bool = False

    @property
    def status_part(self) -> str:
        """What follows an object's path in a write of its status."""
        return "/status" if self.has_status else ""

    def path(self, namespace: str = "", name: str = "") -> str:
        steps = ["namespaces", namespace] if namespace and self.resource.scope == "Namespaced" else []
        steps += [self.resource.plural, name] if name else [self.resource.plural]
        if any(step in (".", "..") or "/" in step or "%" in step for step in steps):
            raise ApiError(404, f"no object can be called {name!r} in namespace {namespace!r}")
        return "/".join([_root(self.resource.api_version), *(quote(step, safe="") for step in steps)])

    def new(self, namespace: str, name: str, **fields: Any) -> Json:
        metadata = {"name": name, "namespace": namespace}
        return {
            "apiVersion": self.resource.api_version,
            "kind": self.resource.kind.name,
            "metadata": metadata,
        } | fields

    def path_of(self, obj: Json) -> str:
        return self.path(*ref_of(obj)[1:])

    def tidy(self, obj: Json) -> Json:
        """Items of built-in lists lack their type."""
        obj["apiVersion"], obj["kind"] = self.resource.api_version, self.resource.kind.name
        drop_managed_fields(obj)
        return obj


class _List(msgspec.Struct):
    items: list[msgspec.Raw] | None


class Api:
    def __init__(self, connection: Connection) -> None:
        self.call = connection.call
        self._stream, self._download = connection.stream, connection.download
        self._discovery: dict[str, tuple[float, Json]] = {}

    async def find(self, resource: Resource, max_age: float = 0) -> Endpoint | None:
        """In the version asked for if that is served, or else in the preferred one that has the kind."""
        group, versions = resource.kind.group, ["v1"]
        if group:
            listed = await self._discover(f"/apis/{quote(group, safe='')}", max_age)
            versions = [entry["version"] for entry in listed.get("versions", ())]
            preferred = listed.get("preferredVersion", {}).get("version")
            versions.sort(key=lambda version: (version != resource.version, version != preferred))
        for version in versions:
            document = await self._discover(_root(f"{group}/{version}".removeprefix("/")), max_age)
            entries = {entry["name"]: entry for entry in document.get("resources", ())}
            for plural, entry in entries.items():
                if entry["kind"] == resource.kind.name and "/" not in plural:
                    served = Resource(
                        resource.kind, version, plural, "Namespaced" if entry["namespaced"] else "Cluster"
                    )
                    return Endpoint(served, f"{plural}/status" in entries)
        return None

    async def called(self, word: str) -> Resource | None:
        """The kind that kubectl means by a word such as pcs, jobs or Job.batch."""
        name, _, wanted = word.lower().partition(".")
        groups = (await self._discover("/apis", math.inf)).get("groups", ())
        for api_version in ("v1", *(each["preferredVersion"]["groupVersion"] for each in groups)):
            group, _, version = api_version.rpartition("/")
            if wanted not in ("", group, f"{version}.{group}"):
                continue
            # A group whose own server is down must not hide the others.
            with tolerating(503):
                for entry in (await self._discover(_root(api_version), math.inf)).get("resources", ()):
                    names = entry["name"], entry["kind"].lower(), *entry.get("shortNames", ())
                    if name in names and "/" not in entry["name"]:
                        return Resource.of(api_version, entry["kind"])
        return None

    async def pages(
        self, endpoint: Endpoint, query: Query, size: int = _PAGE_SIZE
    ) -> AsyncIterator[tuple[list[Json], str]]:
        """The objects, with the version to watch from. A list that outlives its snapshot raises 410."""
        params = {"limit": str(size), **_selector(query)}
        while True:
            page = await self._read(endpoint.path(query.namespace), **params)
            metadata = page["metadata"]
            yield [endpoint.tidy(obj) for obj in page["items"] or ()], metadata.get("resourceVersion", "")
            params["continue"] = metadata.get("continue")
            if not params["continue"]:
                return

    async def outlines(self, endpoint: Endpoint, query: Query) -> list[Json]:
        """Pods, in one answer from the API server's cache. From etcd they cost it far more."""
        path, params = endpoint.path(query.namespace), {"resourceVersion": "0", **_selector(query)}
        data = await _patiently(lambda: self._download(path, params))
        outline_of = outliner(orjson.loads)

        def read(item: msgspec.Raw) -> Json:
            return endpoint.tidy(orjson.loads(memoryview(item)))

        def outlined(item: msgspec.Raw) -> Json:
            if not (pod := outline_of(item)):
                return read(item)
            pod[REST] = partial(read, item)
            return endpoint.tidy(pod)

        try:
            return list(map(outlined, msgspec.json.decode(data, type=_List).items or ()))
        except (TypeError, ValueError, msgspec.DecodeError):
            raise _foreign(path) from None

    async def version(self, endpoint: Endpoint, query: Query) -> str:
        """Of the cluster's store, now. The field selector is left out, since it could take a scan."""
        selector = _selector(replace(query, field_selector=""))
        page = await self._read(endpoint.path(query.namespace), limit="1", **selector)
        return str(page["metadata"].get("resourceVersion", ""))

    async def watch(
        self, endpoint: Endpoint, query: Query, version: str, seconds: int
    ) -> AsyncGenerator[tuple[str, Json]]:
        """Each event's type and object. A stream that the server does not end on time counts as dead."""
        params = {"watch": "true", "allowWatchBookmarks": "true", "resourceVersion": version}
        params |= {"timeoutSeconds": str(seconds), **_selector(query)}
        async with self._stream("GET", endpoint.path(query.namespace), None, params, seconds + 5) as response:
            while (line := await response.content.readline()).endswith(b"\n"):
                event = orjson.loads(line)
                if event["type"] == "ERROR":
                    status = event["object"]
                    wait = (status.get("details") or {}).get("retryAfterSeconds", 0)
                    raise ApiError(status.get("code", 500), status.get("message", ""), wait)
                yield event["type"], endpoint.tidy(event["object"])

    async def get(self, endpoint: Endpoint, namespace: str, name: str) -> Json | None:
        if not name or (endpoint.resource.scope == "Namespaced" and not namespace):
            return None
        with tolerating(404):
            return endpoint.tidy(await self._read(endpoint.path(namespace, name)))
        return None

    async def create(self, endpoint: Endpoint, obj: Json, dry_run: bool = False) -> Json:
        return await self._write("POST", endpoint, endpoint.path(ref_of(obj).namespace), obj, dry_run)

    async def replace(self, endpoint: Endpoint, obj: Json, dry_run: bool = False, part: str = "") -> Json:
        return await self._write("PUT", endpoint, endpoint.path_of(obj) + part, obj, dry_run)

    async def patch(self, endpoint: Endpoint, ref: Ref, patch: Any, dry_run: bool = False) -> Json:
        """A list is a JSON patch, and a map a merge patch."""
        return await self._write("PATCH", endpoint, endpoint.path(ref.namespace, ref.name), patch, dry_run)

    async def delete(self, endpoint: Endpoint, obj: Json) -> None:
        """Only this very object, as it was when it was read."""
        unchanged = {key: obj["metadata"][key] for key in ("uid", "resourceVersion")}
        await self.call("DELETE", endpoint.path_of(obj), {"preconditions": unchanged})

    async def _write(self, method: str, endpoint: Endpoint, path: str, body: Any, dry_run: bool) -> Json:
        params = {"fieldManager": "topoguard", "dryRun": "All" if dry_run else ""}
        return endpoint.tidy(await self.call(method, path, body, **params))

    async def _discover(self, path: str, max_age: float) -> Json:
        now = time.monotonic()
        if path not in self._discovery or now - self._discovery[path][0] >= max_age:
            document = {}
            with tolerating(404):
                document = await self._read(path)
            self._discovery[path] = now, document
        return self._discovery[path][1]

    async def _read(self, path: str, **params: str) -> Any:
        if isinstance(answer := await _patiently(lambda: self.call("GET", path, **params)), dict):
            return answer
        raise _foreign(path)


async def _patiently(request: Callable[[], Awaitable[T]]) -> T:
    attempts = itertools.count(1)
    while True:
        try:
            return await request()
        except ApiError as error:
            if not error.retry_after or next(attempts) == _READ_ATTEMPTS:
                raise
            await asyncio.sleep(error.retry_after)


def _foreign(path: str) -> ApiError:
    return ApiError(0, f"the answer to {path} is not that of a Kubernetes API server")


def _root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _selector(query: Query) -> dict[str, str]:
    escaped = query.name.translate({ord(special): "\\" + special for special in "\\,="})
    terms = ",".join(filter(None, [escaped and f"metadata.name={escaped}", query.field_selector]))
    return {"fieldSelector": terms} if terms else {}
