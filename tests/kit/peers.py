"""Real programs on loopback: witnesses, OpenSSL as a time-stamp authority, ssh-agent and Vault."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from loopback import HttpServer, QuietHandler, accepts
from places import ROOT, installed

_SEARCHED = [ROOT / ".venv-peers" / "bin", "/usr/sbin"]
MISSING = "{} is not installed; .ci/peers installs it"


def program(name):
    return shutil.which(name, path=os.pathsep.join([*map(str, _SEARCHED), os.environ["PATH"]]))


def run(name, *arguments, cwd, env=None):
    """Run a program with an empty home and a clean environment."""
    command, env = [program(name), *map(str, arguments)], {"HOME": str(cwd), **(env or {})}
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, check=True).stdout


@contextmanager
def running(command, address, cwd, **options):
    """A server, once it listens at a loopback port or a socket's path."""
    with open(Path(cwd, "log"), "ab") as log:
        options = {"stdout": log, "stderr": log, "env": {"HOME": str(cwd)}, **options}
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, **options)
    try:
        while not accepts(address):
            assert process.poll() is None, Path(cwd, "log").read_text()
            time.sleep(0.02)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def ssh_agent(*key_files):
    """Yields the path of its socket, which must be short."""
    with tempfile.TemporaryDirectory() as home:
        path = os.path.join(home, "agent")
        with running([program("ssh-agent"), "-D", "-a", path], path, home):
            for key_file in key_files:
                run("ssh-add", key_file, cwd=home, env={"SSH_AUTH_SOCK": path})
            yield path


def ssh_key(folder, name="id", *, kind="ed25519", passphrase=""):
    run("ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-C", "a key", "-f", name, cwd=folder)
    return folder / name


class Witness:
    """`counterfoil witness`. `line` is its line in a policy, and `policy` a file that needs it."""

    def __init__(self, folder, name, key, *options):
        self.folder, self.name = folder, name
        self._options = (f"--key={key}", *options)
        self._port = 0

    def __enter__(self):
        command = [installed("counterfoil"), "witness", self.folder]
        command += ["--name", self.name, "--listen", f"127.0.0.1:{self._port}", *self._options]
        self._process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.line = self._process.stdout.readline()
        self.url = self.line.split()[-1]
        self._port = int(self.url.rpartition(":")[2])
        self.policy = self.folder / "policy"
        self.policy.write_text(self.line + self._process.stdout.readline())
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()


@contextmanager
def serving(answer):
    """Yields the URL of a server that answers a POST's body with `answer`'s status and body."""

    class Handler(QuietHandler):
        def do_POST(self):
            status, body = answer(self.read_body())
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HttpServer(Handler) as server:
        yield server.url


_AUTHORITY = """
[tsa]
default_tsa = stamps
[stamps]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256, sha512
ess_cert_id_alg = sha256
"""


class Authority:
    """`openssl ts` under a root of its own. `answer` is for `serving`."""

    def __init__(self, folder, *options):
        self._folder, self._options = folder, options
        self.root = folder / "root.pem"
        new = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        # The shorter certificate, so that a chain that ends in it is not in DER's order.
        self.openssl(*new, "-subj", "/CN=R", "-keyout", "root.key", "-out", "root.pem")
        self.openssl(
            *new,
            *["-subj", "/CN=Stamps", "-keyout", "tsa.key", "-out", "tsa.pem"],
            *["-CA", "root.pem", "-CAkey", "root.key", "-addext", "basicConstraints=CA:FALSE"],
            *["-addext", "extendedKeyUsage=critical,timeStamping"],
        )
        (folder / "config").write_text(_AUTHORITY)
        (folder / "serial").write_text("01")

    def openssl(self, *arguments):
        return run("openssl", *arguments, cwd=self._folder)

    def answer(self, request):
        with tempfile.NamedTemporaryFile() as query:
            Path(query.name).write_bytes(request)
            asked = ["-config", "config", "-queryfile", query.name, *self._options]
            return 200, self.openssl("ts", "-reply", *asked)
