"""Reading and writing a JSONL file and the files beside it."""

import codecs
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from .._errors import InputError, LedgerError
from .._format.checkpoint import MAX_NOTE_BYTES, MAX_WITNESSED_BYTES
from . import disk
from .protocol import READ_LIMIT, NoLedgerError, T, Writer


def beside(ledger: str, suffix: str) -> str:
    """A ledger's companion file. For a link that has none, it is beside the link's target."""
    return (ledger if os.path.lexists(ledger + suffix) else os.path.realpath(ledger)) + suffix


class FileReader:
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
            raise failure("read", self.location, error) from error

    def checkpoint(self) -> bytes | None:
        return self._beside(".checkpoint")

    def tree(self) -> bytes | None:
        return self._beside(".tree")

    def witnessed(self) -> bytes | None:
        return self._beside(".witnessed", MAX_WITNESSED_BYTES)

    def has(self, suffix: str) -> bool:
        return os.path.exists(beside(self.location, suffix))

    def _beside(self, suffix: str, limit: int = MAX_NOTE_BYTES) -> bytes | None:
        path = beside(self.location, suffix)
        try:
            with open(path, "rb") as file:
                return file.read(limit + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise failure("read", path, error) from error


class FileWriter(FileReader):
    def __init__(
        self,
        path: str,
        descriptor: int,
        status: os.stat_result,
        is_new: bool,
        left_behind: bytes | None,
    ) -> None:
        self.location = path
        self._descriptor = descriptor
        self.found = status
        self._size = status.st_size
        self.identity: object = (status.st_dev, status.st_ino)
        self._ended = False
        self.is_new = is_new
        self.left_behind = left_behind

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
                held = disk.read_at(self._descriptor, step, position) + held

    def holds(self, position: int, line: bytes) -> bool:
        return disk.read_at(self._descriptor, len(line), position) == line

    def ends_with(self, position: int, line: bytes) -> bool:
        self._ended = position + len(line) + 1 == self._size and self.holds(position, line + b"\n")
        return self._ended

    def locked(self, work: Callable[[Writer], T], *, create: bool = True) -> T:
        """The lock is held already."""
        return work(self)

    def waiting_for(self, job: Callable[[], T]) -> T:
        return job()

    def append(self, lines: Sequence[bytes]) -> int:
        ended = self._ended or not self._size or self.holds(self._size - 1, b"\n")
        data = b"\n".join([*([] if ended else [b""]), *lines, b""])
        self.check_undisturbed()
        disk.write_all(self._descriptor, data)
        self._size += len(data)
        return self._size - len(lines[-1]) - 1

    def sync_appended(self) -> None:
        if self._size == self.found.st_size:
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
            if os.path.samestat(os.fstat(file.fileno()), self.found):
                file.seek(self.found.st_size)
                appended = file.read()
                file.seek(self.found.st_size)
                file.write(appended)

    def check_undisturbed(self) -> None:
        """Programs that rotate or restore files do not take the lock."""
        now = status_of(self.location)
        if now is None or (now.st_dev, now.st_ino) != self.identity or now.st_size != self._size:
            raise LedgerError(f"{self.location} was moved, replaced or cut during the write")

    def save_checkpoint(self, note: bytes, tree: bytes | None) -> None:
        disk.sync_file(self._descriptor)
        self._replace(".checkpoint", note)
        if tree is not None:
            self._replace(".tree", tree, durable=False)

    def save_witnessed(self, notes: bytes) -> None:
        self._replace(".witnessed", notes)

    def _replace(self, suffix: str, data: bytes, *, durable: bool = True) -> None:
        path = beside(self.location, suffix)
        disk.replace_file(path, data, self.check_undisturbed, durable=durable)


def failure(verb: str, path: str, error: OSError) -> LedgerError:
    kind = NoLedgerError if isinstance(error, FileNotFoundError) else LedgerError
    return kind(f"cannot {verb} {path}: {error.strerror or error}")


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None
