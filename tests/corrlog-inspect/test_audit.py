import json
import os
from pathlib import Path

import corrlog_core
import fsspec
import inspect_ai
import pytest
from inspect_ai.log import convert_eval_logs, merge_eval_log_shards, read_eval_log, write_eval_log
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import includes

from corrlog_inspect import audit, backfill
from counterfoil_core import Entry, Ledger, SigningKey
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    QUIET,
    SEED,
    causes,
    delete,
    edit,
    failed,
    flaky,
    flip,
    log_files,
    model,
    quiz,
    records,
    run,
    run_set,
)

AUDIT = ("audit", "logs", "--receipts", LEDGER, "--key", PUBLIC)
CHECKPOINT = Path(f"{LEDGER}.checkpoint")


def cut_last_record():
    Path(LEDGER).write_bytes(b"".join(Path(LEDGER).read_bytes().splitlines(keepends=True)[:-1]))


def test_an_untouched_log_passes(recorded, command):
    assert command(*AUDIT) == (0, "OK: 2 of 2 receipts match; 3 scored samples in 1 log\n")


def test_cutting_the_last_record_fails_with_the_cause(recorded, command):
    cut_last_record()

    code, said = command(*AUDIT)

    assert code == 1
    assert "checkpoint" in said
    assert "the ledger does not verify" in said


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (flip, "the score of match changed (value): signed as 'I', now 'C'"),
        (lambda log, sample: setattr(sample, "target", "Paris"), "target changed"),
        (delete, "it was removed from the log"),
    ],
)
def test_an_edited_log_fails_with_the_sample_and_the_cause(recorded, command, change, cause):
    edit(change)

    code, said = command(*AUDIT)

    assert code == 1
    assert f"sample peru, epoch 1: {cause}" in said
    assert "1 of 2 receipts match" in said


EDITS = {
    "input": lambda log, sample: setattr(sample, "input", "Easier?"),
    "choices": lambda log, sample: setattr(sample, "choices", ["Lima"]),
    "messages": lambda log, sample: setattr(sample.messages[0], "content", "Easier?"),
    "output": lambda log, sample: setattr(sample.output, "completion", "Lima"),
    "id": lambda log, sample: setattr(sample, "id", "chile"),
    "epoch": lambda log, sample: setattr(sample, "epoch", 2),
    "model": lambda log, sample: setattr(log.eval, "model", "mockllm/rival"),
    "task": lambda log, sample: setattr(log.eval, "task", "other"),
    "scores.match": lambda log, sample: sample.scores.clear(),
    "scores.match.answer": lambda log, sample: setattr(sample.scores["match"], "answer", "Lima"),
}


@pytest.mark.parametrize("field", EDITS)
def test_an_edit_names_its_field_and_no_other(recorded, field):
    edit(EDITS[field])

    assert {fault.fields for fault in audit("logs", LEDGER, PUBLIC).faults} == {(field,)}


def test_replacing_the_first_message_does_not_hide_a_flipped_score(recorded):
    def change(log, sample):
        sample.messages[0] = ChatMessageUser(content=sample.messages[0].content)
        flip(log, sample)

    edit(change)

    assert causes(audit("logs", LEDGER, PUBLIC).faults) == ["sample_edited", "score_changed"]


def test_new_ids_do_not_cut_a_log_loose_from_its_receipts(recorded):
    def disguise_the_sample(log, sample):
        sample.uuid = "fresh"
        log.eval.task_id = log.eval.eval_id = "fresh"
        log.eval.created = "2099-01-01T00:00:00+00:00"
        flip(log, sample)

    def disguise_everything(log, _):
        for sample in log.samples:
            sample.uuid = f"fresh-{sample.id}"
            flip(log, sample)

    edit(disguise_the_sample)
    assert causes(audit("logs", LEDGER, PUBLIC).faults) == ["sample_replaced"]
    edit(disguise_everything)
    result = audit("logs", LEDGER, PUBLIC, partial=True)
    assert (result.ok, causes(result.uncompared)) == (False, ["no_log"])


def test_a_sample_deleted_from_one_of_two_copies_is_caught(recorded):
    convert_eval_logs("logs", "json", "copies")
    assert audit(["logs", "copies"], LEDGER, PUBLIC).ok

    edit(delete, log_files("copies")[0])

    assert causes(audit(["logs", "copies"], LEDGER, PUBLIC).faults) == ["sample_removed"]


def test_a_passing_twin_cannot_stand_in_front_of_a_failed_sample(recorded):
    def add_a_twin(log, sample):
        twin = sample.model_copy(update={"uuid": "fresh"}, deep=True)
        flip(log, twin)
        log.samples.insert(0, twin)

    convert_eval_logs("logs", "json", "copies")
    edit(add_a_twin, log_files("copies")[0])

    assert causes(audit("copies", LEDGER, PUBLIC).faults) == ["sample_replaced"]


