"""What the ledger needs from the place that keeps its lines: a file or a database."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
Location = str | os.PathLike[str]


class Reader(Protocol):
    """Every method raises `LedgerError` when the store fails."""

    def lines(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        """Each stored line, with its newline, and a position that `start` can resume it from."""

    def checkpoint(self) -> bytes | None:
        """The note of the last checkpoint."""


class Writer(Reader, Protocol):
    """A store while its lock is held."""

    def backwards(self) -> Iterator[bytes]:
        """The lines from the last to the first, at a cost that depends only on those read."""

    def append(self, lines: Sequence[bytes]) -> None:
        """Add lines, given without newlines. They are durable when `Store.locked` returns."""

    def tree(self) -> bytes | None:
        """What was saved with the last checkpoint to make the next one cheap."""

    def save_checkpoint(self, note: bytes, tree: bytes) -> None:
        """Make the lines durable, then replace the checkpoint atomically."""


class Store(Reader, Protocol):
    location: str
    """Where the ledger is, with no password."""

    def locked(self, work: Callable[[Writer], T]) -> T:
        """Run `work` as the only writer. It may be run again, but takes effect once."""

    def close(self) -> None: ...


def open_store(location: Location, *, sync: bool = True) -> Store:
    """The store that a path or URL names. Nothing is touched until it is used."""
    from ._file_store import FileStore

    return FileStore(location, sync=sync)
