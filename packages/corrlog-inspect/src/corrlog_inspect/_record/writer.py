"""Appending to a ledger that may be down for a while."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable

from counterfoil_core import CounterfoilError, Entry, Ledger, Signer

from .._model.questions import Tagger
from .._model.records import Draft

# A ledger that is down may take seconds to say so. Samples must not each wait for that.
PAUSE_AFTER_FAILURE = 30.0


class Writer:
    """Writes drafts in the order given, and keeps those that fail for another try.

    `written` counts the whole ones by type. Safe across threads.
    """

    def __init__(self, ledger: Ledger, key: Signer, warn: Callable[[str], None]) -> None:
        self.ledger = ledger
        self.written: Counter[str] = Counter()
        self._key = key
        self._warn = warn
        self._queue_lock = threading.Lock()
        self._turn = threading.Lock()
        self._waiting: list[tuple[str, Entry]] = []
        self._paused_until = 0.0

    def tagger(self) -> Tagger | None:
        """None while a key that is held elsewhere is out of reach. All the rest can wait for it."""
        try:
            return Tagger(self._key)
        except CounterfoilError as error:
            self._warn(str(error))
            return None

    def write(self, drafts: Iterable[Draft]) -> None:
        """Append the drafts under one sync."""
        entries = [(draft.type if draft.is_whole else "", draft.entry()) for draft in drafts]
        with self._queue_lock:
            self._waiting += entries
        with self._turn:
            if time.monotonic() >= self._paused_until:
                self._append()

    def flush(self) -> None:
        with self._turn:
            self._append()

    def _append(self) -> None:
        with self._queue_lock:
            batch, self._waiting = self._waiting, []
        try:
            self.ledger.append_many([entry for _, entry in batch])
        except CounterfoilError as error:
            with self._queue_lock:
                self._waiting[:0] = batch
            self._paused_until = time.monotonic() + PAUSE_AFTER_FAILURE
            self._warn(str(error))
        else:
            self.written.update(kind for kind, _ in batch)
