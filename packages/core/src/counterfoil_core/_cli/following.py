"""`show --follow`: reading a ledger while it is written."""

import time
from contextlib import closing, suppress

from .._errors import LedgerError
from .._format.records import Damaged, Record, examine, members
from .._keys.public import pin
from .._stores.locations import open_store
from .._stores.protocol import READ_LIMIT, Reader
from .._verify.chain import Chain
from .reading import Grounds, read, tell
from .screen import Screen

_POLL_SECONDS = 0.2


class Follower:
    """With keys, each new record's signature and link are checked before it is shown."""

    def __init__(self, ledger: str, grounds: Grounds, screen: Screen) -> None:
        self._ledger, self._grounds, self._screen = ledger, grounds, screen
        self._keys = pin(grounds.keys) if grounds.keys else None
        self._failed = self._live = self._away = False
        self._start_over()

    def watch(self) -> bool:
        """Goes on until it is interrupted, and says whether a check failed."""
        with closing(open_store(self._ledger)) as store:
            self._catch_up(store)
            self._screen.flush(more=True)
            if self._keys and self._number:
                # Only a whole pass can hold the ledger against its checkpoints and witnesses.
                reading = read(self._ledger, self._grounds)
                reading.say()
                self._failed |= reading.failed
            unverified = "" if self._keys else " Nothing is verified without --key."
            self._live = True
            # An interrupt before this point leaves the ledger unverified, and must not exit 0.
            with suppress(KeyboardInterrupt):
                tell(f"Following the ledger; Ctrl-C ends it.{unverified}")
                while True:
                    time.sleep(_POLL_SECONDS)
                    self._poll(store)
        return self._failed

    def _poll(self, store: Reader) -> None:
        try:
            self._catch_up(store)
        except LedgerError as error:
            if not self._away:
                tell(f"warning: {error}; trying again")
            self._away = True
        else:
            self._away = False
        self._screen.flush(more=True)

    def _start_over(self) -> None:
        self._chain, self._number = Chain(), 0
        self._first = self._last = b""
        self._position = 0

    def _catch_up(self, store: Reader) -> None:
        lines = store.lines(self._position)
        if self._number and not next(lines, (0, b""))[1].startswith(self._last):
            self._lost_its_place(store)
            return
        for position, raw in lines:
            seen = examine(raw, self._keys)
            if not (raw.endswith(b"\n") or isinstance(seen, Record) or len(raw) >= READ_LIMIT):
                return  # The writer is in the middle of this line.
            self._number += 1
            self._first, self._last, self._position = self._first or raw, raw, position
            if seen:
                self._take(raw, seen)

    def _lost_its_place(self, store: Reader) -> None:
        if next(store.lines(), (0, b""))[1].startswith(self._first):
            tell(
                f"FAILED: line {self._number} is no longer there: the ledger was cut or rewritten."
            )
            self._failed = True
        else:
            tell("warning: another ledger has taken this one's place.")
        tell("Starting again from line 1.")
        self._start_over()

    def _take(self, raw: bytes, seen: Record | Damaged) -> None:
        if self._keys:
            self._check(seen)
        elif isinstance(seen, Damaged):
            tell(f"warning: line {self._number}: {seen.message} [{seen.cause}]")
        if isinstance(seen, Record) and not seen.fault:
            self._screen.add(self._number, members(raw))

    def _check(self, seen: Record | Damaged) -> None:
        self._chain.add(self._number, seen)
        faults = self._chain.result.faults
        self._failed |= bool(faults)
        if faults and self._live:
            tell(*(f"FAILED: {fault} [{fault.cause}]" for fault in faults))
        faults.clear()
