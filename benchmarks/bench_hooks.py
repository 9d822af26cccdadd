"""One hook call, as `setup` writes it, against a Python that starts and does nothing."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from counterfoil_core import SigningKey
from harness import Row

ROUNDS = 25
PYTHON = [sys.executable, "-E", "-P"]
HOOK = [*PYTHON, "-m", "correctover_ibex", "hook", "claude-code"]
OUTPUT = "".join(f"tests/test_part{n}.py::test_case PASSED [{n:3}%]\n" for n in range(25))


def events(number: int) -> dict[str, dict[str, object]]:
    command = {"command": f"cd src && pytest -q tests/test_part{number}.py | tail -n 30"}
    call = {"tool_name": "Bash", "tool_input": command, "tool_use_id": f"call_{number}"}
    response = {"stdout": OUTPUT, "stderr": ""}
    return {
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": "Fix the failing tests."},
        "before": {"hook_event_name": "PreToolUse", **call},
        "after": {"hook_event_name": "PostToolUse", **call, "tool_response": response},
        "batch": {"hook_event_name": "PostToolBatch", "tool_calls": [call]},
    }


def timed(command: list[str], event: dict[str, object], home: str) -> float:
    data = json.dumps({"cwd": home, **event}).encode()
    start = time.perf_counter()
    done = subprocess.run(command, input=data, capture_output=True, env={"HOME": home}, check=True)
    taken = time.perf_counter() - start
    assert done.stdout.strip() in (b"", b"{}"), done.stdout
    return taken


def measure() -> Iterator[Row]:
    bare: list[float] = []
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as home:
        SigningKey.generate().save(key := Path(home, "signing.key"))
        signed = ["--ledger", os.path.join(home, "receipts.jsonl"), "--key-file", str(key)]
        for number in range(ROUNDS + 1):
            for ledger, options in (("no ledger", []), ("synced ledger", signed)):
                bare.append(timed([*PYTHON, "-c", "pass"], {}, home))
                for stage, event in events(number).items():
                    taken = timed([*HOOK, *options], event | {"session_id": ledger}, home)
                    times.setdefault(f"Hook: {stage}, {ledger}", []).append(taken)
    for job, taken_each in times.items():
        # The first round also compiles bytecode and makes the state.
        yield Row(job, statistics.median(taken_each[1:]), statistics.median(bare), "a bare Python")
