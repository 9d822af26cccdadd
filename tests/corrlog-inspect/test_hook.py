import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import anyio
import corrlog_core
import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.hooks import Hooks, hooks
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.scorer import includes, match

import eval_kit
from corrlog_inspect import CorrlogReceiptHook, audit, backfill
from counterfoil_core import Ledger, LedgerError, superseded_action, verify_ledger
from eval_kit import (
    LEDGER,
    PUBLIC,
    failed,
    flaky,
    given,
    model,
    quiz,
    receipts,
    records,
    run,
    run_set,
    steps,
)

pytestmark = pytest.mark.usefixtures("configured")


def test_a_failed_sample_gets_one_receipt_with_the_published_metadata(capsys):
    (log,) = run(quiz(scorer=[match(), includes()]))

    assert failed() == ["japan", "peru"]
    sample = next(sample for sample in log.samples if sample.id == "peru")
    (receipt,) = [r for r in receipts() if r["metadata"]["sample_id"] == sample.uuid]
    assert receipt["agent"]["id"] == "mockllm/model"
    assert receipt["principal"] == {"id": "inspect-operator", "type": "organization"}
    assert (receipt["action"]["type"], receipt["trigger"]) == ("eval.sample", "check_failed")
    assert receipt["fix"]["type"] == "other"
    expected = {
        "source": "inspect_ai",
        "severity": "incorrect",
        "failing_scorers": {"match": "I", "includes": "I"},
        "rules": ["includes", "match"],
        "eval_id": log.eval.eval_id,
        "run_id": log.eval.run_id,
        "task_id": log.eval.task_id,
        "task": "quiz",
        "epoch": 1,
        "subject_ref": f"inspect:{log.eval.eval_id}/{sample.uuid}",
        "made_from": "run",
    }
    assert receipt["metadata"].items() >= expected.items()
    line = f"corrlog-inspect: 2 receipts written to {Path(LEDGER).absolute()}, 0 missing\n"
    assert capsys.readouterr().err == line


def test_the_published_core_accepts_each_receipt_and_its_chain(recorded):
    key = corrlog_core.load_public_key(PUBLIC)
    signed = corrlog_core.JsonlSink(LEDGER).all()

    assert len(signed) == len(records())
    assert all(corrlog_core.verify_trusted(record, key) for record in signed)
    for receipt in receipts():
        assert corrlog_core.verify_chain([superseded_action(receipt), receipt], key)


def test_each_task_is_sealed_before_the_next_one_runs():
    covered = []

    async def look(state):
        kinds = [record["metadata"]["step"] for record in records()]
        covered.append(verify_ledger(LEDGER, PUBLIC).covered > kinds.index("end"))

    run([quiz(), quiz(look, name="second")], max_tasks=1)

    assert covered == [True] * 3


def test_epochs_retries_and_two_models_at_once_through_eval():
    run(flaky(), model=[model("a"), model("b")], epochs=2, retry_on_error=1)

    assert Path("failed-once").exists()
    assert_two_models_and_two_epochs()


