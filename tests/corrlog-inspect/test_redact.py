import json
import os
import zipfile
from pathlib import Path

import pytest
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import convert_eval_logs, read_eval_log

from agent_kit import PIN, PROMPT, run_agent, run_agent_in_epochs
from corrlog_inspect import prove_sample, redact, verify_sample
from counterfoil_core import EvidenceError, InputError
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    SEED,
    assert_confirmed,
    causes,
    edit,
    faults,
    flip,
    log_files,
    quiz,
    run,
)


def text_of(log):
    if log.endswith(".json"):
        return Path(log).read_text()
    with zipfile.ZipFile(log) as archive:
        return "".join(archive.read(member).decode() for member in archive.infolist())


def secrets(log):
    """The IDs that salt the digests of each sample."""
    samples = read_eval_log(log).samples
    return {(s.id, s.epoch): s.events[0].uuid for s in samples}


@pytest.mark.parametrize("copy", ["public.eval", "public.json"])
def test_a_redacted_copy_lacks_the_text_passes_and_lists_the_places(replay, command, copy):
    replay(run_agent)
    (original,) = log_files()
    Path("texts").write_text(f"{PIN}\r\n\r\n", encoding="utf-8-sig")
    os.environ.update(CORRLOG_SIGNING_KEY=SEED, CORRLOG_RECEIPTS_PATH=LEDGER)

    assert command("redact", original, "--text-file", "texts", "-o", copy, "--by", "ana")[0] == 0

    assert PIN in text_of(original)
    assert PIN not in text_of(copy) + Path(LEDGER).read_text()
    code, said = command("audit", copy, "--key", PUBLIC)
    assert code == 0
    assert "redacted by ana" in said
    assert "in sample peru, epoch 1: messages, events\n" in said
    assert "sample france" not in said
    assert said.endswith("model_graded_qa/accuracy 0.5; redacted\n")
    convert_eval_logs(copy, "json", "copies")
    assert_confirmed([original, copy, "copies/public.json"])
    assert verify_sample(prove_sample(copy, LEDGER, PUBLIC, "peru"), PUBLIC).changes == ["redacted"]


@pytest.mark.parametrize(("text", "spent"), [(PIN, {"peru"}), (PROMPT[:30], {"france", "peru"})])
def test_a_copy_lacks_the_salts_with_which_the_ledger_would_confirm_a_guess(replay, text, spent):
    replay(run_agent_in_epochs)

    redact("logs", LEDGER, KEY, texts=text, output="public.eval")

    assert_confirmed("public.eval")
    published = text_of("public.eval")
    assert text not in published
    for (sample, _), secret in secrets(log_files()[0]).items():
        assert (secret in published) == (sample not in spent)


def test_a_redacted_copy_is_guarded_like_any_log_and_can_be_redacted_again(recorded):
    redact("logs", LEDGER, KEY, texts="Peru?", output="first.eval")
    peru = read_eval_log(log_files()[0]).samples[2]
    assert peru.messages[0].id not in text_of("first.eval")
    redact("first.eval", LEDGER, KEY, texts=["Tokyo", "text"], output="second.eval")
    assert len(assert_confirmed("second.eval").evals[0].amendments) == 2

    edit(flip, "second.eval")

    assert causes(faults("second.eval")) == ["score_changed"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I", "the value of a score"),
        ("accuracy", "the name of the task, the model or a metric"),
        ("mockllm/model", "the name of the task, the model or a metric"),
        ("peru", "the ID of sample peru"),
        ("absent", "nothing to redact"),
        ("", "texts: it is blank"),
    ],
)
def test_a_score_or_a_name_in_the_ledger_cannot_be_redacted(recorded, text, cause):
    before = Path(LEDGER).read_bytes()

    with pytest.raises(InputError, match=cause):
        redact("logs", LEDGER, KEY, texts=text, output="public.eval")
    assert (Path(LEDGER).read_bytes(), os.path.exists("public.eval")) == (before, False)


def test_redaction_neither_launders_an_edit_nor_overwrites_a_log(recorded):
    with pytest.raises(InputError, match="must be a new local file"):
        redact("logs", LEDGER, KEY, texts="Lima", output=log_files()[0])
    edit(lambda log, sample: setattr(sample, "target", "Lima or Paris"))

    with pytest.raises(EvidenceError, match="target changed"):
        redact("logs", LEDGER, KEY, texts="Lima", output="public.eval")
    assert json.loads(Path(LEDGER).read_bytes().splitlines()[-1])["metadata"]["step"] == "end"


def test_a_secret_that_the_log_also_holds_as_a_number_is_removed_too(configured):
    metadata = {"pin": 481516, "tried": [481516.0, 7]}
    run(quiz(dataset=[Sample("My PIN is 481516.", target="Paris", metadata=metadata)]))

    redact("logs", LEDGER, KEY, texts="481516", output="public.json")

    (sample,) = read_eval_log("public.json").samples
    assert sample.metadata == {"pin": "[REDACTED]", "tried": ["[REDACTED]", 7]}
    assert '"pin": 481516' not in text_of("public.json")
    assert_confirmed("public.json")


def test_a_name_that_the_signed_plan_would_give_away_is_refused(configured):
    run(quiz(dataset=MemoryDataset([Sample("Why?")], name="acme-tickets")))

    with pytest.raises(InputError, match="the ledger holds in plain words"):
        redact("logs", LEDGER, KEY, texts="acme", output="public.eval")
