import base64
import json
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

from corrlog_inspect import prove_sample, verify_sample
from counterfoil_core import EvidenceError, InputError, SigningKey, prove
from eval_kit import LEDGER, PUBLIC, edit, flip, log_files, receipts


def test_a_stranger_checks_one_sample_and_sees_nothing_of_the_others(recorded, command):
    code, proof = command(
        "prove", "logs", "--sample", "france", "--receipts", LEDGER, "--key", PUBLIC
    )
    assert code == 0
    Path("france.proof").write_text(proof, encoding="utf-8-sig", newline="\r\n")

    code, said = command("verify", "france.proof", "--key", PUBLIC)

    assert code == 0
    assert said.startswith("OK: sample france, epoch 1, of quiz on mockllm/model\n  match: 'C'\n")
    assert "match/accuracy 0.333333" in said
    record = json.loads(proof)["record"].splitlines()[1].removeprefix("extra ")
    shown = proof + base64.b64decode(record).decode()
    for sample in read_eval_log(log_files()[0]).samples:
        assert sample.events[0].uuid not in shown
        for text in (f'"{sample.id}"', sample.uuid, sample.input):
            assert (text in shown) == (sample.id == "france")


@pytest.mark.parametrize(
    "change",
    [
        lambda proof: proof["sample"]["scores"]["match"].update(value="C"),
        lambda proof: proof["sample"].update(id="chile"),
        lambda proof: proof["sample"]["events"].pop(),
        lambda proof: proof.update(index=(proof["index"] + 1) % 3),
        lambda proof: proof.update(salt="0" * 64),
        lambda proof: proof.update(path=["zz"]),
        lambda proof: proof.update(sample={"events": 1}),
        lambda proof: proof.update(record=prove(LEDGER, receipts()[0]["correctionId"])),
        dict.clear,
    ],
)
def test_an_edited_proof_fails(recorded, change):
    proof = json.loads(prove_sample("logs", LEDGER, PUBLIC, "peru"))
    assert verify_sample(json.dumps(proof), PUBLIC).scores == {"match": "I"}

    change(proof)

    with pytest.raises(EvidenceError):
        verify_sample(json.dumps(proof), PUBLIC)


def test_a_proof_needs_the_signers_key_a_real_sample_and_an_unchanged_log(recorded):
    proof = prove_sample("logs", LEDGER, PUBLIC, "peru")
    with pytest.raises(EvidenceError):
        verify_sample(proof, SigningKey.generate().public_key)
    with pytest.raises(InputError, match="no sample peru in epoch 2"):
        prove_sample("logs", LEDGER, PUBLIC, "peru", epoch=2)
    edit(flip)
    with pytest.raises(EvidenceError, match="the score of match changed"):
        prove_sample("logs", LEDGER, PUBLIC, "france")
