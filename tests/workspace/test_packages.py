"""The four packages agree with each other and keep apart."""

import ast
import subprocess
import sys
from importlib.metadata import version

import pytest

import counterfoil_core
from places import ROOT, installed

PACKAGES = ROOT / "packages"
COMMANDS = {
    "counterfoil": "counterfoil-core",
    "correctover-ibex": "correctover-ibex",
    "corrlog-inspect": "corrlog-inspect",
    "veroq-agentmesh": "veroq-agentmesh",
}
MISTAKES = [
    "counterfoil verify absent.jsonl --key {public}",
    "counterfoil verify . --key {public}",
    "counterfoil verify latin1.txt --key absent.pub",
    "counterfoil keygen absent/signing.key",
    "counterfoil show absent.jsonl",
    "correctover-ibex check absent.jsonl",
    "correctover-ibex check .",
    "correctover-ibex recompute latin1.txt",
    "corrlog-inspect audit absent.eval --receipts absent.jsonl --key {public}",
    "veroq-agentmesh check absent.txt --source absent.txt",
    "veroq-agentmesh check latin1.txt --source latin1.txt",
]


def run(line, cwd=None):
    program, *arguments = line.split()
    command = [installed(program), *arguments]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def modules_of(package):
    return {path.name for path in (package / "src").iterdir()}


def imports_of(package):
    for path in (package / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_tells_its_version(command):
    done = run(f"{command} --version")
    assert (done.returncode, done.stdout.split()) == (
        0,
        [COMMANDS[command], version(COMMANDS[command])],
    )


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_exits_2_with_one_line_on_stderr(line, tmp_path):
    (tmp_path / "latin1.txt").write_bytes("café\n".encode("latin-1"))
    public = counterfoil_core.SigningKey.generate().public_key
    done = run(line.format(public=public), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ") and done.stderr.count("\n") == 1


@pytest.mark.parametrize("package", sorted(PACKAGES.iterdir()), ids=lambda path: path.name)
def test_a_package_imports_no_adapter_and_nothing_private_of_the_core(package):
    others = {name for other in PACKAGES.iterdir() for name in modules_of(other)}
    others -= {"counterfoil_core", *modules_of(package)}
    for name in imports_of(package):
        assert name.partition(".")[0] not in others
        assert not name.startswith("counterfoil_core._") or package.name == "core"


def test_the_libraries_import_no_command_line_or_framework_code():
    code = (
        "import sys, counterfoil_core, correctover_ibex, correctover_crewai, corrlog_inspect,"
        " veroq_agentmesh; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "counterfoil_core" in loaded.split()
    heavy = {"agents", "inspect_ai", "jinja2", "langchain", "psycopg", "rich", "torch", "typer"}
    assert heavy.isdisjoint(loaded.split())


@pytest.mark.parametrize(
    "line",
    [
        "counterfoil {url}",
        "counterfoil verify a.jsonl {url} --key {public}",
        "counterfoil verify a.jsonl --key {public} --checkpoint {url}",
        "correctover-ibex check {url}",
        "veroq-agentmesh check {url}",
    ],
)
def test_a_ledger_url_in_the_wrong_place_is_not_quoted_with_its_password(line, tmp_path):
    public = counterfoil_core.SigningKey.generate().public_key
    (tmp_path / "a.jsonl").write_text("{}\n")
    done = run(line.format(url="postgresql://me:hunter2@127.0.0.1:1/db", public=public), tmp_path)
    assert done.returncode == 2 and "[a URL]" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
