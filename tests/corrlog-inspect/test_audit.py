import json
import os
from pathlib import Path

import fsspec
import pytest
from inspect_ai.log import convert_eval_logs

from corrlog_inspect import audit
from counterfoil_core import Entry, Ledger, SigningKey
from eval_kit import (
    AUDIT,
    KEY,
    LEDGER,
    PUBLIC,
    causes,
    delete,
    edit,
    flip,
    log_files,
    receipts,
    run,
)

CHECKPOINT = Path(f"{LEDGER}.checkpoint")


def cut_last_record():
    Path(LEDGER).write_bytes(b"".join(Path(LEDGER).read_bytes().splitlines(keepends=True)[:-1]))


def test_an_untouched_log_passes(recorded, command):
    assert command(*AUDIT) == (
        0,
        "quiz on mockllm/model: 3 planned, 3 scored, 0 errored, 0 unscored\n"
        "  match/accuracy 0.333333 over 3 samples, recomputed\n"
        "  match/stderr 0.333333 over 3 samples, recomputed\n"
        "  data 579cf7cd7d523b2001bfd77747f7a3c0\n"
        "OK: 2 of 2 receipts match; 3 scored samples in 1 log; match/accuracy 0.333333\n",
    )


def test_json_carries_the_figures_and_their_denominators(recorded, command):
    (report,) = json.loads(command(*AUDIT, "--json")[1])["evals"]

    assert report["counts"] == {"planned": 3, "scored": 3, "errored": 0, "unscored": 0}
    headline = {"name": "match/accuracy", "value": 1 / 3, "samples": 3, "recomputed": True}
    assert (report["figures"][0], report["confirmed"]) == (headline, True)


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
    "messages": lambda log, sample: sample.messages.pop(),
    "output": lambda log, sample: setattr(sample.output, "completion", "Lima"),
    "id": lambda log, sample: setattr(sample, "id", "chile"),
    "epoch": lambda log, sample: setattr(sample, "epoch", 2),
    "eval.model": lambda log, sample: setattr(log.eval, "model", "mockllm/rival"),
    "eval.task": lambda log, sample: setattr(log.eval, "task", "other"),
    "scores.match": lambda log, sample: sample.scores.clear(),
    "scores.match.answer": lambda log, sample: setattr(sample.scores["match"], "answer", "Lima"),
}


@pytest.mark.parametrize("field", EDITS)
def test_an_edit_names_its_field_and_no_other(recorded, field):
    edit(EDITS[field])

    assert {fault.fields for fault in audit("logs", LEDGER, PUBLIC).faults} == {(field,)}


def test_a_passing_twin_cannot_stand_in_front_of_a_failed_sample(recorded):
    def add_a_twin(log, sample):
        twin = sample.model_copy(update={"uuid": "fresh"}, deep=True)
        flip(log, twin)
        log.samples.insert(0, twin)

    convert_eval_logs("logs", "json", "copies")
    edit(add_a_twin, log_files("copies")[0])

    assert causes(audit("copies", LEDGER, PUBLIC).faults) == ["sample_replaced"]


def test_logs_are_read_wherever_inspect_can_read_them(recorded, tmp_path):
    remote = f"memory://{tmp_path.name}"
    (location,) = map(Path, log_files())
    fsspec.filesystem("memory").pipe(f"{remote}/{location.name}", location.read_bytes())

    for place in (remote, f"{remote}/{location.name}", (tmp_path / "logs").as_uri()):
        assert audit(place, LEDGER, PUBLIC).matched == 2
    assert audit(["logs", location, location.absolute()], LEDGER, PUBLIC).logs == 1


def test_a_folder_hides_no_log_under_another_name(recorded):
    convert_eval_logs("logs", "json", "copies")
    edit(flip, copy := log_files("copies")[0])
    Path(copy).rename("logs/results.json")
    Path("logs/settings.json").write_text('{"eval": {"task": "quiz"}}')
    Path("logs/notes.json").write_text("[not JSON")

    result = audit("logs", LEDGER, PUBLIC)

    assert (result.logs, causes(result.faults)) == (2, ["score_changed"])


def test_receipts_without_their_log_pass_only_as_partial(recorded, configured, command):
    run(log_dir="others")

    code, said = command(*AUDIT)
    assert code == 1
    assert "NOT COMPARED: no log was given for quiz" in said
    code, said = command(*AUDIT, "--partial")
    assert code == 0
    assert "OK in part: 2 of 4 receipts match" in said


@pytest.mark.parametrize("options", [{"log_samples": False}, {"score": False}], ids=str)
def test_nothing_compared_is_never_a_pass(configured, command, options):
    run(**options)

    code, said = command(*AUDIT, "--partial")

    assert code == 2
    assert "NOTHING COMPARED" in said


def test_a_ledger_without_its_checkpoint_passes_only_if_that_is_allowed(recorded, command):
    CHECKPOINT.unlink()

    assert command(*AUDIT, "--partial")[0] == 1
    code, said = command(*AUDIT, "--allow-unsealed")
    assert code == 0
    assert "may have been cut from its end" in said


def test_a_checkpoint_kept_elsewhere_shows_a_ledger_that_was_cut_and_sealed(recorded, command):
    CHECKPOINT.rename("kept")
    cut_last_record()
    Ledger(LEDGER, KEY).checkpoint(allow_unsealed=True)

    code, said = command(*AUDIT, "--checkpoint", "kept")

    assert code == 1
    assert "the ledger does not verify" in said


def test_a_strangers_receipts_do_not_pass(recorded):
    result = audit("logs", LEDGER, SigningKey.generate().public_key)

    assert (result.ok, set(causes(result.faults)), result.matched) == (False, {"ledger"}, 0)


def test_other_adapters_records_are_ignored_and_unknown_receipts_are_listed(recorded):
    ledger, ours = Ledger(LEDGER, KEY, seal_within=None), receipts()[0]["metadata"]

    def append(metadata):
        entry = Entry.correction(
            agent="mockllm/model", type="eval.sample", reason="failed", metadata=metadata
        )
        ledger.append(entry)

    append({"source": "correctover-ibex"})
    assert audit("logs", LEDGER, PUBLIC).ok
    append({"source": "inspect_ai"})
    append({**ours, "eval_format": 3})
    ledger.checkpoint()

    result = audit("logs", LEDGER, PUBLIC)
    assert (result.ok, result.matched) == (False, 2)
    assert causes(result.uncompared) == ["unreadable_receipt"] * 2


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
