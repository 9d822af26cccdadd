"""`correctover-ibex`: `verify()` beside the published package, its growth, and the command."""

import json
import os
import subprocess
import sys
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from accuracy_tool_calls import CALLS
from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    VerificationRequest,
    build_transition_record,
    evaluate_transition_record,
    export_proof,
    recompute_proof,
)
from counterfoil_core import Ledger, SigningKey
from harness import Row, command, published, side_by_side

PUBLISHED = "correctover-ibex 0.1.1"
WORKER = Path(__file__).with_name("ibex_worker.py")
QUICK_START = {
    "tool_name": "search_web",
    "tool_input": {"query": "AI safety standards"},
    "tool_output": "AI safety is a field of computer science...",
    "task_description": "Search for AI safety info",
}
# The published package cannot be told that nothing was measured.
UNMEASURED = {"latency_ms": 0, "token_usage": {}}
MEASURED = {"latency_ms": 812.5, "token_usage": {"prompt": 90, "completion": 30, "total": 120}}


def timed(worker: subprocess.Popen, calls: list[dict]) -> list[float]:
    print(json.dumps(calls), file=worker.stdin, flush=True)
    return json.loads(worker.stdout.readline())


def compared(name: str, workers: list, calls: list[dict], batch: int) -> Row:
    """The median time of a call. The two take turns at batches, and so share any drift."""
    ours, theirs = [], []
    for start in range(0, len(calls), batch):
        part = calls[start : start + batch]
        ours += timed(workers[0], part)
        theirs += timed(workers[1], [UNMEASURED | call for call in part])
    return Row(name, median(ours), median(theirs), PUBLISHED)


def source_code() -> str:
    files = sorted(Path(os.__file__).parent.glob("*.py"))
    return "".join(file.read_text(encoding="utf-8") for file in files)


def large_calls(rows: list[dict]) -> dict[str, dict]:
    good = [row for row in rows if row["label"] == "ok"]
    pages = "\n".join(row["tool_output"] for row in good if row["tool_name"] == "web_surfer")
    printed = "\n".join(row["tool_output"] for row in good if row["source"] == "mini-swe-agent")
    records = [json.loads(row["tool_output"]) for row in good if row["tool_output"][:5] == '{"res']
    while len(json.dumps(records)) > 100_000:
        records.pop()
    random = Random(1)
    log = (f"05:00:00 INFO {random.randbytes(16).hex()} GET /items/{n} 200\n" for n in range(2000))
    shell = {"tool_name": "bash", "tool_input": {"command": "python report.py"}}
    return {
        "web pages": QUICK_START | {"tool_output": pages[:100_000]},
        "shell output": QUICK_START | shell | {"tool_output": printed[:100_000]},
        "JSON": QUICK_START | {"tool_output": json.dumps(records)},
        "source code": QUICK_START | {"tool_output": source_code()[:100_000]},
        "a log": QUICK_START | shell | {"tool_output": "".join(log)[:100_000]},
        "base64": QUICK_START | {"tool_output": b64encode(random.randbytes(75_000)).decode()},
    }


def against_published(rows: list[dict]) -> Iterator[Row]:
    install = ("--no-deps", "correctover-ibex==0.1.1", "correctover-crewai==0.1.0")
    pythons = [sys.executable, published("correctover-ibex", *install)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        workers = [stack.enter_context(subprocess.Popen([p, WORKER], **pipes)) for p in pythons]
        yield compared("verify, quick start", workers, [QUICK_START] * 5000, 500)
        measured = [QUICK_START | MEASURED] * 5000
        yield compared("verify, quick start with latency and usage", workers, measured, 500)
        if rows:
            yield compared("verify, real calls, each seen for the first time", workers, rows, 400)
            yield compared("verify, real calls, in a warm process", workers, rows * 3, 400)
            for name, call in large_calls(rows).items():
                yield compared(f"verify, 100 KB of {name}", workers, [call] * 100, 20)
            code = source_code()
            pieces = (code[at : at + 100_000] for at in range(100_000, 3_100_000, 100_000))
            calls = [QUICK_START | {"tool_output": piece} for piece in pieces]
            yield compared("verify, 100 KB of source code, each seen once", workers, calls, 5)
    script = "from correctover_ibex import CorrectoverIbexVerifier as V; V()"
    with tempfile.TemporaryDirectory() as cache:  # installed packages have their bytecode
        env = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        starts = [partial(subprocess.run, [p, "-c", script], check=True, env=env) for p in pythons]
        yield Row("start Python and make a verifier", *side_by_side(*starts), PUBLISHED)


def growth() -> Iterator[Row]:
    config = CorrectoverIbexConfig(integrity_rules={"forbidden_patterns": ["(a+)+$"]})
    cases = {
        '"A" repeated': (CorrectoverIbexVerifier(), "A", ""),
        '"a" repeated, under the pattern (a+)+$': (CorrectoverIbexVerifier(config), "a", "!"),
    }
    for name, (verifier, unit, end) in cases.items():
        for megabytes in (1, 10):
            request = VerificationRequest("bash", {}, unit * megabytes * 1_000_000 + end)
            [taken] = side_by_side(lambda v=verifier, r=request: v.verify(r), rounds=5)
            yield Row(f"verify, {megabytes} MB of {name}", taken)


def features(folder: Path) -> Iterator[Row]:
    verifier, request = CorrectoverIbexVerifier(), VerificationRequest(**QUICK_START)
    result = verifier.verify(request)
    proof = export_proof(request, result)
    schema = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}
    shaped = VerificationRequest("get", {"id": 1}, {"id": 1}, expected_output_schema=schema)
    with Ledger(folder / "ledger.jsonl", SigningKey.generate()) as ledger:
        signing = CorrectoverIbexVerifier(ledger=ledger)
        jobs = {
            "freeze an action": lambda: verifier.freeze(request.tool_name, request.tool_input),
            "verify against a JSON Schema": lambda: verifier.verify(shaped),
            "verify with a synced receipt": lambda: signing.verify(request),
            "verify_batch of 100 with receipts": lambda: signing.verify_batch([request] * 100),
            "export a proof": lambda: export_proof(request, result),
            "recompute a proof": lambda: recompute_proof(proof),
            "build and evaluate a 10-step transition": lambda: evaluate_transition_record(
                build_transition_record("flow-1", [result] * 10)
            ),
        }
        yield from map(Row, jobs, side_by_side(*jobs.values(), calls=20))


def commands(folder: Path, rows: list[dict]) -> Iterator[Row]:
    files = {"1 call": ([QUICK_START], 0)}
    if rows:
        files |= {f"{len(rows) * n:,} real calls": (rows * n, 1) for n in (1, 10)}
    for name, (calls, exits) in files.items():
        path = folder / "calls.jsonl"
        path.write_text("".join(json.dumps(call) + "\n" for call in calls), encoding="utf-8")
        job = command("correctover-ibex", "check", path, exits=exits)
        yield Row(f"correctover-ibex check, {name}", *side_by_side(job, rounds=3))


def measure() -> Iterator[Row]:
    lines = CALLS.read_text(encoding="utf-8").split("\n") if CALLS.exists() else []
    rows = [json.loads(line) for line in lines if line]
    yield from against_published(rows)
    yield from growth()
    with tempfile.TemporaryDirectory() as folder:
        yield from features(Path(folder))
        yield from commands(Path(folder), rows)
