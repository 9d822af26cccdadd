import json
import os
import subprocess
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
from corrlog_inspect import audit
from counterfoil_core import superseded_action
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
from places import installed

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


def test_epochs_retries_and_two_models_at_once_through_eval():
    run(flaky(), model=[model("a"), model("b")], epochs=2, retry_on_error=1)

    assert Path("failed-once").exists()
    assert_two_models_and_two_epochs()


def test_epochs_retries_and_two_models_at_once_through_the_inspect_command():
    Path("tasks.py").write_text(Path(eval_kit.__file__).read_text())
    options = "--model mockllm/a,mockllm/b --epochs 2 --retry-on-error=1 --display none"
    done = subprocess.run(
        [installed("inspect"), "eval", "tasks.py@flaky", *options.split()],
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
