"""A real etcd and kube-apiserver on loopback, and a small client for them.

There is no controller manager: nothing is garbage collected, and a namespace never finishes deleting.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import re
import secrets
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pytest
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import unavailable
from topoguard.cluster.serve.certificates import Pair

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def find_binary(name):
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH")]
    found = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    return found or unavailable(f"needs {name} in KUBEBUILDER_ASSETS or PATH")


def free_ports(count):
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def eventually(fn, timeout=60.0):
    """Calls `fn` until it returns something true without failing an assertion, and returns that."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            value = fn()
            assert value, f"still {value!r} after {timeout} s"
            return value
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.05)


class Refused(AssertionError):
    """An answer other than success. It is an assertion so that `eventually` tries again."""

    def __init__(self, response):
        body = response.body
        self.status = response.status
        self.message = body.get("message", "") if isinstance(body, dict) else body
        super().__init__(f"{self.status}: {self.message}")


class Response(NamedTuple):
    status: int
    body: Any
    warnings: list[str]

    def checked(self):
        if self.status >= 300:
            raise Refused(self)
        return self.body


def answer_to(apiserver, obj):
    """To a create in a dry run."""
    return apiserver.request("POST", apiserver.path(obj, named=False), obj, dryRun="All")


def warnings_of(apiserver, obj):
    answer = answer_to(apiserver, obj)
    answer.checked()
    return " ".join(answer.warnings)


