"""What the ledger needs from the place that keeps its lines: a file or a database."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol, TypeVar

from .._format.lines import MAX_LINE_BYTES

T = TypeVar("T")

# Enough to tell a line that is over the limit, without holding all of it.
READ_LIMIT = MAX_LINE_BYTES + 16
LOCK_SECONDS = 60


class Reader(Protocol):
    """Every method raises `LedgerError` when the store fails."""

    def lines(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        """Each stored line, with its newline, and a position that `start` can resume it from.

        Streams, and leaves out what is appended meanwhile. A missing ledger is an error.
        """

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


def snapshot(store: Reader) -> tuple[bytes | None, Iterator[tuple[int, bytes]]]:
    """A checkpoint and the lines, read so that a live writer cannot make them disagree."""
    # The checkpoint comes first, or it could cover more records than are read.
    note, lines = store.checkpoint(), store.lines()
    if note is not None:
        return note, lines
    first = list(islice(lines, 1))
    # A ledger's first checkpoint is saved before its first record, perhaps just now.
    if (note := store.checkpoint()) is not None:
        return note, store.lines()
    return None, chain(first, lines)
