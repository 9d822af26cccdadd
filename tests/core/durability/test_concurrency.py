import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from core_samples import KEY, KEY_SEED, PUBLIC
from counterfoil_core import Ledger, LedgerError, SigningKey, verify_ledger
from durability.campaign import (
    appending,
    audit,
    audit_exactly,
    marked,
    paused_in_signing,
    wait_for_more,
)
from processes import forked, succeeds


def test_threads_on_shared_and_separate_ledgers_make_one_chain(location):
    with appending([Ledger(location, KEY), Ledger(location, KEY)] * 8) as (receipts, errors):
        wait_for_more(receipts, 300)
    assert not errors
    audit_exactly(location, receipts)


def test_long_batches_stay_consecutive_among_other_writers(location):
    with Ledger(location, KEY) as ledger, appending([Ledger(location, KEY)]) as (receipts, errors):
        wait_for_more(receipts, 1)
        batch = ledger.append_many(marked() for _ in range(1001))
    assert not errors
    assert [receipt.seq - batch[0].seq for receipt in batch] == list(range(1001))
    audit_exactly(location, receipts + batch)


def test_a_ledger_verifies_and_is_sealed_while_it_is_written(location):
    with Ledger(location, KEY) as ledger, appending([ledger] * 2) as (receipts, errors):
        for _ in range(4):
            wait_for_more(receipts, 5)
            known = len(receipts)
            assert ledger.checkpoint().size >= known
            assert verify_ledger(location, PUBLIC).ok
    assert not errors


def test_reading_stops_at_the_end_that_it_found(location):
    def append_one(line, _):
        if line == 1:
            ledger.append(marked())

    with Ledger(location, KEY, sync=False) as ledger:
        ledger.append_many(marked() for _ in range(2100))
        assert verify_ledger(location, PUBLIC, on_record=append_one).records == 2100


def test_waiting_threads_share_one_sync(tmp_path, monkeypatch):
    path, syncs, fsync = tmp_path / "receipts.jsonl", [], os.fsync

    def slow_sync(descriptor):
        syncs.append(descriptor)
        time.sleep(0.02)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", slow_sync)
    with appending([Ledger(path, KEY)] * 16) as (receipts, errors):
        wait_for_more(receipts, 160)
    assert not errors
    assert len(syncs) < len(receipts) / 3


def test_a_shared_write_that_fails_fails_for_every_thread(tmp_path, monkeypatch):
    ledger = Ledger(tmp_path / "receipts.jsonl", KEY)
    first = ledger.append(marked())

    def failing_sync(_):
        time.sleep(0.02)
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch, ThreadPoolExecutor(16) as pool:
        patch.setattr(os, "fsync", failing_sync)
        appends = [pool.submit(ledger.append, marked()) for _ in range(16)]
        assert all(isinstance(append.exception(), LedgerError) for append in appends)
    audit(ledger.location, [first.digest, ledger.append(marked()).digest])


def test_forks_and_their_parent_append_through_one_open_ledger(location, tmp_path):
    def write(notes):
        notes.write_text(" ".join(ledger.append(marked()).digest for _ in range(20)))
        ledger.close()

    with Ledger(location, KEY) as ledger:
        acknowledged = [ledger.append(marked()).digest]
        children = [forked(write, tmp_path / f"{number}.notes") for number in range(3)]
        acknowledged += [ledger.append(marked()).digest for _ in range(20)]
        assert all(map(succeeds, children))
    for notes in tmp_path.glob("*.notes"):
        acknowledged += notes.read_text().split()
    assert audit(location, acknowledged).records == len(acknowledged) == 81


def test_a_fork_in_the_middle_of_an_append_neither_repeats_nor_blocks_it(location):
    with paused_in_signing(location) as (ledger, append):
        child = forked(lambda: ledger.append(marked()))
    assert succeeds(child)
    assert audit(location, [append.result().digest]).records == 2


def test_a_fork_does_not_keep_the_lock_of_its_killed_parent(tmp_path):
    path = tmp_path / "receipts.jsonl"
    until_test_ends, test_ends = os.pipe()

    def fork_and_die_with_the_lock():
        with paused_in_signing(path):
            if os.fork() == 0:
                os.close(test_ends)
                os.read(until_test_ends, 1)
                os._exit(0)
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        parent = forked(fork_and_die_with_the_lock)
        parent.join()
        assert parent.exitcode == -signal.SIGKILL
        audit_exactly(path, [Ledger(path, KEY).append(marked())])
    finally:
        os.close(test_ends)
        os.close(until_test_ends)


def test_the_wait_for_the_lock_ends_in_an_error(location, monkeypatch):
    monkeypatch.setattr("counterfoil_core._stores.file_store.LOCK_SECONDS", 0.05)
    monkeypatch.setenv("PGOPTIONS", "-c lock_timeout=50")
    with Ledger(location, KEY) as waiter:
        with (
            paused_in_signing(location) as (_, append),
            pytest.raises(LedgerError, match="held the ledger's lock for too long"),
        ):
            waiter.append(marked())
        audit_exactly(location, [append.result(), waiter.append(marked())])


def test_an_interrupted_append_lets_go_of_the_lock(location):
    class Interrupted(SigningKey):
        def sign(self, message):
            raise KeyboardInterrupt

    with Ledger(location, Interrupted(KEY_SEED)) as ledger:
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                ledger.append(marked())
        with Ledger(location, KEY) as other:
            audit_exactly(location, [other.append(marked())])


def test_an_append_from_a_signal_handler_inside_an_append_is_refused(location):
    refusals = []

    class Signalled(SigningKey):
        def sign(self, message):
            try:
                ledger.append(marked())
            except LedgerError as error:
                refusals.append(str(error))
            return super().sign(message)

    with Ledger(location, Signalled(KEY_SEED), seal_within=None) as ledger:
        audit_exactly(location, [ledger.append(marked())])
    assert len(refusals) == 1 and "signal handler" in refusals[0]
