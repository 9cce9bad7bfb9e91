"""One kubeconfig takes kubectl and topoguard to the same cluster as the same user, or fails both."""

import asyncio
import json
import os
import pty
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.apiserver import find_binary, free_ports
from tests.support.cli import run
from tests.support.crates import BUNDLE
from topoguard.cluster.client.connection import ApiError, Connection
from topoguard.problems import TopoguardError

WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
V1, BETA = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
PLUGIN = f"""#!{sys.executable}
import json, os, pathlib, sys
here, asked = pathlib.Path(__file__).parent, json.loads(os.environ["KUBERNETES_EXEC_INFO"])
with (here / "calls").open("a") as calls:
    print(json.dumps([asked, sys.argv[1:], os.environ.get("REALM")]), file=calls)
status = json.loads((here / "status").read_text())
if status == "fail":
    sys.exit("your session has ended")
if status == "ask":
    print("Token? ", end="", file=sys.stderr, flush=True)
    status = {{"token": input()}}
print(json.dumps({{"apiVersion": asked["apiVersion"], "kind": "ExecCredential", "status": status}}))
"""


class Home:
    def __init__(self, apiserver, folder):
        self.apiserver, self.folder = apiserver, folder
        (folder / "bin").mkdir()
        (folder / "bin/login").write_text(PLUGIN)
        (folder / "bin/login").chmod(0o755)
        (folder / "token").write_text(f"{apiserver.token}\n")
        (folder / "ca.crt").write_bytes(apiserver.ca_file.read_bytes())
        self.answer({"token": apiserver.token})

    def answer(self, status):
        (self.folder / "bin/status").write_text(json.dumps(status))

    def calls(self):
        file = self.folder / "bin/calls"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    def config(self, name="a", user=None, cluster=(), current=True, file=None):
        cluster = {"server": self.apiserver.url, "certificate-authority": "ca.crt", **dict(cluster)}
        user = {"token": self.apiserver.token} if user is None else user
        config = {
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name if current else "",
        }
        path = self.folder / (file or name)
        path.write_text(json.dumps(config))
        return str(path)

    def acting(self, name, **options):
        return self.config(name, {"token": self.apiserver.token, "as": options.get("file", name)}, **options)

    def kubectl(self, *files):
        command = [find_binary("kubectl"), "auth", "whoami", "-o", "json", f"--cache-dir={self.folder}/cache"]
        environment = os.environ | {"KUBECONFIG": os.pathsep.join(files)}
        done = subprocess.run(command, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
        return None if done.returncode else json.loads(done.stdout)["status"]["userInfo"]

    def agreed_user(self, *files):
        async def ask():
            connection = Connection(os.pathsep.join(files), None)
            await connection.open()
            try:
                return await who_am_i(connection)
            finally:
                await connection.close()

        user = asyncio.run(ask())
        assert user == self.kubectl(*files)
        return user


async def who_am_i(connection):
    return (await connection.call("POST", WHO_AM_I, {}))["status"]["userInfo"]


def plugin(version=V1, **more):
    return {"exec": {"apiVersion": version, "command": "./bin/login", "interactiveMode": "Never", **more}}


def certificate(apiserver, name, seconds):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    issuer = x509.load_pem_x509_certificate(apiserver.client_ca.certificate).subject
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    start, end = now - timedelta(minutes=1), now + timedelta(seconds=seconds)
    signed = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, start, end).sign(
        serialization.load_pem_private_key(apiserver.client_ca.key, None), hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return {
        "clientCertificateData": signed.public_bytes(pem).decode(),
        "clientKeyData": private.decode(),
    }, end


@pytest.fixture
def home(apiserver, tmp_path):
    return Home(apiserver, tmp_path)


def test_of_several_files_the_first_wins(home):
    (home.folder / "empty").touch()
    absent, empty = (str(home.folder / name) for name in ("absent", "empty"))
    first, second, idle = home.acting("a"), home.acting("b"), home.acting("c", current=False)
    assert home.agreed_user(first, second)["username"] == "a"
    assert home.agreed_user(absent, empty, idle, second, first)["username"] == "b"
    assert home.agreed_user(home.acting("a", current=False, file="namesake"), first)["username"] == "namesake"


def test_it_acts_as_another_user(home):
    extra = {"example.com/reason": ["one", "two"]}
    user = {"tokenFile": "token", "as": "ci", "as-uid": "7", "as-groups": ["x", "y"], "as-user-extra": extra}
    seen = home.agreed_user(home.config(user=user))
    assert seen == {
        "username": "ci",
        "uid": "7",
        "groups": ["x", "y", "system:authenticated"],
        "extra": extra,
    }


@pytest.mark.parametrize("version", [V1, BETA])
def test_a_plugin_is_found_beside_its_file_and_told_what_kubectl_tells_it(home, version):
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "gpu"}}]
    user = plugin(version, provideClusterInfo=True, args=["-x"], env=[{"name": "REALM", "value": "lab"}])
    assert home.agreed_user(home.config(user=user, cluster={"extensions": extensions}))["username"] == "admin"
    ours, theirs = home.calls()[:2]
    assert ours == theirs
    assert ours[0]["spec"]["cluster"]["config"] == {"audience": "gpu"}


def test_a_token_in_the_file_goes_before_a_plugin(home):
    home.agreed_user(home.config(user=plugin() | {"token": home.apiserver.token}))
    assert home.calls() == []


