# mypy: allow-untyped-calls
"""The one module that knows the `kubernetes` package: credentials in, raw JSON out."""

from __future__ import annotations

import asyncio
import json
import os
import ssl
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from topoguard.cluster.client.kubeconfig import Target, target_in, without_login
from topoguard.cluster.client.login_plugin import Credential, run_plugin
from topoguard.cluster.client.pacing import stop
from topoguard.problems import Problem, TopoguardError
from topoguard.version import __version__

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
# A refusal can quote the object, which logs and Events should not hold in full.
_MAX_MESSAGE = 1000
# How long a token from a file is used before that is read again.
_TOKEN_FILE_SECONDS = 60


class ApiError(Exception):
    """`status` is the HTTP status, or 0 if no usable answer came."""

    def __init__(self, status: int, message: str, retry_after: float = 0) -> None:
        self.status, self.message, self.retry_after = status, message[:_MAX_MESSAGE], retry_after
        super().__init__(self.message)

    @property
    def is_transient(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


@contextmanager
def tolerating(status: int) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != status:
            raise


@dataclass
class _Login:
    authorization: str
    tls: ssl.SSLContext
    # A login that the cluster has refused is stale at once.
    stale_at: float
    pem: str = ""


class Connection:
    """As kubectl does, it takes the kubeconfig if there is one, and else the pod's service account."""

    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        named = kubeconfig or os.environ.get("KUBECONFIG")
        self._kubeconfig = named or "~/.kube/config"
        self._files = list(map(os.path.expanduser, self._kubeconfig.split(os.pathsep)))
        self._has_file = any(map(os.path.exists, self._files))
        self._in_pod = not (named or context or self._has_file) and "KUBERNETES_SERVICE_HOST" in os.environ
        # Once it is open, the one that was current then: a later `use-context` does not move it.
        self.context = context
        self._target: Target | None = None
        self._settings = Configuration()
        self._login: _Login | None = None
        self._renewal: asyncio.Task[_Login] | None = None

    def __str__(self) -> str:
        return str(self._target or f"{self._settings.host} (as the pod's service account)")

    @property
    def pod_namespace(self) -> str:
        return _POD_NAMESPACE.read_text().strip() if self._in_pod and _POD_NAMESPACE.exists() else ""

    @property
    def namespace(self) -> str:
        """Where kubectl would put an object that names none, if not in `default`."""
        return self._target.namespace if self._target else self.pod_namespace

    async def open(self) -> None:
        if not self._in_pod and not self._has_file:
            hint = "name one with --kubeconfig or $KUBECONFIG"
            where = os.pathsep.join(self._files)
            raise TopoguardError(Problem(f"there is no kubeconfig at {where}", hint=hint))
        try:
            await self._log_in()
        except ApiError as error:
            raise TopoguardError(error.message) from None
        headers = [("Accept", "application/json"), ("User-Agent", f"topoguard/{__version__}")]
        if self._target and self._target.cluster.get("disable-compression"):
            headers.append(("Accept-Encoding", "identity"))
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),  # No limit, since each watch holds a connection.
            headers=headers + (self._target.impersonation if self._target else []),
            read_bufsize=1 << 21,  # A watch event is one line, as long as its object.
        )
        host = urlsplit(self._settings.host).hostname or ""
        # Settled once, by Go's rule: aiohttp would read the environment in a thread for each request.
        direct = host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host)
        named = self._target and self._target.cluster.get("proxy-url")
        self._proxy = named or (None if direct else getproxies().get("https"))

    async def close(self) -> None:
        await stop(filter(None, [self._renewal]))
        await self._session.close()

    async def call(self, method: str, path: str, body: Any = None, **params: str) -> Any:
        async with self.stream(method, path, body, params, seconds=30) as response:
            data = await response.read()
            return orjson.loads(data) if response.content_type == "application/json" else None

    async def download(self, path: str, params: Mapping[str, str]) -> bytearray:
        """An answer that may take minutes, and is too large to hold twice."""
        data = bytearray()
        async with self.stream("GET", path, None, params, seconds=300) as response:
            async for block in response.content.iter_any():
                data += block
        return data

    @asynccontextmanager
    async def stream(
        self, method: str, path: str, body: Any, params: Mapping[str, str], seconds: float
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Every failure, also one while the caller reads, is an ApiError."""
        query = urlencode({key: value for key, value in params.items() if value})
        login, host = await self._current_login(), self._settings.host
        patch = f"{'json' if isinstance(body, list) else 'merge'}-patch+" if method == "PATCH" else ""
        headers = {"Content-Type": f"application/{patch}json"}
        try:
            # Connections are pooled by TLS context, so a new certificate gets new ones and ends no watch.
            async with self._session.request(
                method,
                f"{host}{path}?{query}",
                headers=headers | ({"Authorization": login.authorization} if login.authorization else {}),
                data=None if body is None else json.dumps(body),
                ssl=login.tls,
                server_hostname=self._settings.tls_server_name,
                proxy=self._proxy,
                timeout=aiohttp.ClientTimeout(total=seconds, sock_connect=10),
            ) as response:
                if response.status == 401:
                    login.stale_at = 0
                if response.status >= 300:
                    raise await _refusal(response)
                yield response
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            cause = str(error) or "it did not answer in time"
            raise ApiError(0, f"cannot reach the cluster at {without_login(host)}: {cause}") from error

    async def _current_login(self) -> _Login:
        if self._login and time.time() < self._login.stale_at:
            return self._login
        # One plugin runs for all who wait, and outlives a caller that gives up.
        if not self._renewal or self._renewal.done():
            self._renewal = asyncio.create_task(self._log_in())
            self._renewal.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._renewal)

    async def _log_in(self) -> _Login:
        try:
            settings, credential = await self._credentials()
            # Python 3.13 would refuse a cluster CA with no key identifier, which kubectl takes.
            settings.disable_strict_ssl_verification = True
            tls = RESTClientObject(settings).ssl_context
            if credential.pem:
                with tempfile.NamedTemporaryFile("w") as file:
                    print(credential.pem, file=file, flush=True)
                    tls.load_cert_chain(file.name)
            authorization = (
                f"Bearer {credential.token}" if credential.token else settings.api_key.get("BearerToken", "")
            ).strip()
            if not authorization.isprintable():
                raise ValueError("its token has more than one line")
        except Exception as error:  # The library lets through whatever a malformed file causes.
            source = "the pod's service account" if self._in_pod else self._kubeconfig
            raise ApiError(0, f"cannot use {source} to reach a cluster: {error}") from None
        # A new token alone needs no new connections.
        if (last := self._login) and last.stale_at and last.pem == credential.pem:
            tls = last.tls
        self._settings, self._login = settings, _Login(authorization, tls, credential.expires, credential.pem)
        return self._login

    async def _credentials(self) -> tuple[Configuration, Credential]:
        settings, reread = Configuration(), Credential(expires=time.time() + _TOKEN_FILE_SECONDS)
        if self._in_pod:
            config.load_incluster_config(settings)
            return settings, reread
        target = target_in(self._files, self.context)
        if self._target and target.cluster["server"] != self._target.cluster["server"]:
            raise ValueError(f"the context {target.context} now names another cluster")
        self._target, self.context = target, target.context
        await config.load_kube_config_from_dict(target.for_library(), client_configuration=settings)
        if target.plugin:
            return settings, await run_plugin(target.plugin, target.cluster)
        return settings, reread if "tokenFile" in target.user else Credential()


async def _refusal(response: aiohttp.ClientResponse) -> ApiError:
    text = (await response.read()).decode(errors="replace").strip()
    try:
        text = str(orjson.loads(text)["message"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        text = f"HTTP {response.status}: {text}"
    wait = response.headers.get("Retry-After", "")
    return ApiError(response.status, text, min(int(wait), 60) if wait.isdecimal() else 0)
