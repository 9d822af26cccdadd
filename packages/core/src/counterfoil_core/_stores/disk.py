"""Locking and syncing files on POSIX systems and on Windows."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

BINARY = getattr(os, "O_BINARY", 0)

_private: set[int] = set()
_forking = threading.RLock()

if sys.platform == "win32":
    from filelock import FileLock

    @contextmanager
    def exclusive(descriptor: int, path: str, seconds: float) -> Iterator[None]:
        # A Windows lock on the ledger itself would shut readers out.
        with FileLock(path + ".lock", timeout=seconds):
            yield

    def sync_folder(path: str) -> None:
        """Windows cannot sync a folder; NTFS journals the names of its files."""

else:
    import fcntl

    @contextmanager
    def exclusive(descriptor: int, path: str, seconds: float) -> Iterator[None]:
        deadline = time.monotonic() + seconds
        # A blocking flock has no timeout, and the holder may be a process that is suspended.
        while not _try_lock(descriptor):
            if time.monotonic() > deadline:
                raise TimeoutError("another writer held the ledger's lock for too long")
            time.sleep(0.001)
        try:
            yield
        finally:
            # Closing would not release it while a process that is being spawned has a copy.
            fcntl.flock(descriptor, fcntl.LOCK_UN)

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def sync_folder(path: str) -> None:
        """Make the name of the file at `path` durable."""
        descriptor = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _close_in_child() -> None:
        _forking.release()
        while _private:
            os.close(_private.pop())

    os.register_at_fork(
        before=_forking.acquire, after_in_parent=_forking.release, after_in_child=_close_in_child
    )


def open_private(path: str) -> int:
    """Open for appending. A fork gets no copy, which would keep the lock of a killed parent."""
    with _forking:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | BINARY, 0o666)
        _private.add(descriptor)
    return descriptor


def close_private(descriptor: int) -> None:
    _private.discard(descriptor)
    os.close(descriptor)


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        # On macOS, fsync leaves the data in the drive's cache.
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def write_all(descriptor: int, data: bytes) -> None:
    written = os.write(descriptor, data)
    while written < len(data):
        written += os.write(descriptor, memoryview(data)[written:])


def replace_file(path: str, data: bytes) -> None:
    """Give `path` new contents, so that a crash leaves either the old ones or the new."""
    draft = f"{path}.{os.urandom(4).hex()}.new"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o666)
    try:
        try:
            write_all(descriptor, data)
            sync_file(descriptor)
        finally:
            os.close(descriptor)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise
    sync_folder(path)
