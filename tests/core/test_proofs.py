import base64
import json
import random
import tracemalloc
from hashlib import sha256

import corrlog_core
import pytest

from core_samples import KEY, KEY_SEED, PUBLIC, STRANGER, counterfoil, fill, lines_of
from counterfoil_core import Entry, EvidenceError, InputError, Ledger, prove, verify_proof


@pytest.fixture
def receipts(path):
    receipts = fill(path, 11)
    Ledger(path, KEY).checkpoint()
    return receipts


def cause_of(proof, key=PUBLIC):
    with pytest.raises(EvidenceError) as refusal:
        verify_proof(proof, key)
    return refusal.value.cause


def test_a_proof_is_checked_with_only_the_public_key(path, receipts, tmp_path):
    receipt = receipts[4]
    made = counterfoil("prove", path, receipt.id, cwd=tmp_path)
    assert made.stdout == f"{receipt.id}.tlog-proof\n"
    path.unlink()
    proof = tmp_path / made.stdout.strip()
    done = counterfoil("verify", proof, "--key", PUBLIC, "--json")
    assert (done.returncode, json.loads(done.stdout)["record"]) == (0, receipt.record)
    assert "number 5 of 11" in counterfoil("verify", proof, "--key", PUBLIC).stdout
    assert counterfoil("verify", proof, "--key", STRANGER.public_key).returncode == 1


def test_a_proof_is_the_receipt_some_hashes_and_the_checkpoint(path, receipts):
    head, _, note = prove(path, receipts[4].id).partition("\n\n")
    header, extra, index, *hashes = head.split("\n")
    assert (header, index) == ("c2sp.org/tlog-proof@v1", "index 4")
    assert extra == "extra " + base64.b64encode(receipts[4].line).decode()
    assert [len(base64.b64decode(digest)) for digest in hashes] == [32] * 4
    assert note.encode() == path.with_suffix(".jsonl.checkpoint").read_bytes()


def test_no_change_of_one_character_passes(path, receipts):
    proof, rng = prove(path, receipts[4].id), random.Random(2)
    for position, old in enumerate(proof):
        new = rng.choice([char for char in "A0z+=\n" if char != old])
        assert cause_of(proof[:position] + new + proof[position + 1 :])


def test_another_genuine_receipt_does_not_fit(path, receipts, tmp_path):
    def carrying(receipt):
        old, new = (base64.b64encode(r.line).decode() for r in (receipts[4], receipt))
        return prove(path, receipts[4].id).replace(old, new)

    assert cause_of(carrying(receipts[5])) == "not-included"
    assert cause_of(carrying(fill(tmp_path / "other", 5)[4])) == "foreign-checkpoint"


def test_a_strangers_record_is_not_proved_by_a_trusted_checkpoint(path):
    receipt = Ledger(path, STRANGER).change_key(PUBLIC)
    Ledger(path, KEY).change_key(STRANGER.public_key)
    assert cause_of(prove(path, receipt.id)) == "untrusted-key"


def test_a_proof_may_be_saved_by_windows(path, receipts):
    saved = ("\ufeff" + prove(path, receipts[0].id) + "\n").replace("\n", "\r\n").encode()
    assert verify_proof(saved, PUBLIC).record == receipts[0].record


def test_only_a_sealed_receipt_of_an_intact_ledger_is_proved(path, receipts):
    with pytest.raises(InputError, match="no receipt"):
        prove(path, "absent")
    with pytest.raises(InputError, match="no checkpoint covers"):
        prove(path, fill(path, 1)[0].id)
    path.write_bytes(b"".join(lines_of(path)[:9]))
    with pytest.raises(EvidenceError, match="does not match its checkpoint"):
        prove(path, receipts[0].id)


def test_a_proof_never_overwrites_its_ledger(path, receipts):
    before = path.read_bytes()
    assert counterfoil("prove", path, receipts[0].id, "-o", path).returncode == 2
    assert path.read_bytes() == before


def test_a_receipt_cannot_send_control_codes_to_the_terminal(path, tmp_path):
    ledger = Ledger(path, KEY)
    codes = "\x1b[2J\x9b\x7f\u202e\r"
    receipt = ledger.append(Entry.correction(agent=codes, type="t", reason=codes + "\nOK"))
    ledger.checkpoint()
    counterfoil("prove", path, receipt.id, "-o", tmp_path / "proof")
    for flags, lines in (([], 3), (["--json"], 1)):
        said = counterfoil("verify", tmp_path / "proof", "--key", PUBLIC, *flags).stdout
        assert [line.isprintable() for line in said.splitlines()] == [True] * lines


def test_a_plain_record_is_not_proved_by_another_kind_of_log(path):
    signer = corrlog_core.load_private_key(KEY_SEED.hex())
    record = corrlog_core.record(action_type="call", agent_id="agent:qa", private_key=signer)
    corrlog_core.JsonlSink(str(path)).append(record)
    root = base64.b64encode(Ledger(path, KEY).checkpoint().root).decode()
    proof = prove(path, record["correctionId"])
    assert verify_proof(proof, PUBLIC).record == record

    body = f"example.org/log\n1\n{root}\n"
    key_id = sha256(b"example.org/log\n\x01" + KEY.public_key.raw).digest()[:4]
    signature = base64.b64encode(key_id + KEY.sign(body.encode())).decode()
    head = proof.partition("\n\n")[0]
    assert cause_of(f"{head}\n\n{body}\n— example.org/log {signature}\n") == "foreign-checkpoint"


def test_a_proof_is_not_written_over_a_signing_key(path, receipts, tmp_path):
    KEY.save(tmp_path / "signing.key")
    done = counterfoil("prove", path, receipts[0].id, "-o", tmp_path / "signing.key")
    assert done.returncode == 2 and "never overwritten" in done.stderr
    assert (tmp_path / "signing.key").read_text().strip() == KEY_SEED.hex()


def test_proving_takes_no_more_memory_in_a_longer_ledger(tmp_path):
    def peak(count):
        path = tmp_path / str(count)
        receipt = fill(path, count)[count // 2]
        Ledger(path, KEY).checkpoint()
        tracemalloc.start()
        try:
            prove(path, receipt.id)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(300) + 60_000 > peak(3000)
