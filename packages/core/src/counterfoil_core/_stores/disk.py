"""Writing and syncing files on POSIX systems and on Windows."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

BINARY = getattr(os, "O_BINARY", 0)

if sys.platform == "win32":

    def read_at(descriptor: int, count: int, position: int) -> bytes:
        os.lseek(descriptor, position, os.SEEK_SET)
        return os.read(descriptor, count)

else:
    read_at = os.pread


def sync_folder(path: str) -> None:
    """Make the name of the file at `path` durable. Windows cannot, but NTFS journals names."""
    if sys.platform != "win32":
        descriptor = os.open(os.path.dirname(os.path.realpath(path)), os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: str, mode: int = 0o777) -> None:
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.exists(parent):
        make_folder(parent)
    os.makedirs(folder, mode, exist_ok=True)
    sync_folder(folder)


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync leaves the data in the drive's cache.
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def write_all(descriptor: int, data: bytes) -> None:
    written = os.write(descriptor, data)
    while written < len(data):
        written += os.write(descriptor, memoryview(data)[written:])


def replace_file(
    path: str, data: bytes, check: Callable[[], None], *, durable: bool = True
) -> None:
    """Give `path` new contents at once, unless `check` raises at the last moment.

    If `durable`, a crash leaves either the old contents or the new.
    """
    draft = f"{path}.{os.urandom(4).hex()}.new"
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, 0o666)
    try:
        try:
            write_all(descriptor, data)
            if durable:
                sync_file(descriptor)
        finally:
            os.close(descriptor)
        check()
        os.replace(draft, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise
    if durable:
        sync_folder(path)