def test_epochs_retries_and_two_models_at_once_through_the_inspect_command():
    Path("tasks.py").write_text(Path(eval_kit.__file__).read_text())
    options = "--model mockllm/a,mockllm/b --epochs 2 --retry-on-error=1 --display none"
    done = subprocess.run(
        [Path(sys.executable).with_name("inspect"), "eval", "tasks.py@flaky", *options.split()],
        env={**os.environ, "INSPECT_REQUIRED_HOOKS": "corrlog_inspect/corrlog_receipt"},
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "8 receipts written" in done.stderr
    assert Path("failed-once").exists()
    assert_two_models_and_two_epochs()


def assert_two_models_and_two_epochs():
    seen = [
        (r["agent"]["id"], r["metadata"]["dataset_sample_id"], r["metadata"]["epoch"])
        for r in receipts()
    ]
    assert sorted(seen) == [
        (f"mockllm/{name}", sample, epoch)
        for name in "ab"
        for sample in ("japan", "peru")
        for epoch in (1, 2)
    ]
    result = audit("logs", LEDGER, PUBLIC)
    assert (result.ok, result.matched, result.logs) == (True, 8, 2)


def test_the_hook_runs_under_trio():
    async def evaluate():
        await inspect_ai.eval_async(quiz(), model=model(), ctl_server=False)

    os.environ["INSPECT_DISPLAY"] = "none"
    anyio.run(evaluate, backend="trio")

    assert failed() == ["japan", "peru"]


def test_a_sample_that_is_logged_but_cancelled_before_the_hook_hears_of_it_is_signed():
    stalled = anyio.Event()

    @hooks(name="stall", description="Holds a sample between the log and on_sample_end.")
    class Stall(Hooks):
        def enabled(self):
            return "STALL" in os.environ

        async def on_sample_attempt_end(self, data):
            if data.summary.id == "peru":
                stalled.set()
                await anyio.sleep_forever()

    async def bring_down_the_task(state):
        if state.sample_id == "japan" and "STALL" in os.environ:
            await stalled.wait()
            del os.environ["STALL"]
            raise RuntimeError("this cancels the other samples")

    os.environ["STALL"] = "yes"
    run_set(quiz(bring_down_the_task), max_samples=3)

    origins = {r["metadata"]["dataset_sample_id"]: r["metadata"]["made_from"] for r in receipts()}
    assert origins == {"peru": "log", "japan": "run"}
    assert audit("logs", LEDGER, PUBLIC).ok


def test_a_receipt_holds_no_text_of_the_sample_or_its_score():
    text = "the-eagle-lands-at-dawn"
    score = {"value": {"score": "I", "said": text, text: 1}, "answer": text, "explanation": text}
    metadata = {"score": {**score, "metadata": {"prompt": text}}}
    os.environ["CORRLOG_FAILURES"] = "given[score]=I"
    sample = Sample(text, target=text, choices=[text], metadata=metadata, id=text * 20)

    run(quiz(dataset=[sample], scorer=given(), metadata={"about": text}), system_message=text)

    (receipt,) = receipts()
    assert receipt["metadata"]["failing_scorers"] == {"given": {"score": "I"}}
    assert "eagle" not in json.dumps(records())
    assert "Paris" not in json.dumps(records())
    assert audit("logs", LEDGER, PUBLIC).ok


def test_equal_answers_have_unequal_digests_so_that_none_can_be_guessed(recorded):
    first, second = (record["metadata"]["digests"] for record in receipts())

    assert first["fields"]["output"] != second["fields"]["output"]
    assert first["scores"]["match"]["answer"] != second["scores"]["match"]["answer"]


def test_a_slow_ledger_does_not_hold_up_the_event_loop(monkeypatch):
    writing, other_sample_ran = threading.Event(), threading.Event()
    append_many = Ledger.append_many

    def wait_for_the_loop(ledger, entries):
        if any(entry.members["kind"] == "correction" for entry in entries):
            writing.set()
            assert other_sample_ran.wait(10)
        return append_many(ledger, entries)

    async def run_during_the_write(state):
        while state.sample_id == "france" and not writing.is_set():
            await anyio.sleep(0.005)
        if state.sample_id == "france":
            other_sample_ran.set()

    monkeypatch.setattr(Ledger, "append_many", wait_for_the_loop)
    run(quiz(run_during_the_write))

    assert failed() == ["japan", "peru"]


def test_receipts_that_a_passing_outage_held_back_are_written_at_the_end(monkeypatch, capsys):
    append_many, outages = Ledger.append_many, [LedgerError("the disk is full")]

    def fail_once(ledger, entries):
        if entries and outages:
            raise outages.pop()
        return append_many(ledger, entries)

    monkeypatch.setattr(Ledger, "append_many", fail_once)
    run(max_samples=1)

    assert failed() == ["japan", "peru"]
    assert verify_ledger(LEDGER, PUBLIC).covered == len(records())
    assert "0 missing" in capsys.readouterr().err


def test_a_ledger_that_cannot_be_written_never_breaks_the_eval(capsys):
    Path(LEDGER).mkdir()
    os.environ["CORRLOG_FAILURES"] = "f1<0.5"

    (log,) = run()

    assert log.status == "success"
    last = capsys.readouterr().err.splitlines()[-1]
    assert "0 receipts written" in last
    assert "2 missing" in last
    assert last.endswith("backfill LOG... --receipts FILE --failure 'f1<0.5'")


def test_a_cut_ledger_is_reported_and_not_sealed_again(recorded, capsys):
    Path(LEDGER).write_bytes(Path(LEDGER).read_bytes().splitlines(keepends=True)[0])

    run()

    assert "no checkpoint (will not seal" in capsys.readouterr().err
    assert not verify_ledger(LEDGER, PUBLIC).ok


def test_an_unscored_or_errored_sample_gets_no_receipt():
    async def crash(state):
        state.output = ModelOutput()
        raise RuntimeError("no answer")

    run(score=False)
    run(quiz(crash), fail_on_error=False)

    assert receipts() == []
    assert [end["counts"] for end in steps("end")] == [
        {"planned": 3, "scored": 0, "errored": 0, "unscored": 3},
        {"planned": 3, "scored": 0, "errored": 3, "unscored": 0},
    ]


def test_a_task_is_signed_from_its_plan_to_its_figures_even_with_no_failure():
    (log,) = run(limit=1, epochs=2, temperature=0.5, model_roles={"grader": model("judge")})

    (start,), (end,) = steps("start"), steps("end")
    expected = {
        "planned": 2,
        "epochs": 2,
        "dataset_samples": 3,
        "scorers": ["match"],
        "solvers": ["answer"],
        "roles": {"grader": ["mockllm/judge"]},
        "settings": {"temperature": 0.5},
    }
    assert start["plan"].items() >= expected.items()
    assert (end["status"], end["run_id"], receipts()) == ("success", log.eval.run_id, [])
    assert end["figures"][0] == {"name": "match/accuracy", "value": 1, "samples": 1}
    assert audit("logs", LEDGER, PUBLIC).ok


def test_a_sample_that_ends_alone_is_signed_at_once_whatever_its_score():
    signed = []

    async def look(state):
        signed.append([row["id"] for batch in steps("bookkeeping") for row in batch["rows"]])

    run(quiz(look), max_samples=1)

    assert signed == [[], ["france"], ["france", "peru"]]


def test_failures_that_end_together_share_a_write_and_each_waits_for_it():
    unsigned, barrier = [], anyio.Event()

    @hooks(name="after", description="Looks at the ledger when our hook lets a sample go.")
    class After(Hooks):
        def enabled(self):
            return "AFTER" in os.environ

        async def on_sample_end(self, data):
            unsigned.append(Path(LEDGER).read_text().count(f'"{data.sample.uuid}"') < 2)

    async def together(state):
        if state.sample_id == 8:
            barrier.set()
        await barrier.wait()

    os.environ["AFTER"] = "yes"
    run(quiz(together, dataset=[Sample("Where?", target="Lima") for _ in range(8)]), max_samples=8)

    writes = {record["timestamp"] for record in receipts()}
    assert len(writes) < len(receipts()) == 8
    assert unsigned == [False] * 8


def test_a_message_id_that_the_dataset_chose_salts_no_digest():
    run(quiz(dataset=[Sample([ChatMessageUser(id="q1", content="The PIN?")], target="1234")]))

    assert "digests" not in receipts()[0]["metadata"]
    assert audit("logs", LEDGER, PUBLIC).matched == 1


def test_two_runs_of_one_task_share_no_digest_so_that_none_confirms_a_guess():
    def digests(path):
        os.environ["CORRLOG_RECEIPTS_PATH"] = path
        run(quiz(dataset=[Sample("The PIN?", target="1234", id="long " * 60)]))
        found = {
            value for step in ("start", "end") for value in steps(step, path)[0]["header"].values()
        }
        for row in (row for batch in steps("bookkeeping", path) for row in batch["rows"]):
            found |= {row["id"], row["scores"], row["lock"], *row.get("marks", {}).values()}
        return found

    first = digests("first.jsonl")
    assert len(first) > 30
    assert first.isdisjoint(digests("second.jsonl"))


def test_a_log_that_is_swapped_before_the_hook_reads_it_is_not_signed(monkeypatch, capsys):
    on_task_end = CorrlogReceiptHook.on_task_end

    async def swap_first(hook, data):
        log = Path(data.log.location)
        original = log.read_text()
        log.write_text(original.replace("0.3333333333333333", "0.813"))
        await on_task_end(hook, data)
        log.write_text(original)

    monkeypatch.setattr(CorrlogReceiptHook, "on_task_end", swap_first)
    run(log_format="json")

    assert "0 missing, 1 log not signed" in capsys.readouterr().err
    assert steps("end")[0]["figures"][0]["value"] == 1 / 3
    assert not audit("logs", LEDGER, PUBLIC).ok
    assert backfill("logs", LEDGER, eval_kit.KEY).logs == 1
    assert audit("logs", LEDGER, PUBLIC).ok
