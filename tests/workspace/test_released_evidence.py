"""What users stored with a release opens, whole. `write_released_evidence.py` made the files."""

import copy
import shutil

import pytest

from correctover_ibex import recompute_proof
from corrlog_inspect import audit
from counterfoil_core import Entry, Ledger, SigningKey, prove, verify_ledger, verify_proof
from json_lines import values_in
from places import RELEASED, ROOT

VECTORS = ROOT / "conformance" / "vectors" / "evidence"
KEY = SigningKey(bytes(range(32)))
RECORDS = values_in(RELEASED / "receipts.jsonl")
PROOFS = values_in(RELEASED / "verdict-proofs.jsonl")
EDITS = [
    ("request", "tool_output"),
    ("request", "tool_input"),
    ("request", "tool_name"),
    ("request", "agent_role"),
    ("policy", "caller_identity"),
    ("result", "ibex_decision"),
    ("result", "action_id"),
    ("result", "decision_id"),
    ("result", "verdict", "verdict"),
    ("result", "verdict", "proof_hash"),
    ("result", "decision", "decision"),
    ("rules_version",),
]


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "stored")


def test_the_ledger_of_all_adapters_verifies_under_its_checkpoint(stored):
    read = []
    result = verify_ledger(
        stored / "receipts.jsonl", KEY.public_key, on_record=lambda _, record: read.append(record)
    )
    assert (result.ok, result.covered, read) == (True, 21, RECORDS)
    sources = {record["metadata"]["source"] for record in read}
    assert sources == {"inspect_ai", "correctover-ibex", "veroq-agentmesh"}


def test_the_ledger_verifies_without_its_checkpoint(stored):
    (stored / "receipts.jsonl.checkpoint").unlink()
    result = verify_ledger(stored / "receipts.jsonl", KEY.public_key)
    assert (result.ok, result.records) == (True, 21)


def test_the_ledger_can_go_on_and_still_agrees_with_its_old_checkpoint(stored):
    with Ledger(stored / "receipts.jsonl", KEY) as ledger:
        ledger.append(Entry.action(agent="a", type="t"))
        ledger.checkpoint()
    kept = [RELEASED / "receipts.jsonl.checkpoint"]
    result = verify_ledger(ledger.location, KEY.public_key, checkpoints=kept)
    assert result.ok and result.covered == result.records > 21


def test_the_inclusion_proof_holds_and_is_the_one_made_today(stored):
    proof = (stored / "claim.tlog-proof").read_text(encoding="utf-8")
    assert verify_proof(proof, KEY.public_key).record == RECORDS[19]
    assert prove(stored / "receipts.jsonl", RECORDS[19]["correctionId"]) == proof


@pytest.mark.parametrize("log", ["capitals.json", "capitals.eval"])
def test_an_eval_log_matches_its_receipt(stored, log):
    result = audit(str(stored / log), str(stored / "receipts.jsonl"), KEY.public_key, partial=True)
    assert (result.ok, result.matched) == (True, 1)


def test_the_eval_log_among_the_conformance_vectors_matches_its_receipt():
    log, ledger = VECTORS / "format-1.eval.json", VECTORS / "format-1.jsonl"
    result = audit(str(log), str(ledger), KEY.public_key)
    assert (result.ok, result.matched) == (True, 1)


@pytest.mark.parametrize("number", range(len(PROOFS)))
def test_a_verdict_proof_passes_and_ties_to_its_receipt(number):
    proof = PROOFS[number]
    assert recompute_proof(proof).faults == ()
    receipt = RECORDS[2 + number]["metadata"]
    assert receipt["proof_hash"] == proof["result"]["verdict"]["proof_hash"]


@pytest.mark.parametrize("path", EDITS, ids=".".join)
def test_an_edited_verdict_proof_fails(path):
    for proof in copy.deepcopy(PROOFS):
        table = proof
        for name in path[:-1]:
            table = table[name]
        table[path[-1]] = "edited"
        assert not recompute_proof(proof).ok
