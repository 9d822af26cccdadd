"""Work that follows an append without holding it up, and is not left undone at exit."""

import _thread
import atexit
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable

from .._errors import CounterfoilError, EvidenceError
from .._log import warn
from .group_commit import is_held_here

_LONGEST_BACKOFF_SECONDS = 30.0


class Chore:
    """A job that a thread runs `delay` seconds after it is asked for, and again if it fails."""

    def __init__(self, job: Callable[[], object], delay: float) -> None:
        self._job = job
        self._delay = delay
        self.reset()
        _process.chores.add(self)

    def reset(self) -> None:
        self._due = False
        self._failure = ""
        self._backoff = 0.0
        self._has_thread = threading.Lock()
        self._running = threading.RLock()

    def request(self) -> None:
        self._due = True
        if _process.exiting:
            self.finish_or_warn()
        elif not self._has_thread.locked():
            _process.watch_exit()
            try:
                # `Thread.start` waits on locks that a KeyboardInterrupt can leave held.
                _thread.start_new_thread(self._work, ())
            except RuntimeError:
                self.finish_or_warn()

    def cancel(self) -> bool:
        """Say whether the job was owed, to a caller that does it instead."""
        owed, self._due, self._failure = self._due or bool(self._failure), False, ""
        return owed

    def finish(self) -> None:
        """Wait for the job if it is running, and run it now if it is owed."""
        if not is_held_here(self._running):
            with self._running:
                if self.cancel():
                    try:
                        self._job()
                    except BaseException as error:
                        # The caller is told of an error, but an interrupt leaves the job undone.
                        self._due |= not isinstance(error, Exception)
                        raise

    def finish_or_warn(self) -> None:
        try:
            self.finish()
        except CounterfoilError as error:
            warn(error)

    def _work(self) -> None:
        while self._due and not _process.exiting and self._has_thread.acquire(blocking=False):
            try:
                time.sleep(max(self._delay, self._backoff))
                longer = min(2 * self._backoff + 0.1, _LONGEST_BACKOFF_SECONDS)
                self._backoff = 0 if self._attempt() else longer
            finally:
                self._has_thread.release()

    def _attempt(self) -> bool:
        with self._running:
            if not self._due or _process.exiting:
                return True
            earlier, self._due, self._failure = self._failure, False, ""
            try:
                self._job()
            except CounterfoilError as error:
                self._failure = str(error)
                # Bad evidence does not mend with time, as a store or a witness that is away may.
                self._due |= not isinstance(error, EvidenceError)
                if self._failure != earlier:
                    warn(error)
                return False
            return True


class _Process:
    def __init__(self) -> None:
        self.chores: weakref.WeakSet[Chore] = weakref.WeakSet()
        self.exiting = False
        self._watched = False

    def watch_exit(self) -> None:
        """A child of `multiprocessing` exits without running `atexit`."""
        if not self._watched and (util := sys.modules.get("multiprocessing.util")):
            self._watched = True
            util.Finalize(None, self.exit, exitpriority=0)

    def exit(self) -> None:
        self.exiting = True
        for chore in list(self.chores):
            chore.finish_or_warn()

    def after_fork(self) -> None:
        """What the parent owes stays the parent's."""
        self._watched = False
        for chore in self.chores:
            chore.reset()


_process = _Process()
atexit.register(_process.exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_process.after_fork)
