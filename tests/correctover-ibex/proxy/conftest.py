import subprocess

import pytest

from json_lines import values_in
from proxy_peers import COMMAND, NODE, REAL, Proxy, clean_environment


@pytest.fixture
def start(tmp_path):
    """Starts proxies that share an empty home folder."""
    started = []

    def begin(*options, server=None, policy=None, **environment):
        if policy:
            (tmp_path / "policy.toml").write_text(policy)
            options = (*options, "--policy", "policy.toml")
        started.append(Proxy(tmp_path, options, server, environment))
        return started[-1]

    yield begin
    for proxy in started:
        proxy.stop()
        assert "Traceback" not in proxy.log


@pytest.fixture
def command(tmp_path):
    def run(*words, program=COMMAND):
        return subprocess.run(
            [program, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=tmp_path,
            env=clean_environment(tmp_path),
        )

    return run


@pytest.fixture
def ledger(tmp_path):
    from counterfoil_core import SigningKey, verify_ledger

    class Receipts:
        seed = "5e" * 32
        path = tmp_path / "receipts.jsonl"
        options = ("--ledger", path, "--key-file", tmp_path / "signing.key")

        def metadata(self):
            return [record["metadata"] for record in values_in(self.path)]

        def steps(self):
            """Of a ledger that verifies, between the run's start and its end."""
            assert verify_ledger(self.path, [SigningKey.parse(self.seed).public_key]).ok
            return [m["step"] for m in self.metadata() if m["step"] not in ("start", "end")]

    (tmp_path / "signing.key").touch(0o600)
    (tmp_path / "signing.key").write_text(Receipts.seed)
    return Receipts()


@pytest.fixture(scope="session")
def real(require):
    """Commands of the official suite and servers, by name."""
    require(NODE.exists() and (REAL / "git").exists(), "run .ci/mcp to install the MCP servers")
    scripts = REAL / "node_modules" / ".bin"
    return {
        "conformance": [str(NODE), str(scripts / "conformance")],
        "everything": [str(NODE), str(scripts / "mcp-server-everything"), "stdio"],
        "filesystem": [str(NODE), str(scripts / "mcp-server-filesystem")],
        "git": [str(REAL / "git" / "bin" / "mcp-server-git")],
    }
