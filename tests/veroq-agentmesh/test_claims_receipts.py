"""Signed receipts for claims."""

import hmac
import re

import pytest

from counterfoil_core import Ledger, LedgerError, SigningKey
from json_lines import verified_records
from shield_server import KEY, TEXT, Reply
from veroq_agentmesh import ShieldActionGuard, ShieldEvaluator

SIGNER = SigningKey.generate()
SOURCES = ["Revenue was $2.1B, up 12%."]
MIXED = "Revenue was about $2B. Revenue was down 12%. Penguins run the firm."


@pytest.fixture
def ledger(path):
    with Ledger(path, SIGNER) as opened:
        yield opened


def verified(path):
    return verified_records(path, SIGNER.public_key)


def test_each_claim_is_a_record_of_its_kind_tied_to_the_text_and_back_end(path, ledger):
    evaluator = ShieldEvaluator(model=None, ledger=ledger)
    report = evaluator.evaluate(MIXED, "did:mesh:a", sources=SOURCES)
    records = verified(path)
    assert [record["kind"] for record in records] == ["action", "correction", "unknown"]
    assert [r["correctionId"] for r in records] == report.to_policy_context()["receipt_ids"]
    keyed = hmac.new(report.to_dict()["salt"].encode(), MIXED.encode(), "sha256")
    digest = f"hmac-sha256:{keyed.hexdigest()}"
    assert records[0]["action"]["target"] == report.digest("Revenue was about $2B.")
    for record in records:
        assert record["agent"]["id"] == "did:mesh:a"
        assert record["metadata"]["text_digest"] == digest
        assert record["metadata"]["backend"] == "embedded"


@pytest.mark.parametrize("store_claims", [False, True])
def test_claim_text_is_stored_only_on_request_and_evidence_never(path, ledger, store_claims):
    evaluator = ShieldEvaluator(model=None, ledger=ledger, store_claims=store_claims)
    evaluator.evaluate(MIXED, sources=SOURCES)
    assert ("Penguins" in path.read_text()) is store_claims
    assert "$2.1B" not in path.read_text()


def test_the_services_receipt_is_signed_into_ours(path, ledger):
    report = ShieldEvaluator(KEY, ledger=ledger).evaluate(TEXT)
    assert [r["metadata"]["service_receipt_id"] for r in verified(path)] == ["r1", "r2", "r3"]
    assert report.audit_entries[0].service_receipt_id == "r1"
    assert KEY not in path.read_text()


def test_an_outage_leaves_a_record(shield, path, ledger):
    shield.script(Reply({"error": TEXT}, 400))
    ShieldEvaluator(KEY, ledger=ledger).evaluate(TEXT)
    [record] = verified(path)
    assert (record["kind"], record["metadata"]["rules"]) == ("unknown", ["claim.unchecked"])
    assert TEXT not in path.read_text()


def test_a_batch_writes_one_chain(path, ledger):
    ShieldEvaluator(model=None, ledger=ledger).evaluate_many([MIXED] * 20, sources=SOURCES)
    assert len(verified(path)) == 60


def test_there_is_no_decision_without_its_receipt(tmp_path):
    evaluator = ShieldEvaluator(model=None, ledger=Ledger(tmp_path, SIGNER))
    guard = ShieldActionGuard(shield_evaluator=evaluator)
    with pytest.raises(LedgerError):
        guard.check_with_verification("a", 900, "publish", SOURCES[0], sources=SOURCES)


def test_without_a_ledger_every_entry_still_has_an_id_of_its_own():
    report = ShieldEvaluator(model=None).evaluate("Cats purr. Cats purr.", sources=SOURCES)
    assert len({entry.receipt_id for entry in report.audit_entries} - {""}) == 2


def test_a_right_guess_at_the_text_shares_no_digest_with_its_receipts(path, ledger):
    evaluator = ShieldEvaluator(model=None, ledger=ledger)
    salts = [evaluator.evaluate("Ana earns $91,000.", sources=SOURCES).salt for _ in range(2)]
    told = [str([record["subject"], record["metadata"]]) for record in verified(path)]
    first, guess = (set(re.findall("[0-9a-f]{64}", record)) for record in told)
    assert len(first) == 2
    assert not first & guess
    assert not any(salt in path.read_text() for salt in salts)


def test_receipts_name_their_run_and_say_what_went_wrong(path, ledger):
    guard = ShieldActionGuard(shield_evaluator=ShieldEvaluator(model=None, ledger=ledger))
    guard.check_with_verification("a", 900, "publish", MIXED, sources=SOURCES, run_id="run-42")
    told = [record["metadata"] for record in verified(path)]
    assert {(m["run_id"], m["step"]) for m in told} == {("run-42", "claim")}
    assert [m.get("summary") for m in told] == [
        None,
        "The evidence contradicts a claim.",
        "A claim could not be verified.",
    ]
