"""One hook call, as `setup` writes it, against a Python that starts and does nothing."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from counterfoil_core import SigningKey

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


def timed(command: list[str], event: dict[str, object], home: str) -> tuple[float, float]:
    """Wall and CPU seconds."""
    data = json.dumps({"cwd": home, **event}).encode()
    used, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    done = subprocess.run(command, input=data, capture_output=True, env={"HOME": home}, check=True)
    wall = time.perf_counter() - start
    assert done.stdout.strip() in (b"", b"{}"), done.stdout
    return wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used


def main() -> None:
    times: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as home:
        SigningKey.generate().save(key := Path(home, "signing.key"))
        signed = ["--ledger", os.path.join(home, "receipts.jsonl"), "--key-file", str(key)]
        for number in range(ROUNDS + 1):
            for ledger, options in (("no ledger", []), ("synced ledger", signed)):
                bare = timed([*PYTHON, "-c", "pass"], {}, home)
                times.setdefault("bare Python", []).append(bare)
                for stage, event in events(number).items():
                    took = timed([*HOOK, *options], event | {"session_id": ledger}, home)
                    times.setdefault(f"{stage}, {ledger}", []).append(took)
    medians = {
        job: [statistics.median(column) for column in zip(*rows[1:], strict=True)]
        for job, rows in times.items()
    }
    bare_wall, bare_cpu = medians["bare Python"]
    print(f"{'median of ' + str(ROUNDS):24}{'wall':>16}{'CPU':>16}")
    for job, (wall, cpu) in medians.items():
        print(
            f"{job:24}{wall * 1e3:7.1f} ms {wall / bare_wall:4.1f}x"
            f"{cpu * 1e3:7.1f} ms {cpu / bare_cpu:4.1f}x"
        )


if __name__ == "__main__":
    main()
