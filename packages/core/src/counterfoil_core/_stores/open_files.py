"""The files that writers lock. A few stay open between appends, since opening one is slow.

A fork gets no copy of any, which would keep the lock of a killed parent.
"""

import io
import os
import sys
import threading
import weakref

# Windows cannot move or delete a file that is open.
_MOST_KEPT = 0 if sys.platform == "win32" else 8


class OpenFile(io.FileIO):
    """A file for appending. Whoever has it is its only user."""

    signs: tuple[int, ...]
    """Its mode, inode and device when it was opened."""

    __del__ = io.FileIO.close  # dropping one is no leak to warn of


_open: weakref.WeakSet[OpenFile] = weakref.WeakSet()
_kept: dict[str, OpenFile] = {}
_forking = threading.RLock()


def open_file(path: str, *, create: bool) -> OpenFile:
    with _forking:
        file = OpenFile(path, "a+", opener=None if create else _open_existing)
        _open.add(file)
    file.signs = os.fstat(file.fileno())[:3]
    return file


def keep(path: str, file: OpenFile) -> None:
    """Leave a file that is not locked to the next `take`."""
    _kept[path] = file
    if len(_kept) > _MOST_KEPT:
        _kept.clear()


def take(path: str) -> OpenFile | None:
    """The file that was kept, to which `path` may no longer lead."""
    return _kept.pop(path, None)


def _open_existing(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_CREAT)


def _close_in_child() -> None:
    _forking.release()
    for file in list(_open):
        file.close()
    _kept.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_forking.acquire, after_in_parent=_forking.release, after_in_child=_close_in_child
    )
