"""Ledgers from release 0.3.0, and from the published hook, have receipts and nothing else."""

import corrlog_core
import pytest
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import includes

from corrlog_inspect import amend, audit, backfill
from counterfoil_core import EvidenceError
from eval_kit import (
    AUDIT,
    KEY,
    LEDGER,
    PUBLIC,
    SEED,
    assert_confirmed,
    causes,
    delete,
    edit,
    faults,
    flaky,
    flip,
    forget_the_ledger,
    keep_failures_only,
    receipts,
    regrade_peru,
    rescore,
    run_set,
)


@pytest.fixture
def old(recorded):
    keep_failures_only()


def test_an_untouched_log_passes_and_the_verdict_says_how_little_that_covers(old, command):
    assert command(*AUDIT) == (
        0,
        "OK: 2 of 2 receipts match; 3 scored samples in 1 log; "
        "the receipts of 1 log cover failures only, and no figure\n",
    )


def replace_the_first_message(log, sample):
    sample.messages[0] = ChatMessageUser(content=sample.messages[0].content)
    flip(log, sample)


def disguise_everything(log, _):
    log.eval.eval_id = "fresh"
    for sample in log.samples:
        sample.uuid = f"fresh-{sample.id}"
        flip(log, sample)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (flip, {"score_changed"}),
        (delete, {"sample_removed"}),
        (lambda log, _: log.samples.pop(0), {"sample_removed"}),
        (lambda log, sample: setattr(sample, "target", "Paris"), {"sample_edited"}),
        (lambda log, _: setattr(log.eval, "model", "rival"), {"sample_edited"}),
        (lambda log, sample: setattr(sample, "uuid", "fresh"), {"sample_replaced", "no_receipt"}),
        (replace_the_first_message, {"sample_edited", "score_changed"}),
        (disguise_everything, {"no_record", "sample_removed"}),
    ],
)
def test_an_edit_to_a_failure_fails_and_cannot_be_backfilled(old, change, expected):
    edit(change)

    assert set(causes(faults(partial=True))) == expected
    with pytest.raises(EvidenceError, match="nothing was signed"):
        backfill("logs", LEDGER, KEY)


def test_a_retry_and_an_added_scorer_pass(configured):
    run_set(flaky(), score_on_error=True)
    keep_failures_only()
    rescore(includes(), "append")

    result = audit("logs", LEDGER, PUBLIC)

    assert (result.ok, result.matched, result.samples) == (True, 2, 3)
    assert set(causes(result.notes)) == {"retried", "score_added"}


def test_a_backfill_signs_the_whole_log_which_can_then_be_amended(old):
    assert backfill("logs", LEDGER, KEY).written == 0
    result = assert_confirmed()
    assert (result.matched, result.failures_only, result.evals[0].replayed) == (2, [], True)

    edit(regrade_peru)
    amend("logs", LEDGER, KEY, reason="regraded", by="ana")

    assert_confirmed()


def test_receipts_of_the_published_hook_show_a_flip_but_never_count_as_matching(recorded):
    names = ("source", "failing_scorers", "eval_id", "sample_id", "epoch")
    theirs = [{name: receipt["metadata"][name] for name in names} for receipt in receipts()]
    forget_the_ledger()
    signer = {"private_key": corrlog_core.load_private_key(SEED), "agent_id": "mockllm/model"}
    for metadata in theirs:
        action = corrlog_core.record(action_type="eval.sample", **signer)
        failure = {"reason": "failed", "trigger": "check_failed", "metadata": metadata}
        receipt = corrlog_core.retract(prior_record=action, **failure, **signer)
        corrlog_core.JsonlSink(LEDGER).append(receipt)

    result = audit("logs", LEDGER, PUBLIC)
    assert (result.faults, result.matched) == ([], 0)
    assert causes(result.uncompared) == ["no_checkpoint", "no_digests", "no_digests"]
    edit(flip)
    assert causes(faults()) == ["score_changed"]
