"""Lets the threads of one process share a write: one of them writes for all that wait."""

import os
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass

from .._errors import LedgerError
from .._format.entries import Entry, Receipt

Write = Callable[[list[Entry]], list[Receipt]]


@dataclass(slots=True, eq=False)
class _Request:
    entries: list[Entry]
    outcome: list[Receipt] | BaseException | None = None


class GroupCommit:
    def __init__(self) -> None:
        self.reset()
        _LIVE.add(self)

    def reset(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._waiting: list[_Request] = []
        self._writer: int | None = None

    def submit(self, entries: list[Entry], write: Write) -> list[Receipt]:
        """Return the receipts for `entries` once some thread has written them."""
        thread = threading.get_ident()
        if self._writer == thread:
            raise LedgerError("cannot append from a signal handler that interrupted an append")
        request = _Request(entries)
        group: list[_Request] = []
        try:
            with self._changed:
                self._waiting.append(request)
                while self._writer is not None and request.outcome is None:
                    self._changed.wait()
                if request.outcome is None:
                    group, self._waiting, self._writer = self._waiting, [], thread
            if group:
                _write_group(group, write)
        except BaseException as error:
            for member in group:
                member.outcome = member.outcome or error
            raise
        finally:
            self._leave(request, led=bool(group))
        if isinstance(request.outcome, list):
            return request.outcome
        raise LedgerError(str(request.outcome) or "the write was interrupted") from request.outcome

    def _leave(self, request: _Request, *, led: bool) -> None:
        with self._changed:
            if led:
                self._writer = None
                self._changed.notify_all()
            elif request.outcome is None and request in self._waiting:
                self._waiting.remove(request)


def _write_group(group: list[_Request], write: Write) -> None:
    receipts = write([entry for request in group for entry in request.entries])
    start = 0
    for request in group:
        request.outcome = receipts[start : start + len(request.entries)]
        start += len(request.entries)


def _reset_all() -> None:
    """A child of a fork has none of the parent's threads, and must not write their entries."""
    for group_commit in _LIVE:
        group_commit.reset()


_LIVE: weakref.WeakSet[GroupCommit] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
