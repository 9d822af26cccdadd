"""A ledger in a JSONL file.

The file is opened anew for each append, so a fork or a rotation leaves no stale state behind.
"""

import codecs
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from . import _files
from ._checkpoint import MAX_NOTE_BYTES
from ._errors import InputError, LedgerError
from ._lines import MAX_LINE_BYTES
from ._store import Location, T, Writer

# Enough to tell a line that is over the limit, without holding all of it.
_READ_LIMIT = MAX_LINE_BYTES + 16
_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT | _files.BINARY


class _FileReader:
    def __init__(self, path: str) -> None:
        self.location = path

    def lines(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        try:
            with open(self.location, "rb", buffering=256 * 1024) as file:
                if start:
                    file.seek(start)
                for line in iter(partial(file.readline, _READ_LIMIT), b""):
                    if not start and line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                        raise InputError(f"{self.location} is UTF-16; save it as UTF-8")
                    yield start, line
                    start += len(line)
                    while len(line) == _READ_LIMIT and not line.endswith(b"\n"):
                        line = file.readline(_READ_LIMIT)
                        start += len(line)
        except OSError as error:
            raise LedgerError(f"cannot read {self.location}: {error.strerror}") from error

    def checkpoint(self) -> bytes | None:
        return self._beside(".checkpoint")

    def _beside(self, suffix: str) -> bytes | None:
        try:
            with open(self.location + suffix, "rb") as file:
                return file.read(MAX_NOTE_BYTES + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise LedgerError(f"cannot read {self.location}{suffix}: {error.strerror}") from error


class FileStore(_FileReader):
    def __init__(self, path: Location, *, sync: bool) -> None:
        if not os.fspath(path):
            raise InputError("the ledger's path is empty")
        super().__init__(os.path.abspath(os.path.expanduser(path)))
        self._sync = sync
        self._named_durably: os.stat_result | None = None

    def locked(self, work: Callable[[Writer], T]) -> T:
        try:
            while True:
                descriptor = self._open()
                try:
                    with _files.exclusive(descriptor, self.location):
                        status = os.fstat(descriptor)
                        # The file may have been rotated while this writer waited for the lock.
                        if self._names(status):
                            return self._run(work, descriptor, status)
                finally:
                    os.close(descriptor)
        except OSError as error:
            raise LedgerError(f"cannot write {self.location}: {error.strerror or error}") from error

    def close(self) -> None:
        """Nothing stays open between appends."""

    def _open(self) -> int:
        try:
            return os.open(self.location, _APPEND, 0o666)
        except FileNotFoundError:
            _make_folder(os.path.dirname(self.location))
            return os.open(self.location, _APPEND, 0o666)

    def _run(self, work: Callable[[Writer], T], descriptor: int, status: os.stat_result) -> T:
        known = self._named_durably and os.path.samestat(self._named_durably, status)
        # A new file can reuse the inode of a deleted one, so an empty file always counts as new.
        if self._sync and not (known and status.st_size):
            _files.sync_folder(self.location)
            self._named_durably = status
        result = work(_FileWriter(self.location, descriptor, status.st_size, self._sync))
        if not self._names(status):
            raise LedgerError(f"{self.location} was moved or replaced during the write")
        return result

    def _names(self, status: os.stat_result) -> bool:
        try:
            return os.path.samestat(os.stat(self.location), status)
        except FileNotFoundError:
            return False


class _FileWriter(_FileReader):
    def __init__(self, path: str, descriptor: int, size: int, sync: bool) -> None:
        self.location = path
        self._descriptor = descriptor
        self._size = size
        self._sync = sync

    def backwards(self) -> Iterator[bytes]:
        position, held = self._size, b""
        while position or held:
            start = held.rfind(b"\n", 0, -1) + 1
            if start or not position or len(held) > _READ_LIMIT:
                yield held[start:]
                held = held[:start]
            else:
                step = min(position, max(4096, len(held)))
                position -= step
                held = self._read(position, step) + held

    def append(self, lines: Sequence[bytes]) -> None:
        ended = not self._size or self._read(self._size - 1, 1) == b"\n"
        _files.write_all(self._descriptor, b"\n".join([*([] if ended else [b""]), *lines, b""]))
        if self._sync:
            _files.sync_file(self._descriptor)

    def tree(self) -> bytes | None:
        return self._beside(".tree")

    def save_checkpoint(self, note: bytes, tree: bytes) -> None:
        _files.sync_file(self._descriptor)
        _files.replace_file(self.location + ".checkpoint", note)
        _files.replace_file(self.location + ".tree", tree)

    def _read(self, position: int, count: int) -> bytes:
        os.lseek(self._descriptor, position, os.SEEK_SET)
        return os.read(self._descriptor, count)


def _make_folder(folder: str) -> None:
    parent = os.path.dirname(folder)
    if parent != folder and not os.path.exists(parent):
        _make_folder(parent)
    os.makedirs(folder, exist_ok=True)
    _files.sync_folder(folder)
