"""Locking and syncing files on POSIX systems and on Windows."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

BINARY = getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    from filelock import FileLock

    @contextmanager
    def exclusive(descriptor: int, path: str) -> Iterator[None]:
        # A Windows lock on the ledger itself would shut readers out.
        with FileLock(path + ".lock"):
            yield

    def sync_folder(path: str) -> None:
        """Windows cannot sync a folder; NTFS journals the names of its files."""

else:
    import fcntl

    @contextmanager
    def exclusive(descriptor: int, path: str) -> Iterator[None]:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing would not release it if a fork has copied the descriptor meanwhile.
            fcntl.flock(descriptor, fcntl.LOCK_UN)

    def sync_folder(path: str) -> None:
        """Make the name of the file at `path` durable."""
        descriptor = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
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
