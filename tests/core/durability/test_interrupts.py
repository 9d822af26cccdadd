import json
import os
import random
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from core_samples import KEY, beside, lines_of
from counterfoil_core import Entry, Ledger, LedgerError
from durability.campaign import (
    LONG,
    SEED,
    appending,
    audit,
    marked,
    paused_in_signing,
    wait_for_more,
)
from processes import forked, succeeds, wait_until

INTERRUPTS = 10_000 if LONG else 500


def test_interrupts_at_any_moment_wedge_nothing_and_lose_nothing(location):
    def interrupt(*_):
        if armed:
            armed.clear()
            raise KeyboardInterrupt

    def append_while_armed():
        armed.append(True)
        signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-6, 2e-3), 1e-3)
        while armed:
            mine.append(ledger.append(marked()))

    def append_until_interrupted():
        with suppress(KeyboardInterrupt):
            append_while_armed()

    def campaign():
        signal.signal(signal.SIGALRM, interrupt)
        for _ in range(INTERRUPTS // 2):
            append_until_interrupted()
        with appending([ledger] * 2) as (theirs, errors):
            for _ in range(INTERRUPTS // 2):
                append_until_interrupted()
            wait_for_more(theirs, 10)
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert all(isinstance(error, LedgerError) and "interrupt" in str(error) for error in errors)
        mine.append(ledger.append(marked()))
        ledger.close()
        result = audit(location, [receipt.digest for receipt in mine + theirs])
        assert result.covered == result.records

    chance, armed, mine = random.Random(SEED), [], []
    ledger = Ledger(location, KEY, sync=False)
    assert succeeds(forked(campaign), seconds=1200 if LONG else 120)


def test_a_signal_handler_may_close_the_ledger_whose_append_it_interrupted(path, monkeypatch):
    ledger = Ledger(path, KEY, seal_within=600)
    first, write = ledger.append(marked()), os.write
    monkeypatch.setattr(os, "write", lambda *given: (ledger.close(), write(*given))[1])
    second = ledger.append(marked())
    monkeypatch.undo()
    ledger.close()
    assert audit(path, [first.digest, second.digest]).covered == 2


def test_processes_get_the_lock_in_the_order_in_which_they_came(path):
    def write(number):
        Ledger(path, KEY, seal_within=None).append(Entry.action(agent=str(number), type="t"))

    def queued():
        inode = (
            f":{beside(path, '.lock').stat().st_ino} " if beside(path, ".lock").exists() else "?"
        )
        locks = Path("/proc/locks").read_text().splitlines()
        return len([line for line in locks if inode in line and "READ" in line])

    if not Path("/proc/locks").exists():
        pytest.skip("only Linux shows who waits")
    with paused_in_signing(path), pytest.MonkeyPatch.context() as patch:
        patch.setattr("counterfoil_core._stores.locks._TURN_MICROSECONDS", 60_000_000)
        writers = []
        for number in range(6):
            writers.append(forked(write, number))
            wait_until(lambda: queued() == len(writers))
    assert all(map(succeeds, writers))
    assert [json.loads(line)["agent"]["id"] for line in lines_of(path)[1:]] == list("012345")