def test_a_deleted_sample_that_had_no_receipt_is_caught_by_the_count(recorded):
    edit(lambda log, _: log.samples.pop(0))

    (fault,) = audit("logs", LEDGER, PUBLIC).faults
    assert "the results count 3, and the log holds 2" in str(fault)


@pytest.mark.parametrize(
    "options", [{}, {"retry_immediate": False}, {"retry_cleanup": False}], ids=str
)
def test_a_retried_eval_set_passes_until_a_reused_failure_is_deleted(configured, command, options):
    run_set(flaky(), **options)
    assert len({record["metadata"]["eval_id"] for record in records()}) == 2
    assert failed() == ["japan", "peru"]
    assert command(*AUDIT)[0] == 0

    edit(delete)

    code, said = command(*AUDIT)
    assert code == 1
    assert "sample peru, epoch 1: it was removed" in said


def test_eval_retry_passes_and_its_first_log_alone_does_not(configured):
    (first,) = run(flaky(), max_samples=1)
    inspect_ai.eval_retry(first, **QUIET)

    assert audit("logs", LEDGER, PUBLIC).matched == 2
    assert audit("logs", LEDGER, PUBLIC).ok
    assert causes(audit(first.location, LEDGER, PUBLIC).faults) == ["sample_removed"]


def test_an_unfinished_log_excuses_nothing_unless_a_later_log_takes_its_place(configured):
    def interrupt(log, sample):
        log.status = "started"
        log.samples.remove(sample)

    run_set(flaky(), retry_cleanup=False)
    first, last = log_files()

    edit(interrupt, first)
    assert audit("logs", LEDGER, PUBLIC).ok
    edit(interrupt, last)
    assert not audit("logs", LEDGER, PUBLIC, partial=True).ok


def test_a_failure_with_an_error_may_be_replaced_by_its_retry(configured):
    run_set(flaky(), score_on_error=True)

    result = audit("logs", LEDGER, PUBLIC)

    assert failed() == ["japan", "japan", "peru"]
    assert (result.ok, result.matched, causes(result.notes)) == (True, 2, ["retried"])


def test_a_log_merged_from_shards_passes_with_or_without_them(configured):
    for shard, ids in enumerate((["france", "peru"], ["japan"])):
        run(sample_id=ids, log_dir=f"logs/merged.shards/{shard}")
    merge_eval_log_shards("logs/merged.eval", quiz(), sample_count=3)

    assert audit("logs", LEDGER, PUBLIC).ok
    assert audit("logs/merged.eval", LEDGER, PUBLIC).ok
    assert backfill("logs", "backfilled.jsonl", KEY).written == 2


def test_an_added_scorer_raises_no_alarm(recorded):
    (location,) = log_files()
    log = inspect_ai.score(read_eval_log(location), includes(), action="append", display="none")
    write_eval_log(log, location)

    result = audit("logs", LEDGER, PUBLIC)

    assert (result.ok, result.matched, causes(result.notes)) == (True, 2, ["score_added"])


def test_logs_are_read_wherever_inspect_can_read_them(recorded, tmp_path):
    remote = f"memory://{tmp_path.name}"
    (location,) = map(Path, log_files())
    fsspec.filesystem("memory").pipe(f"{remote}/{location.name}", location.read_bytes())

    for place in (remote, f"{remote}/{location.name}", (tmp_path / "logs").as_uri()):
        assert audit(place, LEDGER, PUBLIC).matched == 2
    assert audit(["logs", location, location.absolute()], LEDGER, PUBLIC).logs == 1


def test_receipts_without_their_log_pass_only_as_partial(recorded, configured, command):
    run(log_dir="others")

    code, said = command(*AUDIT)
    assert code == 1
    assert "NOT COMPARED: no log was given for 2 receipts of quiz" in said
    code, said = command(*AUDIT, "--partial")
    assert code == 0
    assert "OK in part: 2 of 4 receipts match" in said


@pytest.mark.parametrize("options", [{"log_samples": False}, {"score": False}], ids=str)
def test_nothing_compared_is_never_a_pass(configured, command, options):
    run(**options)

    code, said = command(*AUDIT, "--partial")

    assert code == 2
    assert "NOTHING COMPARED" in said


def test_a_ledger_without_its_checkpoint_does_not_pass(recorded):
    CHECKPOINT.unlink()

    result = audit("logs", LEDGER, PUBLIC)

    assert (result.ok, causes(result.uncompared)) == (False, ["no_checkpoint"])


