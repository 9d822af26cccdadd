import os
from pathlib import Path

import inspect_ai
import pytest
from inspect_ai.log import (
    ProvenanceData,
    edit_score,
    invalidate_samples,
    read_eval_log,
    write_eval_log,
)
from inspect_ai.scorer import ScoreEdit, includes, pattern

from corrlog_inspect import amend, audit, backfill
from counterfoil_core import EvidenceError, InputError
from eval_kit import (
    AUDIT,
    KEY,
    LEDGER,
    PUBLIC,
    QUIET,
    SEED,
    assert_confirmed,
    causes,
    delete,
    edit,
    failed,
    faults,
    flaky,
    flip,
    forget_the_ledger,
    log_files,
    records,
    rescore,
    run,
    sign_again,
    steps,
)

ANA = ProvenanceData(author="ana", reason="a second look")


def regrade(sample, value):
    edit(lambda log, _: edit_score(log, sample, "match", ScoreEdit(value=value, provenance=ANA)))


def test_an_audit_shows_an_edited_score_with_the_figure_before_and_after(recorded, command):
    regrade("peru", "C")
    assert "`corrlog-inspect amend`" in command(*AUDIT)[1]
    os.environ["CORRLOG_SIGNING_KEY"] = SEED

    assert command("amend", "logs", "--receipts", LEDGER, "--reason", "the key was wrong")[0] == 0

    code, said = command(*AUDIT)
    assert code == 0
    assert "  amended by ana: the key was wrong\n" in said
    assert "match/accuracy: 0.333333 before, 0.666667 after" in said
    assert "in sample peru, epoch 1: " in said
    assert "scores.match.value" in said
    assert said.endswith("match/accuracy 0.666667; figures signed afterwards from a log; amended\n")
    (record,) = steps("amendment")
    assert (record["by"], record["before"][0]["value"]) == ("ana", 1 / 3)


def test_a_rescore_that_overwrites_passes_beside_its_original(recorded):
    (original,) = log_files()
    copy = rescore(pattern("(Lima)"), "overwrite")

    signed = amend(copy, LEDGER, KEY, reason="a stricter scorer", by="ben")

    assert [figures[0].name for figures in (signed.before, signed.after)] == [
        "match/accuracy",
        "pattern/accuracy",
    ]
    assert_confirmed()
    assert [a.applied for a in assert_confirmed(copy).evals[0].amendments] == [True]
    (report,) = assert_confirmed(original).evals
    assert (report.figures[0].value, report.amendments[0].applied) == (1 / 3, False)


def test_amendments_follow_one_another_and_a_new_failure_gets_its_receipt(recorded):
    for sample, value in (("peru", "C"), ("france", "I")):
        regrade(sample, value)
        amend(log_files()[0], LEDGER, KEY, reason="regraded")

    (report,) = assert_confirmed().evals
    assert [a.after[0].value for a in report.amendments] == [2 / 3, 1 / 3]
    assert [[c.sample for c in a.changes if c.sample] for a in report.amendments] == [
        ["peru"],
        ["france"],
    ]
    assert failed() == ["france", "japan", "peru"]
    regrade("japan", "C")
    assert {fault.sample for fault in faults()} == {"japan", None}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (delete, "it was removed"),
        (flip, "Inspect's code makes match/accuracy 0.666667"),
        (lambda log, _: setattr(log.eval, "model", "rival"), "eval.model changed"),
        (lambda log, sample: setattr(sample, "id", "chile"), "id changed"),
        (
            lambda log, _: setattr(log.results.scores[0].metrics["accuracy"], "value", 0.813),
            "the log states match/accuracy 0.813",
        ),
    ],
)
def test_no_reason_makes_another_eval_of_a_log_or_a_false_figure(recorded, change, cause):
    edit(change)
    before = Path(LEDGER).read_bytes()

    with pytest.raises(EvidenceError, match=cause):
        amend(log_files()[0], LEDGER, KEY, reason="because")
    assert Path(LEDGER).read_bytes() == before


def test_an_amendment_needs_a_change_a_reason_and_a_signed_original(recorded):
    with pytest.raises(InputError, match="nothing to amend"):
        amend("logs", LEDGER, KEY, reason="none")
    regrade("peru", "C")
    with pytest.raises(InputError, match="reason: it is blank"):
        amend("logs", LEDGER, KEY, reason=" ")
    forget_the_ledger()
    with pytest.raises(EvidenceError, match="backfill"):
        amend("logs", LEDGER, KEY, reason="regraded")


@pytest.mark.parametrize("kind", ["redacted", "scored"])
def test_an_amendment_that_calls_itself_harmless_cannot_hide_a_score(recorded, kind):
    regrade("peru", "C")
    amend("logs", LEDGER, KEY, reason="regraded")
    forged = records()
    forged[-1]["metadata"].update(change=kind, changed=[])
    sign_again(forged)

    assert "bad_amendment" in causes(faults())


def test_the_record_of_an_added_scorer_cannot_change_an_earlier_figure(recorded):
    backfill(copy := rescore(includes(), "append"), LEDGER, KEY)
    forged = records()
    (end,) = (record["metadata"] for record in forged if record["metadata"]["step"] == "end")
    end["figures"][0]["value"] = 0.813
    sign_again(forged)

    assert causes(faults(copy)) == ["bad_amendment"]


def test_samples_that_were_invalidated_and_run_again_pass_once_amended_and_stay_listed(configured):
    Path("failed-once").touch()
    (first,) = run(flaky(), model="mockllm/model")
    log = read_eval_log(first.location)
    write_eval_log(invalidate_samples(log, [log.samples[2].uuid], ANA), first.location)
    inspect_ai.eval_retry(first.location, log_dir="retried", **QUIET)
    assert causes(audit("retried", LEDGER, PUBLIC).faults) == ["sample_replaced"]

    amend("retried", LEDGER, KEY, reason="the sandbox was down")

    result = assert_confirmed("retried")
    (change,) = result.evals[0].amendments[0].changes
    assert str(change) == "sample peru, epoch 1: another run took its place"
    assert len(result.other_attempts) == 1
