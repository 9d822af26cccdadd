"""A retry starts from a log on disk, which its publisher may have changed first."""

import os
from pathlib import Path

import pytest
from inspect_ai import Task, eval_retry, task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.scorer import accuracy, grouped, includes, match

from corrlog_inspect import amend, audit, backfill, redact
from counterfoil_core import EvidenceError
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    QUIET,
    answer,
    assert_confirmed,
    causes,
    edit,
    faults,
    flaky,
    log_files,
    members_of,
    raising_once,
    records,
    regrade_peru,
    rescore,
    run,
    run_set,
    run_until_it_errors,
    sign_again,
    write,
)

RETRIED = ("audit", "retried", "--receipts", LEDGER, "--key", PUBLIC)

pytestmark = pytest.mark.usefixtures("configured")


@task
def regions(owner="acme-labs"):
    """The third of seven samples raises once. Its target may change, as a dataset's file can."""

    third = os.environ.get("THIRD_TARGET", "Lima")
    places = [("Paris", "north"), ("Lima", "south"), (third, "south"), *[("Paris", "north")] * 4]
    dataset = [
        Sample(f"Where is {n}?", target=target, metadata={"region": region})
        for n, (target, region) in enumerate(places, 1)
    ]
    metrics = [grouped(accuracy(), "region")]
    return Task(dataset, solver=answer(raising_once(3)), scorer=match(), metrics=metrics)


def run_regions():
    run(regions(), model="mockllm/model", max_samples=1, sample_id=[1, 2, 3, 4, 5, 6])


def retry(log=None):
    (retried,) = eval_retry(log or log_files()[0], log_dir="retried", **QUIET)
    assert retried.status == "success"


def run_and_retry():
    run_regions()
    retry()


def as_if_killed():
    """Leave in the ledger only what was signed while the samples ran."""
    sign_again([r for r in records() if not r["metadata"].get("edition")])


def test_an_amendment_to_the_log_that_a_retry_began_from_is_shown(replay, command):
    replay(run_until_it_errors)
    edit(regrade_peru)
    amend("logs", LEDGER, KEY, reason="regraded", by="ana")
    retry()

    code, said = command(*RETRIED)

    assert code == 0
    assert "amended by ana: regraded" in said
    assert "in sample peru, epoch 1: " in said
    assert "figures signed afterwards from a log; amended" in said.splitlines()[-1]


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ([1, 2, 4, 5, 6, 7], "sample_removed"),
        ([1, 2, 3, 4, 5], "settings_changed"),
        ([1, 2, 3, 4, 5, 7], "settings_changed"),
    ],
    ids=["without the errored", "fewer", "others"],
)
def test_a_retry_cannot_drop_samples_that_were_planned(replay, chosen, cause):
    def choose(log, _):
        log.eval.config.sample_id = chosen
        log.samples = [sample for sample in log.samples if sample.id in chosen]

    replay(run_regions)
    edit(choose)
    retry()

    assert cause in causes(faults("retried", partial=True))


def test_a_retry_that_answers_another_question_says_so_in_its_verdict(replay, command):
    replay(run_regions)
    os.environ["THIRD_TARGET"] = "Paris"
    retry()

    said = command(*RETRIED)[1]

    assert "sample 3, epoch 1: its data is not what it was before the retry" in said
    assert "data changed between its samples' runs" in said.splitlines()[-1]


def test_a_retry_with_another_reducer_says_so_in_its_verdict_even_once_redacted(replay, command):
    replay(run_regions)
    edit(lambda log, _: setattr(log.eval.config, "epochs_reducer", ["max"]))
    retry()
    redact("retried", LEDGER, KEY, texts="acme-labs", output="public.eval")

    for log in ("retried", "public.eval"):
        said = command("audit", log, "--key", PUBLIC)[1]
        assert "eval.config.epochs_reducer is not what it was" in said
        assert "settings changed between its samples' runs" in said.splitlines()[-1]


def test_redacting_the_log_that_a_retry_begins_from_does_not_free_its_settings(replay):
    replay(run_regions)
    redact("logs", LEDGER, KEY, texts="acme-labs", output="public.eval")
    edit(lambda log, _: setattr(log.eval, "model", "mockllm/other"), "public.eval")
    retry("public.eval")

    assert "settings_changed" in causes(faults("retried", partial=True))


