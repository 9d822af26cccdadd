"""Lets the threads of one process share a write: one of them writes for all that wait.

A `KeyboardInterrupt` can strike between any two steps. So every lock is held by a `with` on the
lock itself, and whatever else an interrupted thread leaves behind is cleared by the next one.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from .._errors import LedgerError
from .._format.entries import Entry, Receipt

Write = Callable[[list[Entry]], list[Receipt]]


class _Request(Struct, eq=False):
    entries: list[Entry]
    waiting: bool = True
    outcome: list[Receipt] | BaseException | None = None


class GroupCommit:
    def __init__(self) -> None:
        self.reset()
        _LIVE.add(self)

    def reset(self) -> None:
        self._requests: deque[_Request] = deque()
        # At most one entry: the lock that the writing thread holds. `setdefault` is atomic.
        self._turn: dict[None, threading.RLock] = {}

    def is_writing_here(self) -> bool:
        """Whether this thread is inside `submit`, as when a signal handler runs."""
        turn = self._turn.get(None)
        return turn is not None and is_held_here(turn)

    def submit(self, entries: list[Entry], write: Write) -> list[Receipt]:
        """Return the receipts for `entries` once some thread has written them."""
        if self._turn and self.is_writing_here():
            raise LedgerError("cannot append from a signal handler that interrupted an append")
        request = _Request(entries)
        try:
            self._requests.append(request)
            while request.outcome is None:
                mine = threading.RLock()
                with mine:
                    if (turn := self._turn.setdefault(None, mine)) is mine:
                        try:
                            if request.outcome is None:
                                self._write_waiting(write)
                        finally:
                            del self._turn[None]
                        break
                self._wait_out(turn)
        finally:
            request.waiting = False
        if isinstance(request.outcome, list):
            return request.outcome
        reason = str(request.outcome or "") or "the write was interrupted"
        raise LedgerError(reason) from request.outcome

    def _wait_out(self, turn: threading.RLock) -> None:
        with turn:
            if self._turn.get(None) is turn:
                del self._turn[None]

    def _write_waiting(self, write: Write) -> None:
        group, entries = [], []
        for _ in range(len(self._requests)):
            if (request := self._requests.popleft()).waiting:
                group.append(request)
                entries += request.entries
        if not group:
            return
        try:
            receipts = write(entries)
        except BaseException as error:
            for request in group:
                request.outcome = error
            raise
        start = 0
        for request in group:
            request.outcome = receipts[start : start + len(request.entries)]
            start += len(request.entries)


def is_held_here(lock: threading.RLock) -> bool:
    return bool(lock._is_owned())  # type: ignore[attr-defined]


def _reset_all() -> None:
    """A child of a fork has none of the parent's threads, and must not write their entries."""
    for group_commit in _LIVE:
        group_commit.reset()


_LIVE: weakref.WeakSet[GroupCommit] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
