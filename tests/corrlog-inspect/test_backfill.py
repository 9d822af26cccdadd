import os
from pathlib import Path

import pytest
from inspect_ai.log import convert_eval_logs
from inspect_ai.scorer import includes, match

from corrlog_inspect import audit, backfill
from counterfoil_core import EvidenceError, InputError, SigningKey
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
    failed,
    faults,
    flaky,
    flip,
    forget_the_ledger,
    log_files,
    receipts,
    records,
    regrade_peru,
    rescore,
    run,
    run_set,
)

BACKFILL = ("backfill", "logs", "--receipts", LEDGER)


@pytest.fixture
def unsigned(recorded):
    forget_the_ledger()


def test_an_old_log_gets_marked_receipts_and_a_second_run_adds_nothing(unsigned, command):
    KEY.save("operator.key")

    code, said = command(*BACKFILL, "--key-file", "operator.key")
    assert (code, said) == (
        0,
        f"2 receipts written to {Path(LEDGER).absolute()}, and 1 log signed\n",
    )
    assert {record["metadata"]["made_from"] for record in receipts()} == {"log"}
    assert all(record["metadata"]["replayed"] for record in records())
    written = Path(LEDGER).read_bytes()

    assert backfill("logs", LEDGER, KEY).written == 0
    assert Path(LEDGER).read_bytes() == written
    code, said = command(*AUDIT)
    assert code == 0
    assert "2 of 2 receipts match (2 made from the log)" in said
    assert "figures signed afterwards from a log" in said.splitlines()[-1]


@pytest.mark.parametrize("variable", ["CORRLOG_SIGNING_KEY", "COUNTERFOIL_SIGNING_KEY"])
def test_the_key_may_come_from_a_dotenv_file(unsigned, command, variable):
    assert command(*BACKFILL)[0] == 2
    Path(".env").write_text(f"{variable}={SEED}\r\n", encoding="utf-8-sig")

    assert command(*BACKFILL)[0] == 0
    assert failed() == ["japan", "peru"]


def test_a_log_that_was_scored_later_is_signed_beside_its_unscored_original(configured, command):
    run(score=False)
    rescore(match(), "append")
    code, said = command(*AUDIT)
    assert code == 1
    assert "sample peru, epoch 1: the score of match was added" in said

    assert backfill("logs", LEDGER, KEY).written == 2
    assert audit("logs", LEDGER, PUBLIC).ok


def test_an_added_scorer_is_signed_with_its_failures_and_the_original_still_passes(recorded):
    (original,) = log_files()
    copy = rescore(includes(), "append")
    assert "figure_changed" in causes(faults(copy))

    assert backfill(copy, LEDGER, KEY).written == 2

    rules = [receipt["metadata"]["rules"] for receipt in receipts()]
    assert rules == [["match"], ["match"], ["includes"], ["includes"]]
    (report,) = assert_confirmed(copy).evals
    assert (report.replayed, len(report.figures)) == (True, 4)
    assert not assert_confirmed(original).evals[0].replayed
    assert assert_confirmed().matched == 4


@pytest.mark.parametrize(
    "change",
    [
        flip,
        lambda log, sample: setattr(sample, "target", "Cusco"),
        lambda log, sample: sample.events.pop(3),
        lambda log, _: setattr(log.eval.scorers[0], "options", {"ignore_case": False}),
        lambda log, _: setattr(log.results.scores[0].metrics["accuracy"], "value", 1),
        lambda log, _: setattr(log.results.scores[1].metrics["accuracy"], "value", 1),
        lambda log, _: setattr(log.results, "total_samples", 2),
    ],
)
def test_an_added_scorer_carries_no_other_change_with_it(recorded, change):
    edit(change, copy := rescore(includes(), "append"))

    with pytest.raises(EvidenceError, match="the logs were changed"):
        backfill(copy, LEDGER, KEY)


