"""A run scored 62.5%. Its publisher would rather it had scored more, and edits the files."""

import json
import os
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import read_eval_log, recompute_metrics
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import accuracy, match, metric

from corrlog_inspect import amend, audit, backfill
from counterfoil_core import EvidenceError, Ledger
from eval_kit import (
    AUDIT,
    KEY,
    LEDGER,
    PUBLIC,
    QUIET,
    answer,
    assert_confirmed,
    causes,
    edit,
    faults,
    forget_the_ledger,
    log_files,
    quiz,
    raising_once,
    records,
    run,
    sign_again,
)


@task
def capitals(level="hard", passes=5, breaks=None):
    samples = [Sample("Where?", target="Paris" if n < passes else "Lima") for n in range(8)]
    return Task(
        MemoryDataset(samples, name="capitals"),
        solver=answer(raising_once(breaks)),
        scorer=match(),
        config=GenerateConfig(temperature=1.0),
    )


def run_capitals():
    run(capitals(), log_format="json")


def run_until_an_error():
    run(capitals(breaks=8), max_samples=1, model="mockllm/model")


def passed(sample, **update):
    twin = sample.model_copy(update=update, deep=True)
    twin.scores["match"].value = "C"
    return twin


def invent(log, copies):
    log.samples += copies
    recompute_metrics(log)


def drop_failures(log):
    del log.samples[-2:]
    log.eval.dataset.sample_ids = log.eval.dataset.sample_ids[:-2]
    recompute_metrics(log)


def event(log, kind):
    return next(event for event in log.samples[0].events if event.event == kind)


EDITS = {
    "metric": (
        lambda log: setattr(log.results.scores[0].metrics["accuracy"], "value", 0.813),
        "match/accuracy was signed as 0.625, now 0.813",
    ),
    "metric's name": (
        lambda log: setattr(log.results.scores[0].metrics["stderr"], "name", "accuracy"),
        "results.scores[0] changed",
    ),
    "headline": (lambda log: setattr(log.results.headline, "metric", "stderr"), "results.headline"),
    "dataset": (lambda log: setattr(log.eval.dataset, "name", "gpqa"), "eval.dataset.name changed"),
    "argument": (lambda log: log.eval.task_args.update(level="harder"), "eval.task_args changed"),
    "temperature": (lambda log: setattr(log.plan.config, "temperature", 0), "config.temperature"),
    "grader": (lambda log: setattr(log.eval.scorers[0], "name", "exact"), "eval.scorers[0]"),
    "invented": (
        lambda log: invent(log, [passed(log.samples[0], id=9 + n, uuid=f"u{n}") for n in range(8)]),
        "sample 9, epoch 1: it was not in the log that was signed",
    ),
    "repeated": (
        lambda log: invent(log, [log.samples[0]] * 8),
        "sample 1, epoch 1: the log has this sample more than once",
    ),
    "more epochs": (
        lambda log: invent(log, [passed(s, epoch=2, uuid=f"u{s.id}") for s in log.samples]),
        "sample 1, epoch 2: it was not in the log that was signed",
    ),
    "dropped pass": (lambda log: log.samples.pop(0), "sample 1, epoch 1: it was removed"),
    "dropped failures": (drop_failures, "sample 8, epoch 1: it was removed"),
    "all samples": (lambda log: log.samples.clear(), "sample 8, epoch 1: it was removed"),
    "passing score": (
        lambda log: setattr(log.samples[0].scores["match"], "value", 2.5),
        "sample 1, epoch 1: the score of match changed (value)",
    ),
    "model event": (
        lambda log: setattr(event(log, "model"), "model", "rival"),
        "sample 1, epoch 1: events[",
    ),
    "deleted event": (
        lambda log: log.samples[0].events.remove(event(log, "model")),
        "sample 1, epoch 1: events[",
    ),
    "all events": (lambda log: log.samples[0].events.clear(), "sample 1, epoch 1: events[0]"),
    "eval_id": (lambda log: setattr(log.eval, "eval_id", "fresh"), "eval.eval_id changed"),
    "reductions": (lambda log: setattr(log.reductions[0].samples[7], "value", 1), "reductions[0]"),
}


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_fails_even_in_part_and_cannot_be_backfilled(replay, command, name):
    replay(run_capitals)
    change, named = EDITS[name]
    edit(lambda log, _: change(log))

    code, said = command(*AUDIT, "--partial")

    assert code == 1
    assert named in said
    assert "NOT CONFIRMED, as signed" in said
    with pytest.raises(EvidenceError, match="nothing was signed"):
        backfill("logs", LEDGER, KEY)


