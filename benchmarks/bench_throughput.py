"""Appends with sync on, against bare Ed25519 signing and against one thread, on both stores.

The ledgers go in the temporary folder, so set TMPDIR to measure another disk.
"""

import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from counterfoil_core import Entry, Ledger, SigningKey
from harness import Row, side_by_side
from postgres_cluster import Cluster, programs

KEY = SigningKey.generate()
THREADS = 16
PROCESSES = 8
SINGLES = 800


def action(number: int) -> Entry:
    metadata = {"source": "benchmark", "tool": "search", "rules": [], "call": number}
    return Entry.action(agent="agent:1", type="tool.call", target="search", metadata=metadata)


def batches(store: str, ledger: Ledger, size: int) -> Row:
    """Making the entries is timed too. The baseline only signs bytes of the same length."""
    line = ledger.append(action(0)).line
    times = side_by_side(
        lambda: ledger.append_many(map(action, range(size))),
        lambda: [KEY.sign(line) for _ in range(size)],
        calls=max(1, 2000 // size),
    )
    ours, signing = (time / size for time in times)
    return Row(f"A record in batches of {size:,}, {store}", ours, signing, "bare Ed25519 signing")


def singles(store: str, ledger: Ledger) -> Iterator[Row]:
    def append(count: int) -> None:
        for number in range(count):
            ledger.append(action(number))

    with ThreadPoolExecutor(THREADS) as pool:
        times = side_by_side(
            lambda: append(SINGLES),
            lambda: list(pool.map(append, [SINGLES // THREADS] * THREADS)),
            rounds=5,
        )
    one, many = (time / SINGLES for time in times)
    yield Row(f"A single append, {store}", one)
    yield Row(f"A single append among {THREADS} threads, {store}", many, one, "one thread")


def timed_appends(location: str | Path, start: float) -> list[float]:
    waits = []
    with Ledger(location, KEY) as ledger:
        time.sleep(max(0, start - time.time()))
        while time.time() < start + 4:
            waits += side_by_side(lambda: ledger.append(action(0)), rounds=1)
    return waits


def contended(store: str, location: str | Path) -> Row:
    with multiprocessing.get_context("fork").Pool(PROCESSES) as pool:
        jobs = pool.starmap(timed_appends, [(location, time.time() + 0.5)] * PROCESSES)
    cuts = statistics.quantiles([wait for waits in jobs for wait in waits], n=100)
    name = f"An append among {PROCESSES} processes, 99th percentile, {store}"
    return Row(name, cuts[98], cuts[49], "the median")


def rows(store: str, location: str | Path) -> Iterator[Row]:
    with Ledger(location, KEY) as ledger:
        for size in 100, 1000, 10_000:
            yield batches(store, ledger, size)
        yield from singles(store, ledger)
    yield contended(store, location)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from rows("file", Path(folder, "receipts.jsonl"))
    if not programs():
        print("PostgreSQL is not installed, so its rows are left out.", file=sys.stderr)
        return
    with Cluster() as cluster:
        yield from rows("PostgreSQL", cluster.url())
