"""Processes that start for one job, against a Python that starts and does nothing.

They run as users have them: from wheels in a new environment, with bytecode.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from correctover_ibex._cli.hook import parser
from correctover_ibex._hooks.answering import answer_to
from correctover_ibex._hooks.hosts import HOSTS
from harness import ROOT, Row

ROUNDS, EARLIER_CALLS = 15, 500
HOST = "claude-code"
ONE_CHECK = """
from correctover_ibex import CorrectoverIbexVerifier, VerificationRequest
request = VerificationRequest("search_web", {"query": "AI safety"}, "AI safety is a field...")
assert CorrectoverIbexVerifier().verify(request).passed
"""


def events(number: int) -> dict[str, dict[str, object]]:
    command = {"command": f"cd src && pytest -q tests/part{number} | tail -n 30"}
    call = {"tool_name": "Bash", "tool_input": command, "tool_use_id": f"call_{number}"}
    lines = (f"tests/part{number}/test_{n}.py::test_case PASSED [{n:3}%]\n" for n in range(25))
    response = {"stdout": "".join(lines), "stderr": ""}
    return {
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the failing tests."},
        "before": {"hook_event_name": "PreToolUse", **call},
        "after": {"hook_event_name": "PostToolUse", **call, "tool_response": response},
        "batch": {"hook_event_name": "PostToolBatch", "tool_calls": [call]},
    }


def installed(folder: Path) -> Path:
    uv, packages = ["uv", "--quiet", "--no-config"], ROOT / "packages"
    subprocess.run([*uv, "venv", "--python", sys.executable, folder], check=True)
    install = [*uv, "pip", "install", "--python", folder, "--no-sources", "--compile-bytecode"]
    ours = ["--refresh-package", "counterfoil-core", "--refresh-package", "correctover-ibex"]
    subprocess.run([*install, *ours, packages / "core", packages / "correctover-ibex"], check=True)
    return folder / "bin"


def timed(command: list, home: Path, data: bytes = b"") -> float:
    start = time.perf_counter()
    done = subprocess.run(command, input=data, capture_output=True, env={"HOME": home}, check=True)
    taken = time.perf_counter() - start
    assert not data or done.stdout.strip() == b"{}", done.stdout
    return taken


def sent(event: dict[str, object], session: str, home: Path) -> bytes:
    return json.dumps({"cwd": str(home / "work"), "session_id": session, **event}).encode()


def age(session: str, options: list[str], home: Path) -> None:
    parsed = parser().parse_args([HOST, *options])
    for number in range(1000, 1000 + EARLIER_CALLS):
        for stage in "before", "after":
            event = HOSTS[HOST].event_in(sent(events(number)[stage], session, home))
            assert answer_to(HOSTS[HOST], event, parsed) == {}


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        scripts, own = installed(home / "venv"), home / ".counterfoil"
        python = [scripts / "python", "-E", "-P"]
        timed([scripts / "correctover-ibex", "setup", HOST], home)
        plain = [f"--state={home}/state"]
        signed = [*plain, f"--policy={own}/policy.toml", f"--ledger={own}/receipts.jsonl"]
        signed += [f"--key-file={own}/signing.key"]
        sessions = {"no ledger": plain, "as `setup` writes it": signed}
        for session, options in list(sessions.items()):
            sessions[late := f"{session}, after {EARLIER_CALLS} calls"] = options
            age(late, options, home)
        commands = {
            "bare": [*python, "-c", "pass"],
            "A process that checks one call": [*python, "-c", ONE_CHECK],
            "`correctover-ibex --version`": [scripts / "correctover-ibex", "--version"],
            "`counterfoil --version`": [scripts / "counterfoil", "--version"],
        }
        times: dict[str, list[float]] = {}
        for number in range(ROUNDS + 1):
            for job, command in commands.items():
                times.setdefault(job, []).append(timed(command, home))
            for session, options in sessions.items():
                times["bare"].append(timed(commands["bare"], home))
                hook = [*python, "-m", "correctover_ibex", "hook", HOST, *options]
                for stage, event in events(number).items():
                    taken = timed(hook, home, sent(event, session, home))
                    times.setdefault(f"Hook: {stage}, {session}", []).append(taken)
    bare = statistics.median(times.pop("bare"))
    for job, taken_each in times.items():
        # The first round also makes the state.
        yield Row(job, statistics.median(taken_each[1:]), bare, "a bare Python")
