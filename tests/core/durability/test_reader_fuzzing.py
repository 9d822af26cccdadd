"""Any input gives a verdict or one of our errors, and a damaged one never says something new."""

import json
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from core_samples import KEY, PUBLIC, entry, fill
from counterfoil_core import (
    Checkpoint,
    CounterfoilError,
    EvidenceError,
    InputError,
    Ledger,
    prove,
    verify_ledger,
    verify_proof,
)
from durability.campaign import LONG, SEED

fuzzing = settings(max_examples=20_000 if LONG else 150, derandomize=False)

AWKWARD = [
    *(bytes([byte]) for byte in b'\0\n\r "\\{}[],:-+=\x7f\x80\xff'),
    *(text.encode() for text in ["\ufeff", "\u2028", "\x85", "— ", "٣", "\n\n", "\\ud800"]),
    *(b"\xff\xfe", b"\xed\xa0\x80", b"NaN", b"-Infinity", b"1e999", b"-0", b"null", b'"a":1,'),
    *(b"9" * 5000, b"[" * 5000, b'{"a":' * 200),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999),
        st.sampled_from([0, 0, 1, 1, 2, 40, 700, 10_000]),
        st.sampled_from(AWKWARD) | st.binary(max_size=4) | st.integers(0, 9999),
    ),
    min_size=1,
    max_size=3,
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=3,
)


@cache
def sample():
    """The receipts, the bytes and the checkpoint of a small ledger, and one proof."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "receipts.jsonl")
        receipts = fill(path, 3)
        checkpoint = Ledger(path, KEY).checkpoint()
        return receipts, path.read_bytes(), checkpoint, prove(path, receipts[1].id).encode()


def damaged(data, edits):
    """Each edit replaces a span with other bytes, or with a copy of a span from elsewhere."""
    for where, length, new in edits:
        start = where % (len(data) + 1)
        if isinstance(new, int):
            new = data[new % (len(data) + 1) :][:length]
        data = data[:start] + new + data[start + length :]
    return data


def places(value):
    for name in list(value):
        yield value, name
        if isinstance(value[name], dict):
            yield from places(value[name])


def read_in_every_way(data):
    receipts, _, checkpoint, _ = sample()
    with tempfile.TemporaryDirectory() as folder:
        path, seen = Path(folder, "receipts.jsonl"), []
        path.write_bytes(data)
        Path(f"{path}.checkpoint").write_text(str(checkpoint), encoding="utf-8")
        originals = [receipt.record for receipt in receipts]
        with suppress(InputError):
            result = verify_ledger(path, PUBLIC, on_record=lambda _, record: seen.append(record))
            assert all(record in originals for record in seen)
            assert seen == originals if result.ok else result.faults
        with suppress(CounterfoilError):
            prove(path, receipts[1].id)
        ledger = Ledger(path, KEY, sync=False)
        with suppress(CounterfoilError):
            ledger.append(entry())
        with suppress(CounterfoilError):
            ledger.checkpoint()
        assert path.read_bytes().startswith(data)


@seed(SEED)
@fuzzing
@given(EDITS)
def test_damaged_bytes_never_verify_as_other_records(edits):
    read_in_every_way(damaged(sample()[1], edits))


@seed(SEED)
@fuzzing
@given(st.integers(0, 2), st.integers(0, 99), VALUES, st.booleans())
def test_a_changed_or_missing_member_never_verifies(line, place, value, remove):
    records = [receipt.record for receipt in sample()[0]]
    members = list(places(records[line]))
    holder, name = members[place % len(members)]
    holder[name] = value
    if remove:
        del holder[name]
    read_in_every_way("".join(json.dumps(record) + "\n" for record in records).encode())


@seed(SEED)
@fuzzing
@given(st.lists(st.sampled_from(AWKWARD) | st.binary(max_size=30), max_size=8).map(b"".join))
def test_arbitrary_bytes_are_refused_by_every_reader(data):
    read_in_every_way(data)
    for given_as in data, data.decode(errors="surrogateescape"):
        for read in Checkpoint.parse, lambda proof: verify_proof(proof, PUBLIC):
            with pytest.raises(EvidenceError):
                read(given_as)


@seed(SEED)
@fuzzing
@given(EDITS)
def test_a_damaged_checkpoint_is_refused_or_says_the_same(edits):
    original = sample()[2]
    with suppress(EvidenceError):
        parsed = Checkpoint.parse(damaged(str(original).encode(), edits))
        parsed.verify(PUBLIC)
        assert (parsed.origin, parsed.size, parsed.root) == (original.origin, 3, original.root)


@seed(SEED)
@fuzzing
@given(EDITS)
def test_a_damaged_proof_is_refused_or_proves_the_same(edits):
    receipts, _, checkpoint, proof = sample()
    with suppress(EvidenceError):
        proven = verify_proof(damaged(proof, edits), PUBLIC)
        assert (proven.record, proven.index) == (receipts[1].record, 1)
        assert proven.checkpoint.root == checkpoint.root


@seed(SEED)
@settings(fuzzing, max_examples=fuzzing.max_examples // 5)
@given(EDITS)
def test_a_damaged_tree_cache_changes_no_checkpoint(edits):
    with tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder, "receipts.jsonl"), KEY, sync=False)
        ledger.append_many(map(entry, range(4)))
        checkpoint = ledger.checkpoint()
        tree = Path(ledger.location + ".tree")
        tree.write_bytes(damaged(tree.read_bytes(), edits))
        assert ledger.checkpoint() == checkpoint
