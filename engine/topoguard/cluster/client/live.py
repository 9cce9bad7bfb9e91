"""A cluster for commands that run once: a synchronous source of objects, and a few writes."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, Self, TypeVar

from topoguard.cluster.client.api import Api, Endpoint
from topoguard.cluster.client.connection import ApiError, Connection, tolerating
from topoguard.core.results import Forbidden, Unreadable
from topoguard.garbage import no_collections
from topoguard.kube.fields import Json
from topoguard.kube.kinds import Kind, Query, Ref, Resource, ref_of
from topoguard.problems import TopoguardError

T = TypeVar("T")
# Each page costs the server more the more objects are left after it, so small ones add up.
_PAGE_SIZE = 5000


class LiveCluster:
    """A cluster that cannot be reached raises TopoguardError, and one that refuses raises ApiError."""

    is_cluster = True

    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        self._connection = Connection(kubeconfig, context)
        self._api = Api(self._connection)
        self._runner = asyncio.Runner()
        self._refusals: dict[Query, Forbidden] = {}

    def __enter__(self) -> Self:
        try:
            self._runner.run(self._connection.open())
        except BaseException:
            self._runner.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._runner:
            self._runner.run(self._connection.close())

    def __str__(self) -> str:
        return str(self._connection)

    @property
    def namespace(self) -> str:
        return self._connection.namespace

    @property
    def version(self) -> str:
        """Of Kubernetes. Empty if the server does not tell."""
        with suppress(ApiError):
            return str(self._run(self._connection.call("GET", "/version")).get("gitVersion", ""))
        return ""

    def __call__(self, query: Query) -> list[Json] | None:
        """None if the kind is not served."""
        if query.resource.scope == "File":
            return []
        if query in self._refusals:
            raise self._refusals[query].with_traceback(None)
        try:
            with tolerating(410):
                return self._run(self._list(query))
            return self._run(self._list(query))
        except ApiError as error:
            message = f"cannot list {query.resource.kind}: {error.message}"
            if error.status != 403:
                raise Unreadable(message) from None
            refusal = self._refusals[query] = Forbidden(message)
            refusal.kind = str(query.resource.kind)
            with suppress(ApiError):
                endpoint = self._run(self._api.find(query.resource, math.inf))
                refusal.namespaced = bool(endpoint and endpoint.resource.scope == "Namespaced")
            raise refusal from None

    def get(self, which: Json | Ref) -> Json | None:
        """A Ref has no version, so it is read in the preferred one."""
        with tolerating(404):
            endpoint = self._endpoint(which)
            ref = which if isinstance(which, Ref) else ref_of(endpoint.resource.placed(which))
            return self._run(self._api.get(endpoint, ref.namespace, ref.name))
        return None

    def kind_called(self, word: str) -> Kind | None:
        """As kubectl reads it."""
        resource = self._run(self._api.called(word))
        return resource.kind if resource else None

    def create(self, obj: Json, dry_run: bool = False) -> Json:
        endpoint = self._endpoint(obj)
        return self._run(self._api.create(endpoint, endpoint.resource.placed(obj), dry_run))

    def replace(self, obj: Json, dry_run: bool = False) -> Json:
        endpoint = self._endpoint(obj)
        return self._run(self._api.replace(endpoint, endpoint.resource.placed(obj), dry_run))

    def patch(self, obj: Json, json_patch: list[Json], dry_run: bool = False) -> Json:
        endpoint = self._endpoint(obj)
        return self._run(
            self._api.patch(endpoint, ref_of(endpoint.resource.placed(obj)), json_patch, dry_run)
        )

    async def _list(self, query: Query) -> list[Json] | None:
        endpoint = await self._api.find(query.resource, math.inf)
        if endpoint is None:
            return None
        with no_collections():
            if query.outlined and query.resource.kind == Kind("", "Pod"):
                return await self._api.outlines(endpoint, query)
            return [obj async for page, _ in self._api.pages(endpoint, query, _PAGE_SIZE) for obj in page]

    def _endpoint(self, which: Json | Ref) -> Endpoint:
        if isinstance(which, Ref):
            wanted = Resource(which.kind, "", "", None)
        else:
            wanted = Resource.of(which["apiVersion"], which["kind"])
        if endpoint := self._run(self._api.find(wanted, math.inf)):
            return endpoint
        raise ApiError(404, f"the cluster does not serve {wanted.kind}")

    def _run(self, call: Coroutine[Any, Any, T]) -> T:
        try:
            return self._runner.run(call)
        except ApiError as error:
            if error.status == 0:
                raise TopoguardError(error.message) from None
            if error.status == 401:
                raise TopoguardError(f"the cluster refuses these credentials: {error.message}") from None
            raise
