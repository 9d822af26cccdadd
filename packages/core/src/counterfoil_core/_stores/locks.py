"""The lock on a ledger's file, which processes get in the order in which they asked for it."""

import io
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from .open_files import open_file
from .protocol import T

if sys.platform == "win32":
    from filelock import FileLock

    def while_locked(file: io.FileIO, path: str, seconds: float, job: Callable[[], T]) -> T:
        # A Windows lock on the ledger itself would shut readers out.
        with FileLock(path + ".lock", timeout=seconds):
            return job()

else:
    import fcntl

    # A short wait is not worth one more file beside the ledger.
    _QUEUE_AFTER_SECONDS = 0.02
    # A waiter that is suspended holds up the others for no longer than this.
    _TURN_MICROSECONDS = 2_000_000

    def while_locked(file: io.FileIO, path: str, seconds: float, job: Callable[[], T]) -> T:
        """Run `job` under the lock. If an interrupt skips the unlocking, closing `file` does it."""
        queue_path = path + ".lock"
        if os.access(queue_path, os.F_OK) or not _try_lock(file):
            _wait_for(file, queue_path, seconds)
        try:
            return job()
        finally:
            # Closing would not release it while a process that is being spawned has a copy.
            fcntl.flock(file, fcntl.LOCK_UN)

    def _wait_for(file: io.FileIO, queue_path: str, seconds: float) -> None:
        """A blocking flock has no timeout and no order, so waiters queue in another file.

        Each locks the byte whose offset is its time of arrival, and takes its turn when no
        earlier byte is locked. The queue only orders: the flock alone keeps writers apart.
        """
        start, queue, ticket = time.monotonic(), None, time.time_ns() // 1000
        try:
            while True:
                waited = time.monotonic() - start
                if not queue and (waited > _QUEUE_AFTER_SECONDS or os.access(queue_path, os.F_OK)):
                    with suppress(OSError):
                        queue = open_file(queue_path, create=True)
                first = not queue or _is_first(queue, ticket)
                if first and _try_lock(file):
                    return
                if waited > seconds:
                    raise TimeoutError("another writer held the ledger's lock for too long")
                time.sleep(0.0001 if first and waited < 0.1 else 0.0005)
        finally:
            if queue:
                queue.close()

    def _is_first(queue: io.FileIO, ticket: int) -> bool:
        earliest = time.time_ns() // 1000 - _TURN_MICROSECONDS
        try:
            # Taken each time: a process loses these locks when any of its threads closes the file.
            fcntl.lockf(queue, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, ticket)
            if earliest < ticket:
                fcntl.lockf(queue, fcntl.LOCK_EX | fcntl.LOCK_NB, ticket - earliest, earliest)
                fcntl.lockf(queue, fcntl.LOCK_UN, ticket - earliest, earliest)
        except OSError as error:
            return not isinstance(error, BlockingIOError | PermissionError)
        return True

    def _try_lock(file: io.FileIO) -> bool:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True
