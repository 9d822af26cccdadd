"""What format 1 stored can still be read and audited, beyond the verdict that conformance holds."""

from pathlib import Path

from corrlog_inspect import audit
from counterfoil_core import Entry, Ledger, SigningKey, verify_ledger

EVIDENCE = Path(__file__).resolve().parents[2] / "conformance" / "vectors" / "evidence"
KEY = SigningKey(bytes(range(32)))


def test_the_frozen_eval_log_still_matches_its_receipt():
    log, ledger = EVIDENCE / "format-1.eval.json", EVIDENCE / "format-1.jsonl"
    result = audit(str(log), str(ledger), KEY.public_key)
    assert (result.ok, result.matched) == (True, 1)


def test_the_frozen_ledger_holds_all_adapters_and_can_go_on(tmp_path):
    for name in ("format-1.jsonl", "format-1.jsonl.checkpoint"):
        (tmp_path / name).write_bytes((EVIDENCE / name).read_bytes())
    ledger, records = Ledger(tmp_path / "format-1.jsonl", KEY), []
    ledger.append(Entry.action(agent="a", type="t", metadata={"source": "later"}))
    ledger.checkpoint()
    result = verify_ledger(
        ledger.location, KEY.public_key, on_record=lambda _, r: records.append(r)
    )
    assert (result.ok, result.covered, len(result.kinds)) == (True, 8, 3)
    sources = {record["metadata"]["source"] for record in records}
    assert sources == {"inspect_ai", "correctover-ibex", "veroq-agentmesh", "later"}
