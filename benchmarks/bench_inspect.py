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

PAIRS = 20

# Times a whole eval in which every second sample fails. That includes loading the hook. Without a
# key, Inspect is kept from finding the hook at all, since a dormant one costs something too.
EVAL = """
import importlib.metadata as metadata, json, os, sys, time

if "CORRLOG_SIGNING_KEY" not in os.environ:
    found = metadata.entry_points
    metadata.entry_points = lambda **query: metadata.EntryPoints(
        each for each in found(**query) if each.name != "corrlog_inspect"
    ) if query else found()

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

def reply(*_):
    output = ModelOutput.from_content("mockllm", "Let me think. " * 40 + "0")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output

samples = [Sample(f"Is {n} odd? " * 30, target=str(n % 2)) for n in range(1000)]
wall, cpu = time.perf_counter(), time.process_time()
model = get_model("mockllm/model", custom_outputs=reply)
(log,) = eval(Task(samples, scorer=match()), model, display="none", ctl_server=False)
times = {"wall": time.perf_counter() - wall, "CPU": time.process_time() - cpu}
assert log.status == "success"
assert ("corrlog_inspect" in sys.modules) == os.path.exists("receipts.jsonl")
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
    """Whole evals, each in a new process, in pairs that take turns at going first."""
    runs: dict[str, list[dict[str, float]]] = {"hook": [], "none": []}
    for pair in range(PAIRS):
        for side in sorted(runs, reverse=pair % 2 == 1):
            settings = ON if side == "hook" else {}
            printed = script(sys.executable, EVAL, folder=work / f"{side}{pair}", **settings)
            runs[side].append(json.loads(printed))
    for clock in ("wall", "CPU"):
        ours, theirs = ([run[clock] for run in runs[side]] for side in ("hook", "none"))
        added = [with_hook / without - 1 for with_hook, without in zip(ours, theirs, strict=True)]
        mean, error = statistics.mean(added), statistics.stdev(added) / PAIRS**0.5
        against = f"no hook; over {PAIRS} pairs it adds {mean:.1%}, standard error {error:.1%}"
        name = f"Eval of 1,000 samples, 500 failed, {clock} time"
        yield Row(name, statistics.median(ours), statistics.median(theirs), against)
    python = published(
        "corrlog-inspect", "corrlog-inspect==0.1.2", "corrlog-core==0.2.2", "inspect-ai==0.3.299"
    )
    imports = [float(script(each, IMPORT, folder=work)) for each in (sys.executable, python)]
    yield Row("Import of the dormant hook", *imports, "corrlog-inspect 0.1.2")


def audit_rows(work: Path, log: Path) -> Iterator[Row]:
    ledger = work / "hook0" / "receipts.jsonl"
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
        (log,) = (work / "hook0" / "logs").glob("*.eval")
        yield from audit_rows(work, log)
        if sys.platform == "linux":
            yield from memory_rows(work, log)
        yield Row("corrlog-inspect --help", *side_by_side(command("corrlog-inspect", "--help")))
