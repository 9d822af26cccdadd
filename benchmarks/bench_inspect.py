"""The Inspect hook, `audit` and `backfill`, on real evals with a mock model."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from inspect_ai.log import convert_eval_logs, read_eval_log

from corrlog_inspect import audit, backfill
from counterfoil_core import SigningKey
from harness import Row, command, published, side_by_side

SEED = "5a" * 32
KEY = SigningKey.parse(SEED)
ON = {"CORRLOG_SIGNING_KEY": SEED, "CORRLOG_RECEIPTS_PATH": "receipts.jsonl"}

# Runs an eval in which every second sample fails, and times it. Two such evals can differ by as
# much as the hook costs, so it also replays the eval through the hook, into a second ledger.
EVAL = """
import json, os, sys, time
import anyio
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.hooks import RunEnd, RunStart, SampleEnd, TaskEnd, TaskStart
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

def reply(*_):
    output = ModelOutput.from_content("mockllm", "Let me think. " * 40 + "0")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output

samples = [Sample(f"Is {n} odd? " * 30, target=str(n % 2)) for n in range(int(sys.argv[1]))]
model = get_model("mockllm/model", custom_outputs=reply)
start, cpu = time.perf_counter(), time.process_time()
(log,) = eval(Task(samples, scorer=match()), model, display="none", ctl_server=False)
times = {"eval": time.perf_counter() - start, "eval cpu": time.process_time() - cpu}
assert log.status == "success"

async def replay(hook, samples):
    ids = {"eval_set_id": None, "run_id": log.eval.run_id}
    task = {**ids, "eval_id": log.eval.eval_id}
    cpu, loop = time.process_time(), time.thread_time()
    await hook.on_run_start(RunStart(**ids, task_names=["task"]))
    await hook.on_task_start(TaskStart(**task, spec=log.eval, plan=log.plan))
    for sample in samples:
        await hook.on_sample_end(SampleEnd(**task, sample_id=sample.uuid, sample=sample))
    await hook.on_task_end(TaskEnd(**task, log=log))
    await hook.on_run_end(RunEnd(**ids, exception=None, logs=[log]))
    times["hook cpu"] = time.process_time() - cpu
    times["loop"] = (time.thread_time() - loop) / len(samples)

from corrlog_inspect import CorrlogReceiptHook
if CorrlogReceiptHook().enabled():
    os.environ["CORRLOG_RECEIPTS_PATH"] = "replayed.jsonl"
    anyio.run(replay, CorrlogReceiptHook(), list(log.samples))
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

