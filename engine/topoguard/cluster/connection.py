# mypy: allow-untyped-calls
"""The one module that knows the `kubernetes` package: credentials in, raw JSON out."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from kubernetes.aio import config
from kubernetes.aio.client import Configuration
from kubernetes.aio.client.rest import RESTClientObject

from topoguard.problems import Problem, TopoguardError
from topoguard.version import __version__

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
# A refusal can quote the object, which logs and Events should not hold in full.
_MAX_MESSAGE = 1000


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


class Connection:
    """As kubectl does, it takes the kubeconfig if there is one, and else the pod's service account."""

    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        named = kubeconfig or os.environ.get("KUBECONFIG")
        self._kubeconfig = named or os.path.expanduser("~/.kube/config")  # noqa: PTH111 (never raises)
        self._context = context
        self._has_file = any(map(os.path.exists, self._kubeconfig.split(os.pathsep)))
        self._in_pod = not (named or context or self._has_file) and "KUBERNETES_SERVICE_HOST" in os.environ
        self._settings = Configuration()
        self._refused = False

    @property
    def pod_namespace(self) -> str:
        return _POD_NAMESPACE.read_text().strip() if self._in_pod and _POD_NAMESPACE.exists() else ""

    async def open(self) -> None:
        if not self._in_pod and not self._has_file:
            hint = "name one with --kubeconfig or $KUBECONFIG"
            raise TopoguardError(Problem(f"there is no kubeconfig at {self._kubeconfig}", hint=hint))
        settings = self._settings
        settings.proxy = None
        try:
            await self._log_in()
            host = urlsplit(settings.host).hostname or ""
            # Settled once, by Go's rule: aiohttp would read the environment in a thread for each request.
            if (
                not settings.proxy
                and host not in ("localhost", "127.0.0.1", "::1")
                and not proxy_bypass(host)
            ):
                settings.proxy = getproxies().get("https")
            settings.client_session_kwargs = {"trust_env": False}
            # Python 3.13 would refuse a cluster CA with no key identifier, which kubectl takes.
            settings.disable_strict_ssl_verification = True
            settings.connection_pool_maxsize = 0  # No limit, since each watch holds a connection.
            self._client = RESTClientObject(settings)
        except Exception as error:  # The loader lets through whatever a malformed file causes.
            source = "the pod's service account" if self._in_pod else self._kubeconfig
            cause = getattr(error, "problem", None) or error  # A YAML error would quote the file's secrets.
            raise TopoguardError(f"cannot use {source} to reach a cluster: {cause}") from None

    async def close(self) -> None:
        await self._client.close()

    async def call(self, method: str, path: str, body: Any = None, **params: str) -> Any:
        async with self.stream(method, path, body, params, seconds=30) as response:
            data = await response.read()
            return orjson.loads(data) if response.content_type == "application/json" else None

    @asynccontextmanager
    async def stream(
        self, method: str, path: str, body: Any, params: Mapping[str, str], seconds: float
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Every failure, also one while the caller reads, is an ApiError."""
        query = urlencode({key: value for key, value in params.items() if value})
        url = f"{self._settings.host}{path}?{query}"
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=10)
        try:
            headers = await self._headers(method, body)
            answer = await self._client.request(method, url, headers, body, _request_timeout=timeout)
            async with answer.response as response:
                if response.status >= 300:
                    self._refused = response.status == 401
                    raise await _refusal(response)
                yield response
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError, config.ConfigException) as error:
            cause = str(error) or "it did not answer in time"
            raise ApiError(0, f"cannot reach the cluster at {self._settings.host}: {cause}") from error

    async def _log_in(self) -> None:
        if self._in_pod:
            config.load_incluster_config(self._settings)
        else:
            await config.load_kube_config(
                self._kubeconfig, self._context, self._settings, persist_config=False
            )

    async def _headers(self, method: str, body: Any) -> dict[str, str]:
        if self._refused:  # A plugin's token may have expired.
            self._refused = False
            await self._log_in()
        headers = {"Accept": "application/json", "User-Agent": f"topoguard/{__version__}"}
        if method == "PATCH":
            headers["Content-Type"] = (
                f"application/{'json' if isinstance(body, list) else 'merge'}-patch+json"
            )
        if token := await self._settings.get_api_key_with_prefix("BearerToken"):
            headers["Authorization"] = token.strip()
        return headers


async def _refusal(response: aiohttp.ClientResponse) -> ApiError:
    text = (await response.read()).decode(errors="replace").strip()
    try:
        text = str(orjson.loads(text)["message"])
    except (orjson.JSONDecodeError, KeyError, TypeError):
        text = f"HTTP {response.status}: {text}"
    wait = response.headers.get("Retry-After", "")
    return ApiError(response.status, text, min(int(wait), 60) if wait.isdecimal() else 0)
