"""A ledger in a JSONL file: making it, locking it and moving it.

Each append looks anew at what the path leads to, so a rotation leaves no stale state behind.
"""

import os
import stat
from collections.abc import Callable
from functools import partial
from hashlib import sha256

from .._errors import InputError, LedgerError
from . import disk, locks
from .file import FileReader, FileWriter, beside, failure, status_of
from .open_files import OpenFile, keep, open_file, take
from .protocol import LOCK_SECONDS, Lockable, T, Writer

# The checkpoint comes last: while it is in place, a writer looks for the others.
_COMPANIONS = (".tree", ".witnessed", ".checkpoint")


class FileStore(FileReader):
    def __init__(self, path: str, *, sync: bool) -> None:
        if not path:
            raise InputError("the ledger's path is empty")
        super().__init__(os.path.abspath(os.path.expanduser(path)))
        self._sync = sync
        self._named_durably: object = None

    def locked(self, work: Callable[[Writer], T], *, create: bool = True) -> T:
        return self._locked(partial(self._run, work), create)

    def rename(self, target: str, first: Callable[[Lockable], T]) -> T:
        target = os.path.abspath(os.path.expanduser(target))

        def move(writer: FileWriter) -> T:
            if any(os.path.lexists(target + suffix) for suffix in ("", *_COMPANIONS)):
                raise InputError(f"{target} or its checkpoint exists, and is never overwritten")
            result = first(writer)
            # Linked first and unlinked last, so that a crash leaves each name with its checkpoint.
            disk.make_folder(os.path.dirname(target))
            moved = [suffix for suffix in _COMPANIONS if writer.has(suffix)]
            for suffix in [*moved, ""]:
                os.link(os.path.realpath(beside(self.location, suffix)), target + suffix)
            disk.sync_folder(target)
            self._remove(moved)
            return result

        return self._locked(move, create=False)

    def close(self) -> None:
        if file := take(self.location):
            file.close()

    def _locked(self, job: Callable[[FileWriter], T], create: bool) -> T:
        def attempt() -> list[T]:
            # The file may have been rotated, or made read-only, since it was opened.
            status = status_of(path)
            if status is None or status[:3] != file.signs:
                return []
            return [job(FileWriter(path, file.fileno(), status, created, left_behind))]

        path = self.location
        try:
            while True:
                kept = take(path)
                file, created, left_behind = (kept, False, None) if kept else self._open(create)
                try:
                    results = locks.while_locked(file, path, LOCK_SECONDS, attempt)
                except BaseException:
                    file.close()
                    raise
                if results:
                    keep(path, file)
                    return results[0]
                file.close()
        except OSError as error:
            raise failure("write", path, error) from error

    def _open(self, create: bool) -> tuple[OpenFile, bool, bytes | None]:
        try:
            return open_file(self.location, create=False), False, None
        except FileNotFoundError:
            if not create:
                raise
        disk.make_folder(os.path.dirname(self.location))
        left_behind = self._among_makers(self._set_aside) if self.has(".checkpoint") else None
        return open_file(self.location, create=True), True, left_behind

    def _among_makers(self, job: Callable[[], T]) -> T:
        """Keeps apart those who move companions while there is no ledger to lock."""
        path = self.location + ".lock"
        with open_file(path, create=True) as file:
            return locks.while_locked(file, path, LOCK_SECONDS, job)

    def _set_aside(self) -> bytes | None:
        """Keep the checkpoints of a ledger that was moved or deleted without them."""
        if (note := self.checkpoint()) is None or os.path.exists(self.location):
            return None
        for suffix in filter(self.has, _COMPANIONS):
            path = beside(self.location, suffix)
            if suffix == ".tree":
                os.unlink(path)
            else:
                os.replace(path, f"{self.location}.{sha256(note).hexdigest()[:12]}{suffix}")
        return note

    def _remove(self, companions: list[str]) -> None:
        def unlink() -> None:
            for path in paths:
                os.unlink(path)

        paths = [os.path.realpath(self.location), *(beside(self.location, s) for s in companions)]
        self._among_makers(unlink)
        disk.sync_folder(self.location)

    def _run(self, work: Callable[[Writer], T], writer: FileWriter) -> T:
        status = writer.found
        if not stat.S_ISREG(status.st_mode):
            raise LedgerError(f"cannot write {self.location}: it is not a regular file")
        # A new file can reuse the inode of a deleted one, so an empty file always counts as new.
        if self._sync and not (status.st_size and self._named_durably == writer.identity):
            disk.sync_folder(self.location)
            self._named_durably = writer.identity
        try:
            result = work(writer)
        except LedgerError:
            # What was read by the ledger's name may have been another ledger's.
            writer.check_undisturbed()
            raise
        if self._sync:
            writer.sync_appended()
        writer.check_undisturbed()
        return result
