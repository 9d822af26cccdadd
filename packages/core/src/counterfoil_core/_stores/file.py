"""A ledger in a JSONL file.

The file is opened anew for each append, so a fork or a rotation leaves no stale state behind.
"""

import codecs
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from .._errors import InputError, LedgerError
from .._format.checkpoint import MAX_NOTE_BYTES
from . import disk
from .protocol import LOCK_SECONDS, READ_LIMIT, T, Writer


def beside(ledger: str, suffix: str) -> str:
    """A ledger's companion file. For a link that has none, it is beside the link's target."""
    return (ledger if os.path.lexists(ledger + suffix) else os.path.realpath(ledger)) + suffix


class _FileReader:
    def __init__(self, path: str) -> None:
        self.location = path

    def lines(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        try:
            with open(self.location, "rb", buffering=256 * 1024) as file:
                status = os.fstat(file.fileno())
                # Reading on would chase a live writer, and take the rest of its line for another.
                end = status.st_size if stat.S_ISREG(status.st_mode) else sys.maxsize
                if start:
                    file.seek(start)
                while start < end and (line := file.readline(min(READ_LIMIT, end - start))):
                    if not start and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                        raise InputError(f"{self.location} is UTF-16; save it as UTF-8")
                    yield start, line
                    start += len(line)
                    while len(line) == READ_LIMIT and not line.endswith(b"\n"):
                        line = file.readline(READ_LIMIT)
                        start += len(line)
        except OSError as error:
            raise LedgerError(f"cannot read {self.location}: {error.strerror}") from error

    def checkpoint(self) -> bytes | None:
        return self._beside(".checkpoint")

    def _beside(self, suffix: str) -> bytes | None:
        path = beside(self.location, suffix)
        try:
            with open(path, "rb") as file:
                return file.read(MAX_NOTE_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise LedgerError(f"cannot read {path}: {error.strerror}") from error


class FileStore(_FileReader):
    def __init__(self, path: str, *, sync: bool) -> None:
        if not path:
            raise InputError("the ledger's path is empty")
        super().__init__(os.path.abspath(os.path.expanduser(path)))
        self._sync = sync
        self._named_durably: os.stat_result | None = None

    def locked(self, work: Callable[[Writer], T]) -> T:
        try:
            while True:
                descriptor = self._open()
                try:
                    with disk.exclusive(descriptor, self.location, LOCK_SECONDS):
                        status = os.fstat(descriptor)
                        # The file may have been rotated while this writer waited for the lock.
                        if _names(self.location, status, status.st_size):
                            return self._run(work, descriptor, status)
                finally:
                    disk.close_private(descriptor)
        except OSError as error:
            raise LedgerError(f"cannot write {self.location}: {error.strerror or error}") from error

    def close(self) -> None:
        """Nothing stays open between appends."""

    def _open(self) -> int:
        try:
            return disk.open_private(self.location)
        except FileNotFoundError:
            _make_folder(os.path.dirname(self.location))
            return disk.open_private(self.location)

    def _run(self, work: Callable[[Writer], T], descriptor: int, status: os.stat_result) -> T:
        if not stat.S_ISREG(status.st_mode):
            raise LedgerError(f"cannot write {self.location}: it is not a regular file")
        known = self._named_durably and os.path.samestat(self._named_durably, status)
        # A new file can reuse the inode of a deleted one, so an empty file always counts as new.
        if self._sync and not (known and status.st_size):
            disk.sync_folder(self.location)
            self._named_durably = status
        writer = _FileWriter(self.location, descriptor, status)
        result = work(writer)
        if self._sync:
            writer.sync_appended()
        writer.check_undisturbed()
        return result


class _FileWriter(_FileReader):
    def __init__(self, path: str, descriptor: int, status: os.stat_result) -> None:
        self.location = path
        self._descriptor = descriptor
        self._found = status
        self._size = status.st_size

    def backwards(self) -> Iterator[bytes]:
        position, held = self._size, b""
        while position or held:
            start = held.rfind(b"\n", 0, -1) + 1
            if start or not position or len(held) > READ_LIMIT:
                yield held[start:]
                held = held[:start]
            else:
                step = min(position, max(4096, len(held)))
                position -= step
                held = self._read(position, step) + held

    def append(self, lines: Sequence[bytes]) -> None:
        ended = not self._size or self._read(self._size - 1, 1) == b"\n"
        data = b"\n".join([*([] if ended else [b""]), *lines, b""])
        self.check_undisturbed()
        disk.write_all(self._descriptor, data)
        self._size += len(data)

    def sync_appended(self) -> None:
        if self._size == self._found.st_size:
            return
        try:
            disk.sync_file(self._descriptor)
        except OSError:
            with suppress(OSError):
                self._write_again()
            raise

    def _write_again(self) -> None:
        """After a failed sync the kernel may go on serving bytes that it will never write.

        The next sync would then succeed, and acknowledge records that link to a hole. Writing the
        same bytes to the same place puts them back among those that it must write.
        """
        with open(self.location, "r+b") as file:
            if os.path.samestat(os.fstat(file.fileno()), self._found):
                file.seek(self._found.st_size)
                appended = file.read()
                file.seek(self._found.st_size)
                file.write(appended)

    def check_undisturbed(self) -> None:
        """Programs that rotate or restore files do not take the lock."""
        if not _names(self.location, self._found, self._size):
            raise LedgerError(f"{self.location} was moved, replaced or cut during the write")

    def tree(self) -> bytes | None:
        return self._beside(".tree")

    def save_checkpoint(self, note: bytes, tree: bytes) -> None:
        disk.sync_file(self._descriptor)
        self.check_undisturbed()
        disk.replace_file(beside(self.location, ".checkpoint"), note)
        disk.replace_file(beside(self.location, ".tree"), tree)

    def _read(self, position: int, count: int) -> bytes:
        os.lseek(self._descriptor, position, os.SEEK_SET)
        return os.read(self._descriptor, count)


def _names(path: str, file: os.stat_result, size: int) -> bool:
    """Whether `path` still leads to `file`, and that has `size` bytes."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return False
    return os.path.samestat(status, file) and status.st_size == size


def _make_folder(folder: str) -> None:
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.exists(parent):
        _make_folder(parent)
    os.makedirs(folder, exist_ok=True)
    disk.sync_folder(folder)