def pass_all_under_new_ids(log, _):
    log.samples = [passed(sample, uuid=f"u{sample.id}") for sample in log.samples]
    log.eval.eval_id, log.eval.created = "fresh", "2099-01-01T00:00:00+00:00"
    recompute_metrics(log)


def test_the_ledger_of_another_run_vouches_for_nothing(replay, configured, command):
    replay(run_capitals)
    forget_the_ledger()
    run(capitals(passes=8), log_dir="others")

    code, said = command(*AUDIT, "--partial")

    assert code == 1
    assert "nothing in the ledger vouches for this log" in said


def test_an_empty_ledger_vouches_for_nothing(recorded):
    forget_the_ledger()
    Ledger(LEDGER, KEY).checkpoint()

    assert causes(faults(partial=True)) == ["no_record"]


def test_a_retry_that_never_ran_fails_and_cannot_be_backfilled(replay):
    replay(run_capitals)
    edit(pass_all_under_new_ids)

    assert causes(faults(partial=True)) == ["no_record"]
    with pytest.raises(EvidenceError, match="another run took its place"):
        backfill("logs", LEDGER, KEY)


def test_an_invented_run_that_is_backfilled_is_marked_and_the_real_one_shows(replay, command):
    replay(run_capitals)
    edit(pass_all_under_new_ids)
    edit(lambda log, _: setattr(log.eval, "task_id", "fresh"))
    backfill("logs", LEDGER, KEY)

    assert command(*AUDIT)[0] == 1
    *_, other, verdict = command(*AUDIT, "--partial")[1].splitlines()
    assert "success; match/accuracy 0.625; 8 planned" in other
    assert verdict.endswith("figures signed afterwards from a log; 1 other attempt")


def test_the_best_of_three_shows_the_others_even_in_part(configured, command):
    for passes in (2, 7, 4):
        run(capitals(passes=passes), log_dir="logs" if passes == 7 else "hidden")

    result = json.loads(command(*AUDIT, "--partial", "--json")[1])

    assert (result["ok"], result["evals"][0]["figures"][0]["value"]) == (True, 0.875)
    assert [other["figures"][0]["value"] for other in result["other_attempts"]] == [0.25, 0.5]


def test_an_errored_run_never_passes_nor_does_it_with_its_status_changed(replay):
    replay(run_until_an_error)
    assert causes(faults(partial=True)) == ["unfinished"]

    edit(lambda log, _: setattr(log, "status", "success"))

    assert [fault.fields for fault in faults()] == [("status",)]
    with pytest.raises(EvidenceError, match="no amendment can make such a change"):
        amend(log_files()[0], LEDGER, KEY, reason="it nearly finished")


BEFORE_A_RETRY = {
    "score_changed": lambda log: setattr(log.samples[6].scores["match"], "value", "C"),
    "sample_edited": lambda log: setattr(log.samples[0], "target", "Anything"),
    "sample_replaced": lambda log: log.samples.pop(6),
    "sample_added": lambda log: log.samples.append(
        passed(log.samples.pop() and log.samples[0], id=8, uuid="fresh")
    ),
    "settings_changed": lambda log: log.eval.task_args_passed.update(level="harder"),
}


