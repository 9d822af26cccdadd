"""Writers that note each acknowledgement, and the audit that holds a ledger against the notes."""

import os
import random
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from core_samples import KEY, KEY_SEED, PUBLIC
from counterfoil_core import Entry, Ledger, SigningKey, content_id, verify_ledger
from processes import wait_until

LONG = os.environ.get("COUNTERFOIL_CAMPAIGN") == "long"
SEED = int(os.environ.get("COUNTERFOIL_SEED", "0"))


def marked(padding=0):
    """An entry with a mark of its own, by which a second signing of it would show."""
    metadata = {"mark": uuid.uuid4().hex, "padding": "é" * padding}
    return Entry.action(agent="agent:qa", type="tool.call", metadata=metadata)


def audit(location, acknowledged):
    """Assert that the ledger verifies, repeats no entry and has each acknowledged digest."""
    digests, marks = set(), Counter()

    def note(_, record):
        digests.add(content_id(record))
        marks[record["metadata"]["mark"]] += 1

    result = verify_ledger(location, PUBLIC, on_record=note)
    assert result.ok, result.faults
    assert len(marks) == result.records, "an entry was stored twice"
    assert acknowledged and len(set(acknowledged)) == len(acknowledged)
    assert not set(acknowledged) - digests, "an acknowledged receipt is missing"
    return result


def audit_exactly(location, receipts):
    """Assert, beyond `audit`, that the ledger holds nothing else."""
    result = audit(location, [receipt.digest for receipt in receipts])
    assert result.records == len(receipts)
    return result


def write_until_killed(location, acknowledgements, seed):
    """Two threads append singly and in batches, some records many pages long, and checkpoint."""
    ledger = Ledger(location, KEY, seal_within=0.02)
    notes = os.open(acknowledgements, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def write(chance):
        while True:
            padding = 100_000 if chance.random() < 0.03 else 0
            batch = [marked(padding) for _ in range(chance.choice([1, 1, 1, 2, 8]))]
            for receipt in ledger.append_many(batch):
                os.write(notes, f"{receipt.digest}\n".encode())
            if chance.random() < 0.02:
                ledger.checkpoint()

    def fail(failure):
        threading.__excepthook__(failure)
        os._exit(1)

    threading.excepthook = fail
    threading.Thread(target=write, args=[random.Random(-seed)], daemon=True).start()
    write(random.Random(seed))


@contextmanager
def appending(ledgers):
    """A thread appends to each ledger for as long as the block runs. Yields receipts and errors."""
    receipts, errors, stop = [], [], threading.Event()

    def write(ledger):
        while not stop.is_set():
            try:
                receipts.append(ledger.append(marked()))
            except Exception as error:
                errors.append(error)

    threads = [threading.Thread(target=write, args=[ledger]) for ledger in ledgers]
    for thread in threads:
        thread.start()
    try:
        yield receipts, errors
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def wait_for_more(receipts, count):
    goal = len(receipts) + count
    wait_until(lambda: len(receipts) >= goal)


@contextmanager
def paused_in_signing(location):
    """A thread is inside an append, with the lock held, for as long as the block runs.

    Yields the ledger and the future of that append.
    """
    key = _PausingKey(KEY_SEED)
    with Ledger(location, key) as ledger, ThreadPoolExecutor(1) as pool:
        append = pool.submit(ledger.append, marked())
        try:
            assert key.paused.wait(60)
            yield ledger, append
        finally:
            key.resume.set()


class _PausingKey(SigningKey):
    def __init__(self, seed):
        super().__init__(seed)
        self.paused, self.resume = threading.Event(), threading.Event()

    def sign(self, message):
        if not self.paused.is_set():
            self.paused.set()
            self.resume.wait()
        return super().sign(message)
