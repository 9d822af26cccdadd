"""When the hook writes, and what it does if the ledger or the log is out of reach."""

import os
import threading
from pathlib import Path

import anyio
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.hooks import Hooks, hooks

import eval_kit
from corrlog_inspect import CorrlogReceiptHook, audit, backfill
from counterfoil_core import EvidenceError, Ledger, LedgerError, verify_ledger
from eval_kit import (
    LEDGER,
    PUBLIC,
    failed,
    quiz,
    receipts,
    records,
    run,
    steps,
)

pytestmark = pytest.mark.usefixtures("configured")


def test_each_task_is_sealed_before_the_next_one_runs():
    covered = []

    async def look(state):
        kinds = [record["metadata"]["step"] for record in records()]
        covered.append(verify_ledger(LEDGER, PUBLIC).covered > kinds.index("end"))

    run([quiz(), quiz(look, name="second")], max_tasks=1)

    assert covered == [True] * 3


def test_a_slow_ledger_does_not_hold_up_the_event_loop(monkeypatch):
    writing, other_sample_ran = threading.Event(), threading.Event()
    append_many = Ledger.append_many

    def wait_for_the_loop(ledger, entries):
        if any(entry.members["kind"] == "correction" for entry in entries):
            writing.set()
            assert other_sample_ran.wait(10)
        return append_many(ledger, entries)

    async def run_during_the_write(state):
        while state.sample_id == "france" and not writing.is_set():
            await anyio.sleep(0.005)
        if state.sample_id == "france":
            other_sample_ran.set()

    monkeypatch.setattr(Ledger, "append_many", wait_for_the_loop)
    run(quiz(run_during_the_write))

    assert failed() == ["japan", "peru"]


def test_receipts_that_a_passing_outage_held_back_are_written_at_the_end(monkeypatch, capsys):
    append_many, outages = Ledger.append_many, [LedgerError("the disk is full")]

    def fail_once(ledger, entries):
        if entries and outages:
            raise outages.pop()
        return append_many(ledger, entries)

    monkeypatch.setattr(Ledger, "append_many", fail_once)
    run(max_samples=1)

    assert failed() == ["japan", "peru"]
    assert verify_ledger(LEDGER, PUBLIC).covered == len(records())
    assert "0 missing" in capsys.readouterr().err


def test_a_ledger_that_cannot_be_written_never_breaks_the_eval(capsys):
    Path(LEDGER).mkdir()
    os.environ["CORRLOG_FAILURES"] = "f1<0.5"

    (log,) = run()

    assert log.status == "success"
    last = capsys.readouterr().err.splitlines()[-1]
    assert "0 receipts written" in last
    assert "2 missing" in last
    assert last.endswith("backfill LOG... --receipts FILE --failure 'f1<0.5'")


def test_a_cut_ledger_is_reported_and_not_sealed_again(recorded, capsys):
    Path(LEDGER).write_bytes(Path(LEDGER).read_bytes().splitlines(keepends=True)[0])

    run()

    assert "no checkpoint (will not seal" in capsys.readouterr().err
    assert not verify_ledger(LEDGER, PUBLIC).ok


def test_a_sample_that_ends_alone_is_signed_at_once_whatever_its_score():
    signed = []

    async def look(state):
        signed.append([row["id"] for batch in steps("bookkeeping") for row in batch["rows"]])

    run(quiz(look), max_samples=1)

    assert signed == [[], ["france"], ["france", "peru"]]


def test_failures_that_end_together_share_a_write_and_each_waits_for_it():
    unsigned, barrier = [], anyio.Event()

    @hooks(name="after", description="Looks at the ledger when our hook lets a sample go.")
    class After(Hooks):
        def enabled(self):
            return "AFTER" in os.environ

        async def on_sample_end(self, data):
            unsigned.append(Path(LEDGER).read_text().count(f'"{data.sample.uuid}"') < 2)

    async def together(state):
        if state.sample_id == 8:
            barrier.set()
        await barrier.wait()

    os.environ["AFTER"] = "yes"
    run(quiz(together, dataset=[Sample("Where?", target="Lima") for _ in range(8)]), max_samples=8)

    writes = {record["timestamp"] for record in receipts()}
    assert len(writes) < len(receipts()) == 8
    assert unsigned == [False] * 8


def test_a_log_that_is_swapped_before_the_hook_reads_it_is_not_signed(monkeypatch, capsys):
    on_task_end = CorrlogReceiptHook.on_task_end

    async def swap_first(hook, data):
        log = Path(data.log.location)
        original = log.read_text()
        log.write_text(original.replace("0.3333333333333333", "0.813"))
        await on_task_end(hook, data)
        log.write_text(original)

    monkeypatch.setattr(CorrlogReceiptHook, "on_task_end", swap_first)
    run(log_format="json")

    assert "0 missing, 1 log not signed" in capsys.readouterr().err
    assert steps("end")[0]["figures"][0]["value"] == 1 / 3
    assert not audit("logs", LEDGER, PUBLIC).ok
    assert backfill("logs", LEDGER, eval_kit.KEY).logs == 1
    assert audit("logs", LEDGER, PUBLIC).ok


def test_a_backfill_cannot_change_the_status_of_an_end_that_lacks_digests(monkeypatch):
    on_task_end = CorrlogReceiptHook.on_task_end

    async def hide_the_log(hook, data):
        hidden = Path(data.log.location).rename("hidden")
        await on_task_end(hook, data)
        hidden.rename(data.log.location)

    monkeypatch.setattr(CorrlogReceiptHook, "on_task_end", hide_the_log)
    eval_kit.run_until_it_errors()
    eval_kit.edit(lambda log, _: setattr(log, "status", "cancelled"))

    with pytest.raises(EvidenceError, match="nothing was signed"):
        backfill("logs", LEDGER, eval_kit.KEY)
    eval_kit.edit(lambda log, _: setattr(log, "status", "error"))
    assert backfill("logs", LEDGER, eval_kit.KEY).logs == 1