@pytest.mark.parametrize("cause", BEFORE_A_RETRY)
def test_a_signed_retry_does_not_launder_an_edit_to_the_log_it_began_from(
    replay, configured, cause
):
    replay(run_until_an_error)
    (first,) = log_files()
    edit(lambda log, _: BEFORE_A_RETRY[cause](log))
    (retry,) = inspect_ai.eval_retry(first, log_dir="retried", **QUIET)

    assert retry.status == "success"
    assert cause in causes(faults("retried", partial=True))
    with pytest.raises(EvidenceError, match="nothing was signed"):
        backfill("retried", LEDGER, KEY)


def test_a_retry_cannot_name_another_grader_than_judged_the_samples_that_it_kept(configured):
    def name_another(log, _):
        log.eval.model_roles["grader"].model = "mockllm/strict"

    roles = {"grader": "mockllm/lenient"}
    run(capitals(breaks=8), max_samples=1, model="mockllm/model", model_roles=roles)
    edit(name_another)
    inspect_ai.eval_retry(log_files()[0], log_dir="retried", **QUIET)

    assert [fault.fields for fault in faults("retried")] == [("roles",)]


def test_a_retry_without_the_hook_passes_only_once_it_is_marked_as_signed_afterwards(replay):
    replay(run_until_an_error)
    inspect_ai.eval_retry(log_files()[0], **QUIET)
    assert causes(faults(partial=True)) == ["no_record"]

    backfill("logs", LEDGER, KEY)

    assert assert_confirmed().evals[0].replayed


def test_a_signed_retry_does_not_vouch_for_samples_that_ran_without_the_hook(replay, configured):
    replay(run_until_an_error)
    forget_the_ledger()
    inspect_ai.eval_retry(log_files()[0], log_dir="retried", **QUIET)
    assert "no_record" in causes(faults("retried", partial=True))

    backfill("retried", LEDGER, KEY)

    assert assert_confirmed("retried").evals[0].replayed


def test_no_cut_of_a_new_ledger_passes_as_one_of_failures_only(replay):
    replay(run_capitals)
    whole = records()
    only_receipts = [record for record in whole if record["kind"] == "correction"]

    for kept in [*(whole[:length] for length in range(1, len(whole))), only_receipts]:
        sign_again(kept)
        assert causes(faults(partial=True)) == ["no_record"]


def test_a_run_cut_from_the_ledger_cannot_be_backfilled_with_other_settings(replay):
    replay(run_capitals)
    sign_again(records()[:-1])
    edit(lambda log, _: setattr(log.plan.config, "temperature", 0))

    with pytest.raises(EvidenceError, match="temperature is not what it was"):
        backfill("logs", LEDGER, KEY)


def test_a_metric_that_the_auditor_lacks_is_signed_but_said_not_to_be_recomputed(
    configured, command, monkeypatch
):
    @metric(name="generous")
    def generous():
        return lambda scores: 0.813

    run(quiz(metrics=[generous(), accuracy()]))
    assert "match/generous 0.813 over 3 samples, recomputed" in command(*AUDIT)[1]
    monkeypatch.delitem(inspect_ai._util.registry._registry, "metric:generous")

    code, said = command(*AUDIT)

    assert code == 0
    assert "match/accuracy 0.333333 over 3 samples, recomputed" in said
    assert said.endswith("match/generous 0.813 (not recomputed)\n")


def test_an_audit_imports_no_file_that_a_log_names(recorded):
    Path("task.py").write_text("open('imported', 'w')")

    def name_a_file(log, _):
        log.eval.task_file = os.path.abspath("task.py")
        log.eval.scorers[0].metrics[1].name = "unknown"

    edit(name_a_file)
    forget_the_ledger()
    backfill("logs", LEDGER, KEY)

    assert causes(audit("logs", LEDGER, PUBLIC).notes) == ["not_recomputed"]
    assert read_eval_log(log_files()[0]).eval.task_file
    assert not Path("imported").exists()
