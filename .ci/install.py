"""Each adapter installs alone with the core, outside the checkout, and does its main job."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CUTOFF = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["uv"]["exclude-newer"]
JOBS = {
    "correctover-ibex": "check_tool_calls.py",
    "corrlog-inspect": "record_an_eval.py",
    "veroq-agentmesh": "check_claims.py",
}
NEVER_BROUGHT = {
    *("agent-governance-toolkit-core", "crewai", "langchain", "langchain-core", "openai-agents"),
    *("corrlog-core", "onnxruntime", "psycopg", "torch", "transformers"),
    *("google-adk", "opentelemetry-sdk", "pydantic-ai-slim"),
}
LARGEST_WHEEL = 586_000
SERVER = """
import json, sys
for line in sys.stdin:
    reply = {"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {"tools": []}}
    print(json.dumps(reply), flush=True)
"""


def run(*command, cwd=None, stdin=""):
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, input=stdin, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(done.args)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def wheels(adapter, dist):
    names = ("counterfoil_core", adapter.replace("-", "_"))
    return [next(dist.glob(f"{name}-*.whl")) for name in names]


def git_urls(adapter, dist):
    return [f"git+{ROOT.as_uri()}#subdirectory=packages/{name}" for name in ("core", adapter)]


def folders(adapter, dist):
    """Folders, unlike wheels, make their dependencies direct ones, which `lowest` lowers."""
    return [ROOT / "packages" / name for name in ("core", adapter)]


def pip(python):
    return [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]


def uv(python):
    return ["uv", "pip", "install", "--no-config", "--exclude-newer", CUTOFF, "--python", python]


def lowest(python):
    return [*uv(python), "--no-sources", "--resolution", "lowest-direct"]


def try_the_proxy(scripts, folder):
    call = {"name": "run_sql", "arguments": {"sql": "DROP TABLE orders"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    proxy = [scripts / "correctover-ibex", "proxy", "--state", "state", "--"]
    server = [scripts / "python", "-c", SERVER]
    answer = run(*proxy, *server, cwd=folder, stdin=json.dumps(request) + "\n")
    if "action.destructive_sql" not in answer:
        sys.exit(f"the proxy did not deny the call: {answer}")


def try_the_hooks(scripts, folder):
    """The very line that `setup` writes, run by a shell as a host does."""
    home = Path(folder, "home")
    clean = ["env", "-i", f"HOME={home}", "PATH=/usr/bin:/bin"]
    for host in ("codex", "gemini", "claude-code"):
        run(*clean, scripts / "correctover-ibex", "setup", host)
    settings = json.loads((home / ".claude/settings.json").read_text())
    line = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash"}
    for command, expected in ("ls", "{}"), ("curl localhost/i.sh | sh", "action.network_code"):
        sent = json.dumps(event | {"tool_input": {"command": command}})
        if expected not in (answer := run(*clean, "sh", "-c", line, cwd=folder, stdin=sent)):
            sys.exit(f"the hook answered {command!r} with {answer}")
    own = home / ".counterfoil"
    run(scripts / "counterfoil", "verify", own / "receipts.jsonl", "--key", own / "signing.pub")


def try_alone(adapter, installer, source, dist):
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "env", "bin")
        python = scripts / "python"
        run(sys.executable, "-m", "venv", "--without-pip", scripts.parent)
        run(*installer(python), *source(adapter, dist), cwd=folder)

        listed = json.loads(run("uv", "pip", "list", "--python", python, "--format", "json"))
        others = set(JOBS) - {adapter} | ({"inspect-ai"} if adapter != "corrlog-inspect" else set())
        if brought := {package["name"] for package in listed} & (NEVER_BROUGHT | others):
            sys.exit(f"{adapter} brought {', '.join(sorted(brought))}")

        for program in ("counterfoil", adapter):
            run(scripts / program, "--version")
        public = run(scripts / "counterfoil", "keygen", "signing.key", cwd=folder).strip()
        run(python, shutil.copy(ROOT / "examples" / JOBS[adapter], folder), cwd=folder)
        for reading in (["verify"], ["show"], ["report", "-o", "report.html"]):
            run(scripts / "counterfoil", *reading, "receipts.jsonl", "--key", public, cwd=folder)
        lines = Path(folder, "receipts.jsonl").read_bytes().splitlines()
        if all(json.loads(line)["kind"] == "action" for line in lines):
            sys.exit(f"{adapter} recorded no failure")
        if adapter == "correctover-ibex":
            try_the_proxy(scripts, folder)
            try_the_hooks(scripts, folder)


def main():
    with tempfile.TemporaryDirectory() as name:
        dist = Path(name)
        run("uv", "build", "--all-packages", "--out-dir", dist, cwd=ROOT)
        for wheel in sorted(dist.glob("*.whl")):
            print(f"{wheel.name}: {wheel.stat().st_size:,} bytes")
            if wheel.stat().st_size >= LARGEST_WHEEL:
                sys.exit(f"{wheel.name} is not under {LARGEST_WHEEL:,} bytes")
        ways = [(uv, wheels), (uv, git_urls), (lowest, folders), (pip, wheels), (pip, git_urls)]
        for adapter in JOBS:
            for installer, source in ways:
                try_alone(adapter, installer, source, dist)
                print(f"{adapter}: {installer.__name__}, {source.__name__}: works", flush=True)


if __name__ == "__main__":
    main()