@pytest.mark.parametrize("name", ["accuracy", "accuracy "])
def test_a_figure_that_does_not_follow_from_the_scores_is_not_signed(unsigned, name):
    def change(log, _):
        metrics = log.results.scores[0].metrics
        metrics[name] = metrics.pop("accuracy").model_copy(update={"value": 0.813})
        log.eval.packages["inspect_ai"] = "0.3.1"

    edit(change)

    with pytest.raises(EvidenceError, match=r"the log states match/accuracy +0\.813"):
        backfill("logs", LEDGER, KEY)


def test_a_sample_that_a_retry_reused_is_signed_once():
    run_set(flaky(), retry_cleanup=False)

    assert backfill("logs", LEDGER, KEY).written == 2
    assert audit("logs", LEDGER, PUBLIC).ok


def test_a_log_from_before_samples_had_uuids_is_signed_and_guarded(unsigned):
    def forget_ids(log, _):
        for sample in log.samples:
            sample.uuid = None
            for message in sample.messages:
                message.id = None

    edit(forget_ids)

    assert [backfill("logs", LEDGER, KEY).written for _ in range(2)] == [2, 0]
    assert audit("logs", LEDGER, PUBLIC).ok
    edit(flip)
    assert causes(audit("logs", LEDGER, PUBLIC).faults) == ["score_changed"]


@pytest.mark.parametrize(
    "change",
    [
        flip,
        delete,
        lambda log, sample: setattr(sample, "target", "Cusco"),
        lambda log, sample: setattr(sample, "uuid", "fresh"),
    ],
)
def test_an_edited_log_is_refused_and_still_fails_its_audit(recorded, command, change):
    edit(change)
    before = Path(LEDGER).read_bytes()
    os.environ["CORRLOG_SIGNING_KEY"] = SEED

    code, said = command(*BACKFILL)

    assert code == 1
    assert "nothing was signed, because the logs were changed" in said
    assert Path(LEDGER).read_bytes() == before
    assert command(*AUDIT)[0] == 1


def test_a_failure_edited_away_before_any_receipt_is_refused(unsigned):
    edit(regrade_peru)

    with pytest.raises(EvidenceError, match="history shows that the score of match was edited"):
        backfill("logs", LEDGER, KEY)


def test_copies_that_disagree_are_refused(unsigned):
    convert_eval_logs("logs", "json", "copies")
    edit(flip, log_files("copies")[0])

    with pytest.raises(EvidenceError, match="the logs were changed"):
        backfill(["logs", "copies"], LEDGER, KEY)
    assert records() == []


@pytest.mark.parametrize("lost", ["last record", "last record and checkpoint", "ledger"])
def test_a_ledger_that_lost_records_is_not_filled_and_sealed_again(recorded, lost):
    Path(LEDGER).write_bytes(Path(LEDGER).read_bytes().splitlines(keepends=True)[0])
    if "checkpoint" in lost:
        Path(f"{LEDGER}.checkpoint").unlink()
    if lost == "ledger":
        Path(LEDGER).unlink()

    with pytest.raises(EvidenceError):
        backfill("logs", LEDGER, KEY)
    assert not (Path(LEDGER).exists() and audit("logs", LEDGER, PUBLIC).ok)


def test_a_new_key_must_name_the_earlier_one(recorded):
    run()
    rotated = SigningKey.generate()

    with pytest.raises(EvidenceError, match="does not verify"):
        backfill("logs", LEDGER, rotated)
    assert backfill("logs", LEDGER, rotated, keys=[PUBLIC]).written == 2
    assert backfill("logs", LEDGER, rotated, keys=KEY.public_key).written == 0
    assert audit("logs", LEDGER, [PUBLIC, rotated.public_key]).ok


def test_logs_without_scores_are_not_reported_as_done():
    run(score=False)

    with pytest.raises(InputError, match="nothing to sign"):
        backfill("logs", LEDGER, KEY)
