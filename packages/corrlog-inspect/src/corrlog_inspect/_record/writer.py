"""Appending to a ledger that may be down for a while."""

import threading
import time
from collections.abc import Callable

from counterfoil_core import CounterfoilError, Entry, Ledger

# A ledger that is down may take seconds to say so. Samples must not each wait for that.
PAUSE_AFTER_FAILURE = 30.0


class Writer:
    """Keeps the entries that could not be written for another try. Safe across threads."""

    def __init__(self, ledger: Ledger, warn: Callable[[str], None]) -> None:
        self.ledger = ledger
        self.written = 0
        self._warn = warn
        self._lock = threading.Lock()
        self._waiting: list[Entry] = []
        self._paused_until = 0.0

    def write(self, entry: Entry) -> None:
        with self._lock:
            self._waiting.append(entry)
        if time.monotonic() >= self._paused_until:
            self.flush()

    def flush(self) -> None:
        with self._lock:
            batch, self._waiting = self._waiting, []
        try:
            self.ledger.append_many(batch)
        except CounterfoilError as error:
            with self._lock:
                self._waiting[:0] = batch
                self._paused_until = time.monotonic() + PAUSE_AFTER_FAILURE
                self._warn(str(error))
        else:
            with self._lock:
                self.written += len(batch)