@pytest.mark.parametrize(
    ("user", "cluster", "status", "said"),
    [
        (plugin(), {}, "fail", "ended with status 1"),
        (plugin(), {}, {}, "printed no ExecCredential"),
        (plugin(), {}, {"clientKeyData": "x"}, "printed no ExecCredential"),
        (plugin(command="./absent", installHint="See the wiki."), {}, {}, "See the wiki."),
        (plugin(interactiveMode="Always"), {}, {}, "needs a terminal"),
        (plugin(interactiveMode=None), {}, {}, "needs an interactiveMode"),
        (plugin("client.authentication.k8s.io/v1alpha1"), {}, {}, "v1alpha1 is not supported"),
        ({"auth-provider": {"name": "homemade"}}, {}, {}, "auth-provider homemade is not supported"),
        ({"tokenFile": "token", "as-groups": ["x"]}, {}, {}, "as-groups needs a user"),
        ({"tokenFile": "token", "as": "a", "as-groups": "dev"}, {}, {}, "must be a list"),
        ({"tokenFile": "token", "as": "a", "as-user-extra": ["x"]}, {}, {}, "must be a list"),
        (None, {"server": "https://[::1"}, {}, "Invalid IPv6 URL"),
        ({"tokenFile": "absent"}, {}, {}, "No such file"),
        (None, {"insecure-skip-tls-verify": True}, {}, "do not go together"),
    ],
)
def test_what_kubectl_refuses_is_refused_and_never_tried_as_anonymous(home, user, cluster, status, said):
    home.answer(status)
    file = home.config(user=user, cluster=cluster)
    result = run("audit", "-b", BUNDLE, "--live", "--kubeconfig", file)
    assert (result.exit_code, home.kubectl(file)) == (2, None)
    assert said in result.stderr


def test_a_socks_proxy_is_refused(home):
    file = home.config(cluster={"proxy-url": f"socks5://127.0.0.1:{free_ports(1)[0]}"})
    with pytest.raises(TopoguardError, match="SOCKS proxy-url is not supported"):
        asyncio.run(Connection(file, None).open())


def test_a_plugins_question_reaches_the_terminal(home):
    home.answer("ask")
    file = home.config(user=plugin(interactiveMode="IfAvailable"))
    terminal, seat = pty.openpty()
    command = [sys.executable, "-m", "topoguard", "audit", "-b", BUNDLE, "--live", "--kubeconfig", file]
    with subprocess.Popen(command, stdin=seat, stderr=seat, stdout=subprocess.DEVNULL) as process:
        os.close(seat)
        assert os.read(terminal, 100) == b"Token? "
        os.write(terminal, f"{home.apiserver.token}\n".encode())
        assert process.wait(60) == 0
    os.close(terminal)


@pytest.mark.parametrize("announced", [True, False])
def test_a_certificate_from_a_plugin_is_renewed(home, announced):
    async def scenario():
        status, end = certificate(home.apiserver, "morning", 6)
        home.answer(status | ({"expirationTimestamp": end.isoformat()} if announced else {}))
        connection = Connection(home.config(user=plugin()), None)
        await connection.open()
        home.answer(certificate(home.apiserver, "evening", 600)[0])
        assert (await who_am_i(connection))["username"] == "morning"
        await asyncio.sleep(end.timestamp() + 1 - time.time())
        if not announced:
            with pytest.raises(ApiError, match="Unauthorized"):
                await who_am_i(connection)
        users = await asyncio.gather(*(who_am_i(connection) for _ in range(5)))
        await connection.close()
        return {each["username"] for each in users}

    assert (asyncio.run(scenario()), len(home.calls())) == ({"evening"}, 2)


def test_a_renewal_fails_aloud_and_stays_with_its_cluster(home):
    async def scenario():
        home.answer({"token": home.apiserver.token, "expirationTimestamp": "2020-01-01T00:00:00Z"})
        files = [home.config("b", current=False), home.config("a", plugin() | {"as": "a"})]
        connection = Connection(os.pathsep.join(files), None)
        await connection.open()
        home.config("b")
        assert (await who_am_i(connection))["username"] == "a"
        home.answer("fail")
        with pytest.raises(ApiError, match="ended with status 1"):
            await who_am_i(connection)
        home.config("a", cluster={"server": f"https://127.0.0.1:{free_ports(1)[0]}"})
        with pytest.raises(ApiError, match="now names another cluster"):
            await who_am_i(connection)
        await connection.close()

    asyncio.run(scenario())


@pytest.mark.parametrize("command", ["audit", "fit", "tree", "fix", "render", "manifests"])
def test_every_live_command_names_its_cluster(home, command):
    result = run(command, "--live", "--kubeconfig", os.pathsep.join([home.config("lab"), home.config("b")]))
    assert result.stderr.startswith(f"cluster: {home.apiserver.url} (context lab)\n")


@pytest.mark.parametrize(("is_disabled", "encoding"), [(False, "gzip"), (True, None)])
def test_a_large_answer_is_compressed_unless_the_kubeconfig_says_not_to(
    home, apiserver, is_disabled, encoding
):
    large = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": "x" * 200_000}}
    large["metadata"] = {"name": f"large-{is_disabled}".lower(), "namespace": "default"}
    apiserver.create(large)

    async def asked():
        connection = Connection(home.config(cluster={"disable-compression": is_disabled}), None)
        await connection.open()
        try:
            async with connection.stream("GET", apiserver.path(large), None, {}, 10) as response:
                return response.headers.get("Content-Encoding")
        finally:
            await connection.close()

    try:
        assert asyncio.run(asked()) == encoding
    finally:
        apiserver.delete(large)