class ApiServer:
    """A context manager. `request` returns any answer; the object methods return the body or raise Refused.

    `warnings` holds those of the latest answer.
    """

    def __init__(self, *flags):
        self.flags = flags
        self.token = secrets.token_hex(16)
        self.warnings = []
        self._processes = {}
        self._resources = {}
        self._connections = {}  # By thread.
        self._last_used = {}

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="apiserver-")))
            cleanup.callback(self._stop, "etcd")
            cleanup.callback(self._stop, "kube-apiserver")
            self.port, self._etcd_port, peer_port = free_ports(3)
            self.url = f"https://127.0.0.1:{self.port}"
            self.ca_file = self.folder / "certs" / "apiserver.crt"
            self._write_credentials()
            self._etcd_urls = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{peer_port}"
            self._start_etcd(*self._etcd_urls)
            self._start_apiserver()
            self.kubeconfig = self.kubeconfig_for(self.token)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def restart(self):
        """Kills the API server and starts it again, with the same port and data."""
        self._stop("kube-apiserver")
        self._start_apiserver()

    def back_up(self):
        """Returns a function that takes etcd back to this moment, with the API server down meanwhile."""
        data, backup = self.folder / "etcd", self.folder / f"backup-{secrets.token_hex(4)}"

        def while_down(action):
            self._stop("kube-apiserver")
            self._stop("etcd")
            action()
            self._start_etcd(*self._etcd_urls)
            self._start_apiserver()

        while_down(lambda: shutil.copytree(data, backup))
        return lambda: while_down(lambda: (shutil.rmtree(data), shutil.copytree(backup, data)))

    def kubeconfig_for(self, token):
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        path = self.folder / f"kubeconfig-{secrets.token_hex(4)}"
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *args, input=None, check=True):
        """The finished process, with text `stdout` and `stderr`."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'kubectl'}"]
        command = [find_binary("kubectl"), *options, *map(str, args)]
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", timeout=120)
        assert not (check and done.returncode), done.stderr
        return done

    def request(self, method, path, body=None, *, content_type="application/json", token=None, **query):
        """Keywords beyond these become the query string. A `body` of bytes is sent as it is."""
        query = urlencode({name: value for name, value in query.items() if value})
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": content_type}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        connection = self._connection()
        try:
            connection.request(method, f"{path}?{query}" if query else path, data, headers)
            answer = connection.getresponse()
            text = answer.read().decode()
        except (OSError, http.client.HTTPException):
            self._connections.pop(threading.get_ident()).close()
            raise
        quoted = [header.split(" ", 2)[2][1:-1] for header in answer.headers.get_all("Warning", [])]
        self.warnings = warnings = [re.sub(r"\\(.)", r"\1", each) for each in quoted]
        is_json = answer.headers.get_content_type() == "application/json"
        return Response(answer.status, json.loads(text) if is_json else text, warnings)

    def collection_path(self, api_version, kind, namespace=None):
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._resources:
            for resource in self.request("GET", root).checked()["resources"]:
                if "/" not in resource["name"]:
                    self._resources[api_version, resource["kind"]] = resource
        resource = self._resources.get((api_version, kind))
        assert resource, f"{api_version} {kind} is not served"
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}"

    def path(self, obj, *, named=True):
        metadata = obj["metadata"]
        path = self.collection_path(obj["apiVersion"], obj["kind"], metadata.get("namespace") or "default")
        return f"{path}/{metadata['name']}" if named else path

    def create(self, obj, dry_run=False):
        return self.request("POST", self.path(obj, named=False), obj, dryRun=dry_run and "All").checked()

    def apply(self, obj, dry_run=False):
        options = {"fieldManager": "tests", "force": "true", "dryRun": dry_run and "All"}
        content_type = "application/apply-patch+yaml"
        return self.request("PATCH", self.path(obj), obj, content_type=content_type, **options).checked()

    def get(self, obj):
        """The stored object with the identity of `obj`, or None."""
        response = self.request("GET", self.path(obj))
        return None if response.status == 404 else response.checked()

    def list(self, api_version, kind, namespace=None, **query):
        listing = self.request("GET", self.collection_path(api_version, kind, namespace), **query).checked()
        return [{"apiVersion": api_version, "kind": kind, **item} for item in listing["items"]]

    def replace(self, obj, dry_run=False):
        return self.request("PUT", self.path(obj), self._versioned(obj), dryRun=dry_run and "All").checked()

    def replace_status(self, obj):
        return self.request("PUT", f"{self.path(obj)}/status", self._versioned(obj)).checked()

    def patch(self, obj, patch, dry_run=False):
        """A list is a JSON patch, and a map is a merge patch."""
        content_type = f"application/{'merge' if isinstance(patch, dict) else 'json'}-patch+json"
        options = {"content_type": content_type, "dryRun": dry_run and "All"}
        return self.request("PATCH", self.path(obj), patch, **options).checked()

    def delete(self, obj, dry_run=False):
        """None if there was no such object."""
        response = self.request("DELETE", self.path(obj), dryRun=dry_run and "All")
        return None if response.status == 404 else response.checked()

    def install_crds(self, paths, *, wait=True):
        """Applies the CRDs in these files or folders (or given as objects), and returns their names."""
        crds = [each for path in paths for each in _objects_in(path)]
        crds = [self.apply(each) for each in crds if each["kind"] == "CustomResourceDefinition"]
        for crd in crds if wait else ():
            eventually(lambda crd=crd: self._serves(crd), 30)
        return [crd["metadata"]["name"] for crd in crds]

    def remove_crds(self, names):
        """Their objects go with them."""
        for name in names:
            if (response := self.request("DELETE", f"{CRDS}/{name}")).status != 404:
                response.checked()
                eventually(lambda name=name: self.request("GET", f"{CRDS}/{name}").status == 404, 30)
        self._resources.clear()

    def _serves(self, crd):
        spec = crd["spec"]
        self._resources.clear()
        return all(
            self.request("GET", self.collection_path(api_version, spec["names"]["kind"]), limit=1).checked()
            for api_version in (f"{spec['group']}/{v['name']}" for v in spec["versions"] if v["served"])
        )

    def _versioned(self, obj):
        if "resourceVersion" in obj["metadata"]:
            return obj
        version = self.request("GET", self.path(obj)).checked()["metadata"]["resourceVersion"]
        return {**obj, "metadata": {**obj["metadata"], "resourceVersion": version}}

    def _connection(self):
        thread = threading.get_ident()
        if thread not in self._connections:
            tls = ssl.create_default_context(cafile=self.ca_file)
            self._connections[thread] = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=tls, timeout=60
            )
        # The server closes a connection that has been idle for 90 s. A closed one reopens on its next use.
        if time.monotonic() - self._last_used.get(thread, 0) > 30:
            self._connections[thread].close()
        self._last_used[thread] = time.monotonic()
        return self._connections[thread]

    def _write_credentials(self):
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        (self.folder / "sa.key").write_bytes(key)
        self.client_ca = _authority(key)
        (self.folder / "client-ca.crt").write_bytes(self.client_ca.certificate)

    def _start_etcd(self, client_url, peer_url):
        self._start(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={client_url}",
            f"--advertise-client-urls={client_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            ETCD_UNSAFE_NO_FSYNC="true",  # Unlike the flag, this is harmless to an etcd that lacks it.
        )

    def _start_apiserver(self):
        self._start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--cert-dir=certs",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-account-key-file=sa.key",
            "--service-account-signing-key-file=sa.key",
            f"--service-account-issuer={self.url}",
            "--token-auth-file=tokens.csv",
            "--client-ca-file=client-ca.crt",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--disable-admission-plugins=ServiceAccount",
            *self.flags,
        )
        eventually(self._ready, 120)

    def _ready(self):
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{(self.folder / f'{name}.log').read_text()[-3000:]}")
        try:
            return all(
                self.request("GET", path).checked() for path in ("/readyz", "/api/v1/namespaces/default")
            )
        except (OSError, http.client.HTTPException):
            return False

    def _start(self, name, *flags, **environment):
        with (self.folder / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                [Path(find_binary(name)).absolute(), *flags],
                cwd=self.folder,
                env=os.environ | environment,
                stdout=log,
                stderr=log,
            )

    def _stop(self, name):
        while self._connections:
            self._connections.popitem()[1].close()
        if process := self._processes.pop(name, None):
            process.kill()  # A graceful stop waits for open watches.
            process.wait()


def _authority(key):
    private, now = serialization.load_pem_private_key(key, None), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "clients")])
    signed = (
        x509.CertificateBuilder(name, name, private.public_key(), 1, now - timedelta(1), now + timedelta(2))
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        .sign(private, hashes.SHA256())
    )
    return Pair(signed.public_bytes(serialization.Encoding.PEM), key)


def custom_resource_definition(api_version, kind, plural, scope, *, schema=None, has_status=True):
    """With no `schema`, the kind takes any fields."""
    group, version = api_version.split("/")
    schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": scope,
            "versions": [{**served, "subresources": {"status": {}} if has_status else {}}],
        },
    }


def _objects_in(source):
    if isinstance(source, dict):
        return [source]
    files = sorted(Path(source).rglob("*.yaml")) if Path(source).is_dir() else [Path(source)]
    return [each for file in files for each in yaml.load_all(file.read_bytes(), yaml.CSafeLoader) if each]


@pytest.fixture(scope="session")
def apiserver():
    with ApiServer() as server:
        yield server
