"""Real Inspect tasks on a mock model, and ways to run and tamper with them.

The `inspect` command loads this file too, so it imports no other part of the tests.
"""

import json
import zipfile
from pathlib import Path

import inspect_ai
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.log import edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, ScoreEdit, match, scorer
from inspect_ai.solver import solver

from corrlog_inspect import audit
from counterfoil_core import Entry, Ledger, SigningKey

SEED = "5a" * 32
KEY = SigningKey.parse(SEED)
PUBLIC = str(KEY.public_key)
LEDGER = "receipts.jsonl"
AUDIT = ("audit", "logs", "--receipts", LEDGER, "--key", PUBLIC)
QUIET = {"display": "none", "ctl_server": False, "log_realtime": False}


def reply(*_):
    output = ModelOutput.from_content("mockllm", "Paris")
    # Without usage, the mock model would download a tokenizer to count it.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


def model(name="model"):
    return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)


@solver
def answer(before=None):
    """Calls its own mock, so that a task also runs where a model is only a name."""

    async def solve(state, generate):
        if before:
            await before(state)
        state.output = await model().generate(state.messages)
        state.messages.append(state.output.message)
        return state

    return solve


def samples():
    return [
        Sample("The capital of France?", target="Paris", id="france"),
        Sample("The capital of Peru?", target="Lima", id="peru"),
        Sample("The capital of Japan?", target="Tokyo", id="japan"),
    ]


def quiz(before=None, **options):
    """France passes; Peru and Japan fail."""
    defaults = {"dataset": samples(), "solver": answer(before), "scorer": match(), "name": "quiz"}
    return Task(**{**defaults, **options})


@scorer(metrics=[])
def given():
    """The score that the sample's metadata holds."""

    async def score(state, target):
        return Score(**state.metadata["score"])

    return score


def scored(*values, **options):
    """A task whose samples 1, 2... get these values from the scorer `given`."""
    dataset = [Sample("Why?", metadata={"score": {"value": value}}) for value in values]
    return quiz(dataset=dataset, scorer=given(), **options)


def raising_once(sample_id):
    """For `answer`. The file `failed-once` tells that it has raised."""

    async def raise_once(state):
        if state.sample_id == sample_id and not Path("failed-once").exists():
            Path("failed-once").touch()
            raise RuntimeError("the first try fails")

    return raise_once


@task
def flaky():
    """A quiz whose last sample raises the first time that it runs."""
    return quiz(raising_once("japan"), name=None)


def run(tasks=None, **options):
    return inspect_ai.eval(tasks or quiz(), **{"model": model(), **QUIET, **options})


def run_until_it_errors():
    run(flaky(), model="mockllm/model", max_samples=1)


def run_set(tasks, **options):
    defaults = {"model": "mockllm/model", "log_dir": "logs", "retry_wait": 0.001, "max_samples": 1}
    succeeded, logs = inspect_ai.eval_set(tasks, **{**defaults, **QUIET, **options})
    assert succeeded
    return logs


def records(path=LEDGER):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def receipts(path=LEDGER):
    return [record for record in records(path) if record["kind"] == "correction"]


def failed(path=LEDGER):
    """The dataset ID of each receipt, sorted."""
    return sorted(receipt["metadata"]["dataset_sample_id"] for receipt in receipts(path))


def steps(step, path=LEDGER):
    """The metadata of each record of one step."""
    return [r["metadata"] for r in records(path) if r["metadata"].get("step") == step]


def forget_the_ledger():
    for path in Path().glob(f"{LEDGER}*"):
        path.unlink()


def sign_again(kept):
    """What only the key's holder can do: write a new ledger of these records."""
    forget_the_ledger()
    with Ledger(LEDGER, KEY) as ledger:
        for record in kept:
            common = {"agent": record["agent"]["id"], "metadata": record["metadata"]}
            if record["kind"] == "correction":
                entry = Entry.correction(type="eval.sample", reason=record["reason"], **common)
            elif record["kind"] == "action":
                entry = Entry.action(type=record["action"]["type"], **common)
            else:
                entry = Entry.unknown(subject=record["subject"], **common)
            ledger.append(entry)
        ledger.checkpoint()


def keep_failures_only():
    """Make the ledger what release 0.3.0 would have written."""
    kept = receipts()
    for receipt in kept:
        for name in ("eval_format", "step", "summary"):
            del receipt["metadata"][name]
    sign_again(kept)


def faults(logs="logs", **options):
    return audit(logs, LEDGER, PUBLIC, **options).faults


def assert_confirmed(logs="logs", **options):
    result = audit(logs, LEDGER, PUBLIC, **options)
    assert not result.faults + result.uncompared, list(map(str, result.faults + result.uncompared))
    assert result.ok
    assert result.evals
    assert all(report.confirmed for report in result.evals)
    return result


def rescore(scorer, action, location=None):
    """Score a log again into a copy beside it, and give the copy's name."""
    location = location or log_files()[0]
    log = inspect_ai.score(read_eval_log(location), scorer, action=action, display="none")
    write_eval_log(log, copy := location.replace(".eval", "-scored.eval"))
    return copy


def log_files(folder="logs"):
    return sorted(map(str, Path(folder).glob("2*")))


def edit(change, location=None):
    """Rewrite a log, by default the newest, after `change(log, its sample "peru")`."""
    location = location or log_files()[-1]
    log = read_eval_log(location)
    log.samples = list(log.samples)
    change(log, next((sample for sample in log.samples if sample.id == "peru"), None))
    write_eval_log(log, location)


def members_of(log):
    if log.endswith(".json"):
        return {"": json.loads(Path(log).read_bytes())}
    with zipfile.ZipFile(log) as archive:
        return {name: json.loads(archive.read(name)) for name in archive.namelist()}


def write(log, members):
    if log.endswith(".json"):
        Path(log).write_text(json.dumps(members[""]))
        return
    with zipfile.ZipFile(log, "w") as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))


def flip(log, sample):
    sample.scores["match"].value = "C"


def regrade_peru(log, _):
    edit_score(log, "peru", "match", ScoreEdit(value="C"))


def delete(log, sample):
    log.samples.remove(sample)
    log.results.completed_samples -= 1


def causes(findings):
    return sorted(finding.cause for finding in findings)