PEAK = """
import sys
from corrlog_inspect import audit
assert audit(*sys.argv[1:]).ok
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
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
    ours = json.loads(script(sys.executable, EVAL, 1000, folder=work / "ours", **ON))
    name = "Eval of 1,000 samples, 500 failed"
    none = json.loads(script(sys.executable, EVAL, 1000, folder=work / "none"))
    yield Row(name, ours["eval"], none["eval"], "no hook")
    without = ours["eval cpu"] - ours["hook cpu"]
    yield Row(f"{name}, CPU", ours["eval cpu"], without, "the same less the hook's own, replayed")
    theirs = published(
        "corrlog-inspect", "corrlog-inspect==0.1.2", "corrlog-core==0.2.2", "inspect-ai==0.3.299"
    )
    other = json.loads(script(theirs, EVAL, 100, folder=work / "theirs", **ON))
    against = "corrlog-inspect 0.1.2, which signs only failures and does not sync"
    yield Row("Hook: CPU a sample", ours["hook cpu"] / 1000, other["hook cpu"] / 100, against)
    yield Row("Hook: event loop held a sample", ours["loop"], other["loop"], against)
    imports = [float(script(python, IMPORT, folder=work)) for python in (sys.executable, theirs)]
    yield Row("Import of the dormant hook", *imports, "corrlog-inspect 0.1.2")


def audit_rows(work: Path, log: Path) -> Iterator[Row]:
    ledger = work / "ours" / "receipts.jsonl"
    convert_eval_logs(str(log), "json", str(work))

    def audited(log: Path) -> None:
        if not audit(log, ledger, KEY.public_key).ok:
            raise RuntimeError("the audit failed")

    for each in (log, work / log.with_suffix(".json").name):
        times = side_by_side(lambda e=each: audited(e), lambda e=each: read_eval_log(e), rounds=2)
        yield Row(f"audit(), 1,000 samples, {each.suffix}", *times, "Inspect's read_eval_log")
    times = side_by_side(
        lambda: backfill(log, work / "filled.jsonl", KEY), lambda: read_eval_log(log), rounds=1
    )
    yield Row("backfill(), 1,000 samples, .eval", *times, "Inspect's read_eval_log")
    reader = "import sys, inspect_ai.log; inspect_ai.log.read_eval_log(sys.argv[1]); print()"
    times = side_by_side(
        command("corrlog-inspect", "audit", log, "--receipts", ledger, f"--key={KEY.public_key}"),
        lambda: script(sys.executable, reader, log, folder=work),
        rounds=1,
    )
    yield Row("corrlog-inspect audit, 1,000 samples", *times, "a script that only reads the log")


def write_repeated(source: Path, times: int, target: Path) -> None:
    """A real log with its samples repeated under new IDs. Inspect's writer would take minutes."""
    with zipfile.ZipFile(source) as read, zipfile.ZipFile(target, "w") as out:
        header, summaries, (reduction,) = (
            json.loads(read.read(f"{name}.json")) for name in ("header", "summaries", "reductions")
        )
        size = len(summaries)

        def again(value: dict, member: str = "id") -> Iterator[dict]:
            for n in range(times):
                uuid = {"uuid": f"{value['uuid']}{n}"} if "uuid" in value else {}
                yield {**value, member: value[member] + n * size, **uuid}

        for summary in summaries:
            for sample in again(json.loads(read.read(f"samples/{summary['id']}_epoch_1.json"))):
                out.writestr(f"samples/{sample['id']}_epoch_1.json", json.dumps(sample))
        reduction["samples"] = [
            r for each in reduction["samples"] for r in again(each, "sample_id")
        ]
        header["eval"]["dataset"].update(
            samples=size * times, sample_ids=[*range(1, size * times + 1)]
        )
        results = header["results"]
        results["total_samples"] = results["completed_samples"] = size * times
        results["scores"][0]["scored_samples"] = size * times
        values = [float(each["value"]) for each in reduction["samples"]]
        error = statistics.stdev(values) / len(values) ** 0.5
        results["scores"][0]["metrics"]["stderr"]["value"] = error
        out.compression = read.getinfo("summaries.json").compress_type
        out.writestr("summaries.json", json.dumps([s for each in summaries for s in again(each)]))
        out.writestr("reductions.json", json.dumps([reduction]))
        out.writestr("header.json", json.dumps(header))


def memory_rows(work: Path, source: Path) -> Iterator[Row]:
    peaks = []
    for times in (20, 2):
        log, ledger = work / f"{times}.eval", work / f"{times}.jsonl"
        write_repeated(source, times, log)
        backfill(log, ledger, KEY)
        peaks.append(int(script(sys.executable, PEAK, log, ledger, KEY.public_key, folder=work)))
    name = "audit(), peak memory at 20,000 samples"
    yield Row(name, peaks[0] / 1024, peaks[1] / 1024, "at 2,000 samples", "MiB")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        yield from hook_rows(work)
        (log,) = (work / "ours" / "logs").glob("*.eval")
        yield from audit_rows(work, log)
        if sys.platform == "linux":
            yield from memory_rows(work, log)
        yield Row("corrlog-inspect --help", *side_by_side(command("corrlog-inspect", "--help")))