@pytest.mark.parametrize(
    "change",
    [
        lambda sample: sample.metadata.update(region="north"),
        lambda sample: setattr(sample, "target", "Paris"),
        lambda sample: setattr(sample.scores["match"], "metadata", {"weight": 0}),
    ],
)
def test_what_a_metric_reads_cannot_be_changed_after_a_kill(replay, change):
    replay(run_regions)
    as_if_killed()
    edit(lambda log, _: change(log.samples[1]))
    retry()

    assert causes(faults("retried", partial=True)) == ["sample_edited"]


def test_a_retry_after_a_kill_passes_and_can_be_redacted(replay):
    replay(run_regions)
    as_if_killed()
    retry()

    redact("retried", LEDGER, KEY, texts="Where is 1", output="public.eval")

    assert causes(assert_confirmed("public.eval").notes) == ["rescued"]


def test_scores_that_were_signed_without_their_salt_vouch_for_no_retry(replay):
    replay(run_regions)
    kept = [record for record in records() if not record["metadata"].get("edition")]
    for row in (row for record in kept for row in record["metadata"].get("rows", ())):
        for name in ("scores", "basis", "lock"):
            row.pop(name, None)
    sign_again(kept)
    edit(lambda log, _: setattr(log.samples[0].scores["match"], "value", 9))
    retry()

    assert causes(faults("retried", partial=True)) == ["no_record"]


def test_a_retry_that_logs_no_sample_does_not_pass_beside_a_good_log(replay):
    def flip_and_keep_nothing(log, peru):
        peru.scores["match"].value, log.eval.config.log_samples = "C", False

    replay(run_until_it_errors)
    edit(flip_and_keep_nothing)
    retry()
    run(log_dir="good")

    assert not audit(["retried", "good"], LEDGER, PUBLIC, partial=True).ok


def test_a_scorer_can_be_added_to_a_retry_and_the_log_that_it_began_from_still_passes(replay):
    replay(run_and_retry)
    copy = rescore(includes(), "append", log_files("retried")[0])

    backfill(copy, LEDGER, KEY)

    assert assert_confirmed(copy).notes == []
    assert_confirmed(["logs", "retried"])


@pytest.mark.parametrize("more", [{"limit": 3}, {"limit": 2, "epochs": 2}], ids=str)
def test_an_eval_set_that_is_run_again_with_more_samples_passes(more):
    Path("failed-once").touch()
    run_set(flaky(), limit=2)
    run_set(flaky(), **more)

    assert set(causes(assert_confirmed().notes)) <= {"settings_changed"}


def test_an_attempt_that_was_killed_shows_how_it_was_going(replay, command):
    replay(run_regions)
    as_if_killed()
    run(regions(), model="mockllm/model", log_dir="retried")

    assert ": started; 1 failure in " in command(*RETRIED, "--partial")[1]


def test_summaries_that_were_edited_before_a_retry_do_not_reach_an_auditor(replay):
    replay(run_regions)
    members = members_of(log_files()[0])
    for name in (name for name in members if "summaries" in name):
        for summary in (summary for summary in members[name] if summary["id"] == 2):
            summary["scores"]["match"]["value"] = "C"
    write(log_files()[0], members)
    retry()

    summaries = members_of(log_files("retried")[0])["summaries.json"]
    shown = {summary["id"]: summary["scores"]["match"]["value"] for summary in summaries}
    assert (shown[2], causes(faults("retried"))) == ("I", [])


def test_no_amendment_accepts_a_sample_that_was_invented_before_a_retry(replay):
    def invent(log, _):
        log.samples[2] = log.samples[0].model_copy(update={"id": 3, "uuid": "fresh"})

    replay(run_regions)
    edit(invent)
    retry()

    with pytest.raises(EvidenceError, match="it was added to the log before the retry"):
        amend("retried", LEDGER, KEY, reason="found it later")


def test_a_killed_attempt_cannot_be_passed_off_as_the_first_try_of_another(replay):
    replay(run_regions)
    as_if_killed()
    (good,) = run(regions(), model="mockllm/model", log_dir="retried")
    killed = read_eval_log(log_files()[0])
    killed.eval.task_id = good.eval.task_id
    write_eval_log(killed, "retried/killed.eval")

    assert "unfinished" in causes(faults("retried"))
