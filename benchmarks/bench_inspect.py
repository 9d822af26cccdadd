"""The Inspect hook, `audit` and `backfill`, on real evals with a mock model."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from inspect_ai.log import read_eval_log, write_eval_log

from corrlog_inspect import audit, backfill
from counterfoil_core import SigningKey
from harness import Row, command, published, side_by_side

SEED = "5a" * 32
KEY = SigningKey.parse(SEED)

# Runs an eval in which every second sample fails. It prints the seconds that the eval took, then
# replays the failed samples through the installed hook, to time the hook apart from Inspect.
EVAL = """
import json, sys, time
import anyio
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.hooks import RunEnd, RunStart, SampleEnd, TaskStart
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

def reply(*_):
    output = ModelOutput.from_content("mockllm", "Let me think. " * 40 + "0")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output

samples = [Sample(f"Is {n} odd? " * 30, target=str(n % 2)) for n in range(int(sys.argv[1]))]
model = get_model("mockllm/model", custom_outputs=reply)
start = time.perf_counter()
(log,) = eval(Task(samples, scorer=match()), model, display="none", ctl_server=False)
times = {"eval": time.perf_counter() - start}
assert log.status == "success"

async def replay(hook, failed):
    ids = {"eval_set_id": None, "run_id": log.eval.run_id}
    task = {**ids, "eval_id": log.eval.eval_id}
    await hook.on_run_start(RunStart(**ids, task_names=["task"]))
    await hook.on_task_start(TaskStart(**task, spec=log.eval, plan=log.plan))
    start, cpu = time.perf_counter(), time.thread_time()
    for sample in failed:
        await hook.on_sample_end(SampleEnd(**task, sample_id=sample.uuid, sample=sample))
    times["loop"] = (time.thread_time() - cpu) / len(failed)
    times["receipt"] = (time.perf_counter() - start) / len(failed)
    await hook.on_run_end(RunEnd(**ids, exception=None, logs=[log]))

from corrlog_inspect import CorrlogReceiptHook
if CorrlogReceiptHook().enabled():
    failed = [sample for sample in log.samples if sample.scores["match"].value == "I"]
    anyio.run(replay, CorrlogReceiptHook(), failed)
print(json.dumps(times))
"""

IMPORT = """
import time
from importlib.metadata import entry_points
import inspect_ai.hooks
(entry_point,) = entry_points(group="inspect_ai", name="corrlog_inspect")
start = time.perf_counter()
entry_point.load()
print(time.perf_counter() - start)
"""


def script(python: Path | str, text: str, *arguments: object, folder: Path, **settings: str) -> str:
    """The last line that a script prints, run with only these of the hook's settings."""
    folder.mkdir(exist_ok=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith("CORRLOG_")}
    line = [str(python), "-c", text, *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, env=env | settings, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-2000:])
    return done.stdout.splitlines()[-1]


def hook_rows(work: Path) -> Iterator[Row]:
    theirs = published(
        "corrlog-inspect", "corrlog-inspect==0.1.2", "corrlog-core==0.2.2", "inspect-ai==0.3.299"
    )
    on = {"CORRLOG_SIGNING_KEY": SEED, "CORRLOG_RECEIPTS_PATH": "receipts.jsonl"}
    setups = {"ours": (sys.executable, on), "theirs": (theirs, on), "none": (sys.executable, {})}
    times = {}
    for name, (python, settings) in setups.items():
        times[name] = json.loads(script(python, EVAL, 1000, folder=work / name, **settings))
        if settings and len((work / name / "receipts.jsonl").read_bytes().splitlines()) != 1000:
            raise RuntimeError(f"the hook ({name}) did not sign every failure")
    ours, against = times["ours"], "corrlog-inspect 0.1.2, which does not sync"
    yield Row("Eval of 1,000 samples, 500 failed", ours["eval"], times["none"]["eval"], "no hook")
    yield Row("Eval of 1,000 samples, 500 failed", ours["eval"], times["theirs"]["eval"], against)
    yield Row("Hook: one receipt", ours["receipt"], times["theirs"]["receipt"], against)
    yield Row("Hook: event loop held a receipt", ours["loop"], times["theirs"]["loop"], against)
    imports = [
        statistics.median(float(script(python, IMPORT, folder=work)) for _ in range(3))
        for python in (sys.executable, theirs)
    ]
    yield Row("Import of the dormant hook", *imports, "corrlog-inspect 0.1.2")


def write_log(source: Path, size: int, target: Path) -> None:
    """A real log's samples, repeated under new IDs until there are `size`."""
    log = read_eval_log(source)
    log.samples = [
        log.samples[n % len(log.samples)].model_copy(update={"id": n + 1, "uuid": f"sample-{n}"})
        for n in range(size)
    ]
    log.eval.dataset.sample_ids = [sample.id for sample in log.samples]
    log.results.total_samples = log.results.completed_samples = size
    log.reductions = None
    write_eval_log(log, target)


def audit_rows(log: Path, name: str, rounds: int, commands: bool) -> Iterator[Row]:
    ledger, key_file = f"{log}.jsonl", f"{log}.key"
    fresh = (f"{log}.{number}.jsonl" for number in count())
    backfill(log, ledger, KEY)
    KEY.save(key_file)

    def audit_in_python() -> None:
        if not audit(log, ledger, KEY.public_key).ok:
            raise RuntimeError("the audit failed")

    read, audited, filled = side_by_side(
        lambda: read_eval_log(log),
        audit_in_python,
        lambda: backfill(log, next(fresh), KEY),
        rounds=rounds,
    )
    yield Row(f"audit(), {name}", audited, read, "Inspect's read_eval_log")
    yield Row(f"backfill(), {name}", filled, read, "Inspect's read_eval_log")
    if not commands:
        return
    reader = "import sys, inspect_ai.log; inspect_ai.log.read_eval_log(sys.argv[1]); print()"
    read, audited, filled = side_by_side(
        lambda: script(sys.executable, reader, log, folder=log.parent),
        command("corrlog-inspect", "audit", log, "--receipts", ledger, f"--key={KEY.public_key}"),
        lambda: command(
            "corrlog-inspect", "backfill", log, "--receipts", next(fresh), "--key-file", key_file
        )(),
        rounds=1,
    )
    yield Row(f"corrlog-inspect audit, {name}", audited, read, "a script that only reads the log")
    yield Row(f"corrlog-inspect backfill, {name}", filled, read, "a script that only reads the log")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        yield from hook_rows(work)
        (source,) = (work / "none" / "logs").glob("*.eval")
        for size, suffix, rounds in ((20, "eval", 5), (2000, "eval", 2), (2000, "json", 1)):
            log = work / f"{size}.{suffix}"
            write_log(source, size, log)
            yield from audit_rows(log, f"{size:,} samples, .{suffix}", rounds, suffix == "eval")
        yield Row("corrlog-inspect --help", *side_by_side(command("corrlog-inspect", "--help")))