def test_an_older_checkpoint_put_back_does_not_hide_a_cut_and_a_flip(configured):
    from_the_start = Ledger(LEDGER, KEY).checkpoint()
    run(sample_id=["peru", "japan"])
    CHECKPOINT.write_text(str(from_the_start), encoding="utf-8")
    cut_last_record()
    edit(lambda log, _: [flip(log, sample) for sample in log.samples if sample.id not in failed()])

    result = audit("logs", LEDGER, PUBLIC)

    assert (result.ok, causes(result.uncompared)) == (False, ["no_checkpoint"])


def test_a_log_that_the_ledger_never_saw_passes_with_a_note(configured, command):
    run(sample_id="france")

    code, said = command(*AUDIT)

    assert code == 0
    assert "nothing vouches for this log" in said


def test_a_checkpoint_kept_elsewhere_shows_a_ledger_that_was_cut_and_sealed(recorded, command):
    CHECKPOINT.rename("kept")
    cut_last_record()
    Ledger(LEDGER, KEY).checkpoint()

    code, said = command(*AUDIT, "--checkpoint", "kept")

    assert code == 1
    assert "the ledger does not verify" in said


def test_a_strangers_receipts_do_not_pass(recorded):
    result = audit("logs", LEDGER, SigningKey.generate().public_key)

    assert (result.ok, set(causes(result.faults)), result.matched) == (False, {"ledger"}, 0)


def test_other_adapters_records_are_ignored_and_unknown_receipts_are_listed(recorded):
    ledger, ours = Ledger(LEDGER, KEY), records()[0]["metadata"]

    def append(metadata):
        entry = Entry.correction(
            agent="mockllm/model", type="eval.sample", reason="failed", metadata=metadata
        )
        ledger.append(entry)

    append({"source": "correctover-ibex"})
    assert audit("logs", LEDGER, PUBLIC).ok
    append({"source": "inspect_ai"})
    append({**ours, "digests": {"version": 2}})
    ledger.checkpoint()

    result = audit("logs", LEDGER, PUBLIC)
    assert (result.ok, result.matched) == (False, 2)
    assert causes(result.uncompared) == ["no_digests", "unreadable_receipt"]


def test_receipts_of_the_published_hook_show_a_flip_but_never_count_as_matching():
    (log,) = run(quiz(), model=model(), sample_id="peru")
    signer = {"private_key": corrlog_core.load_private_key(SEED), "agent_id": "mockllm/model"}
    metadata = {
        "source": "inspect_ai",
        "failing_scorers": {"match": "I"},
        "eval_id": log.eval.eval_id,
        "sample_id": log.samples[0].uuid,
        "epoch": 1,
    }
    action = corrlog_core.record(action_type="eval.sample", **signer)
    receipt = corrlog_core.retract(
        prior_record=action, reason="failed", trigger="check_failed", metadata=metadata, **signer
    )
    corrlog_core.JsonlSink(LEDGER).append(receipt)

    result = audit("logs", LEDGER, PUBLIC)
    assert (result.faults, result.matched) == ([], 0)
    assert causes(result.uncompared) == ["no_checkpoint", "no_digests"]
    edit(flip)
    assert causes(audit("logs", LEDGER, PUBLIC).faults) == ["score_changed"]


def test_json_lists_each_fault_and_text_sends_no_control_code(recorded, command):
    edit(lambda log, sample: setattr(sample, "id", "\x1b[2Jperu"))

    code, said = command(*AUDIT, "--json")
    (fault,) = json.loads(said)["faults"]
    assert (code, fault["cause"], fault["fields"]) == (1, "sample_edited", ["id"])
    assert "\x1b" not in command(*AUDIT)[1]


def test_the_ledger_may_be_named_in_the_environment(recorded, command):
    assert command("audit", "logs", "--key", PUBLIC)[0] == 2
    os.environ["CORRLOG_RECEIPTS_PATH"] = LEDGER
    assert command("audit", "logs", "--key", PUBLIC)[0] == 0


@pytest.mark.parametrize("name", ["absent", "absent.eval", "torn.eval", "other.json", LEDGER])
def test_what_is_not_a_log_is_refused_by_name(recorded, command, name):
    Path("torn.eval").write_bytes(Path(log_files()[0]).read_bytes()[:500])
    Path("other.json").write_text("[1]")

    code, said = command(*AUDIT, name)

    assert code == 2
    assert said.startswith("error: ")
    assert name in said
    assert said.count("\n") == 1


def test_the_command_has_a_version(command):
    assert command("--version") == (0, "corrlog-inspect 0.3.0\n")
