"""What every store promises. The `location` fixture gives a file, then PostgreSQL."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import corrlog_core
import pytest

from core_samples import KEY, PUBLIC, entry, faults, fill, importing_samples
from counterfoil_core import (
    CanonicalError,
    Entry,
    InputError,
    Ledger,
    canonical_json,
    content_id,
    prove,
    superseded_action,
    verify_ledger,
    verify_proof,
)
from json_lines import verified_records

WRITER = """
import sys
from core_samples import KEY, entry
from counterfoil_core import Ledger

ledger = Ledger(sys.argv[1], KEY)
sys.stdin.read()
for number in range(40):
    print(ledger.append(entry(number)).id)
"""


def stored_ids(location):
    return [record["correctionId"] for record in verified_records(location, PUBLIC)]


def test_records_form_a_chain_across_writers(location):
    receipts = fill(location, 3) + fill(location, 2)
    links = [receipt.record["ledger"] for receipt in receipts]
    assert [link["seq"] for link in links] == [receipt.seq for receipt in receipts] == [*range(5)]
    assert [link["prev"] for link in links] == [None] + [
        content_id(r.record) for r in receipts[:-1]
    ]
    assert {(link["format"], link["id"]) for link in links} == {(1, links[0]["id"])}
    result = verify_ledger(location, PUBLIC)
    assert (result.ok, result.records, result.ledger_id) == (True, 5, links[0]["id"])
    assert result.kinds == {"action": 2, "correction": 2, "unknown": 1}


def test_the_published_verifier_accepts_each_record_and_each_recovered_action(location):
    public = corrlog_core.load_public_key(PUBLIC)
    odd = {"sig": "", "signature": {"sig": ""}, "😀": 1e20, "\uffff": [1.0, "\u2028\x7f"]}
    with Ledger(location, KEY) as ledger:
        receipts = ledger.append_many(
            [
                *map(entry, range(3)),
                Entry.correction(agent='"sig":""', type="t", reason='"sig":""', metadata=odd),
                Entry.unknown(agent="天气", subject='"sig":""', metadata=odd),
            ]
        )
    for receipt in receipts:
        record = json.loads(receipt.line)
        assert canonical_json(receipt.record) == receipt.line
        assert corrlog_core.verify_trusted(record, public)
        if record["kind"] == "correction":
            assert corrlog_core.verify_chain([superseded_action(record), record], public)
    assert faults(location) == []


def test_eight_processes_leave_one_unbroken_chain(location):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **importing_samples()}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, location], **options) for _ in range(8)
    ]
    for writer in writers:
        writer.stdin.close()
    acknowledged = [line.strip() for writer in writers for line in writer.stdout]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert sorted(stored_ids(location)) == sorted(acknowledged)
    assert len(acknowledged) == 320


def test_each_thread_gets_the_receipt_of_its_own_entry(location):
    with Ledger(location, KEY) as ledger, ThreadPoolExecutor(16) as pool:
        receipts = list(pool.map(lambda number: ledger.append(entry(number)), range(300)))
    assert [receipt.record["metadata"]["number"] for receipt in receipts] == [*range(300)]
    assert stored_ids(location) == [r.id for r in sorted(receipts, key=lambda r: r.seq)]


def test_an_empty_ledger_can_be_sealed_verified_and_then_used(location):
    with Ledger(location, KEY) as ledger:
        empty = ledger.checkpoint()
        result = verify_ledger(location, PUBLIC)
        assert (result.ok, result.records, result.covered) == (True, 0, 0)
        assert ledger.checkpoint() == empty
        fill(location, 2)
        assert verify_ledger(location, PUBLIC).covered == 0
        ledger.checkpoint()
    assert verify_ledger(location, PUBLIC, checkpoints=[empty]).covered == 2


def test_checkpoints_renew_and_every_receipt_can_be_proved(location):
    receipts, checkpoints = [], []
    with Ledger(location, KEY) as ledger:
        for count in (1, 1, 5, 0, 2):
            receipts += fill(location, count)
            checkpoints.append(ledger.checkpoint())
    fill(location, 1)
    result = verify_ledger(location, PUBLIC, checkpoints=checkpoints)
    assert (result.ok, result.records, result.covered) == (True, 10, 9)
    for receipt in receipts:
        proven = verify_proof(prove(location, receipt.id), PUBLIC)
        assert (proven.record, proven.index) == (receipt.record, receipt.seq)


def test_an_entry_is_copied_when_it_is_made(location):
    metadata = {"rules": ["a"]}
    made = Entry.action(agent="a", type="t", metadata=metadata)
    metadata["rules"].append("b")
    with Ledger(location, KEY) as ledger:
        assert ledger.append(made).record["metadata"] == {"rules": ["a"]}


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def test_entries_at_the_limits_verify(location):
    with Ledger(location, KEY) as ledger:
        for metadata in (nested(63), {"big": "x" * 1_030_000}, {}):
            ledger.append(Entry.correction(agent="a", type="t", reason="r", metadata=metadata))
    fill(location, 1)
    assert faults(location) == []


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"agent": ""}, InputError, "agent must be text"),
        ({"type": 7}, InputError, "type must be text"),
        ({"reason": ""}, InputError, "reason must be text"),
        ({"agent": "\ud800"}, CanonicalError, "surrogate"),
        ({"metadata": [1]}, InputError, "mapping"),
        ({"metadata": {"n": 2**53 + 1}}, CanonicalError, "safe integer"),
        ({"metadata": {"big": "x" * 2**20}}, InputError, "over the limit"),
        ({"metadata": nested(64)}, InputError, "63 levels"),
    ],
)
def test_an_entry_that_could_not_verify_is_refused_before_any_write(change, error, words):
    with pytest.raises(error, match=words):
        Entry.correction(**{"agent": "a", "type": "t", "reason": "r", **change})


def test_only_a_correction_has_a_superseded_action(tmp_path):
    with pytest.raises(InputError, match="not a correction"):
        superseded_action(fill(tmp_path / "ledger.jsonl", 1)[0].record)


@pytest.mark.parametrize("principal", ["ops", "me", None, ("ops",)])
def test_a_principal_must_be_an_id_and_a_type(principal):
    with pytest.raises(InputError, match="an ID and a type"):
        Entry.action(agent="agent:qa", type="tool.call", principal=principal)
