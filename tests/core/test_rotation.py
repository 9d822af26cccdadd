"""Changing a ledger's key, and its file."""

import os

import pytest

from core_samples import (
    KEY,
    PUBLIC,
    SECRET,
    STRANGER,
    beside,
    counterfoil,
    entry,
    faults,
    fill,
    seal,
)
from counterfoil_core import EvidenceError, InputError, Ledger, LedgerError, verify_ledger
from durability.campaign import appending, wait_for_more

BOTH = [PUBLIC, STRANGER.public_key]


@pytest.mark.parametrize("records", [0, 2])
def test_another_key_neither_appends_nor_seals(location, records):
    seal(location, records)
    good = Ledger(location, KEY).checkpoint()
    with pytest.raises(LedgerError, match=r"another key.*rekey"):
        seal(location, 1, STRANGER)
    with pytest.raises(EvidenceError, match=r"another key.*rekey"):
        Ledger(location, STRANGER).checkpoint()
    assert faults(location) == [] and Ledger(location, KEY).checkpoint() == good


@pytest.mark.parametrize("records", [0, 2])
def test_a_change_of_key_is_recorded_and_shuts_the_old_one_out(location, records):
    old = Ledger(location, KEY)
    old.append_many(map(entry, range(records)))
    old.checkpoint()
    receipt = Ledger(location, STRANGER).change_key(KEY.public_key)
    assert receipt.record["metadata"]["old_keys"] == [PUBLIC]
    seal(location, 1, STRANGER)
    with pytest.raises(LedgerError, match="another key"):
        old.append(entry())
    result = verify_ledger(location, BOTH)
    assert result.ok and result.covered == records + 2 and not result.notes


def test_a_key_that_takes_a_ledger_back_is_noted_once(path):
    seal(path, 1)
    for key, last in [(STRANGER, KEY), (KEY, STRANGER), (STRANGER, KEY), (KEY, STRANGER)]:
        Ledger(path, key).change_key(last.public_key)
    notes = verify_ledger(path, BOTH).notes
    assert [(note.line, note.cause) for note in notes] == [(3, "key-returned"), (4, "key-returned")]
    assert PUBLIC in notes[0].message


def test_the_command_changes_only_the_key_that_it_is_told(path, tmp_path):
    seal(path, 2, STRANGER)
    assert counterfoil("rekey", path, "--from", PUBLIC, env=SECRET).returncode == 2
    assert counterfoil("rekey", path, "--from", STRANGER.public_key, env=SECRET).returncode == 0
    assert verify_ledger(path, BOTH).covered == 3


def test_rotating_under_live_writers_leaves_each_file_sealed_in_full(path):
    ledgers = [Ledger(path, KEY, seal_within=0.02) for _ in range(2)]
    files = [path.with_name(f"{number}.jsonl") for number in range(8)]
    with appending(ledgers) as (receipts, errors):
        for file in files:
            wait_for_more(receipts, 4)
            Ledger(path, KEY).rotate(file)
        wait_for_more(receipts, 4)
    for ledger in ledgers:
        ledger.close()
    results = [verify_ledger(file, PUBLIC) for file in [*files, path]]
    assert not errors and all(result.ok and not result.notes for result in results)
    assert sum(result.covered for result in results) == len(receipts)


def test_rotation_overwrites_nothing(path, tmp_path):
    seal(path, 1)
    fill(tmp_path / "taken", 1)
    with pytest.raises(InputError, match="never overwritten"):
        Ledger(path, KEY).rotate(tmp_path / "taken")
    assert counterfoil("rotate", path, tmp_path / "old" / "1", env=SECRET).returncode == 0
    assert verify_ledger(tmp_path / "old" / "1", PUBLIC).covered == 1 and not path.exists()


@pytest.mark.parametrize("recreated", [False, True])
def test_a_live_writer_goes_on_after_a_rotation_by_hand(path, tmp_path, recreated):
    with Ledger(path, KEY) as ledger:
        ledger.append(entry())
        ledger.checkpoint()
        for suffix in "", ".checkpoint":
            beside(path, suffix).rename(tmp_path / f"old{suffix}")
        if recreated:
            path.touch()
        assert ledger.append(entry()).seq == 0
    assert verify_ledger(tmp_path / "old", PUBLIC).covered == 1
    assert verify_ledger(path, PUBLIC).covered == 1


def test_a_checkpoint_that_was_left_behind_is_kept_and_named_by_the_new_ledger(path, tmp_path):
    seal(path, 2)
    old = verify_ledger(path, PUBLIC).ledger_id
    path.rename(tmp_path / "old")
    with pytest.raises(EvidenceError, match="is gone"):
        Ledger(path, KEY).checkpoint()
    seal(path, 1)
    result = verify_ledger(path, PUBLIC)
    assert result.ok and [old in note.message for note in result.notes] == [True]
    [kept] = tmp_path.glob("receipts.jsonl.*.checkpoint")
    assert faults(tmp_path / "old", checkpoints=kept) == []


def test_an_emptied_file_is_not_taken_for_a_rotated_one(path):
    seal(path, 2)
    os.truncate(path, 0)
    with pytest.raises(LedgerError, match="had 2 records when last sealed"):
        seal(path, 1)
    assert faults(path) == [(None, "truncated")]
