"""What the ledger needs from the place that keeps its lines: a file or a database."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol, TypeVar

from .._errors import LedgerError
from .._format.lines import MAX_LINE_BYTES

T = TypeVar("T")

# Enough to tell a line that is over the limit, without holding all of it.
READ_LIMIT = MAX_LINE_BYTES + 16
LOCK_SECONDS = 60


class NoLedgerError(LedgerError):
    """There is no ledger at the location."""


class Reader(Protocol):
    """Every method raises `LedgerError` when the store fails."""

    def lines(self, start: int = 0) -> Iterator[tuple[int, bytes]]:
        """Each stored line, with its newline, and a position that `start` can resume it from.

        Streams, and leaves out what is appended meanwhile. Raises `NoLedgerError`.
        """

    def checkpoint(self) -> bytes | None:
        """The note of the last checkpoint."""

    def tree(self) -> bytes | None:
        """What was saved with the last checkpoint to make the next one cheap."""

    def witnessed(self) -> bytes | None:
        """The earlier checkpoints that are kept for their cosignatures and time stamps."""


class Writer(Reader, Protocol):
    """A store while its lock is held."""

    identity: object
    """Stays equal until another ledger takes the place of this one, as in a rotation."""
    is_new: bool
    """Whether this writer has just made it. A new file can have the identity of a deleted one."""
    left_behind: bytes | None
    """If so, the checkpoint of the one that was here before."""

    def backwards(self) -> Iterator[bytes]:
        """The lines from the last to the first, at a cost that depends only on those read."""

    def holds(self, position: int, line: bytes) -> bool:
        """Whether a line, given without its newline, stands at that position."""

    def ends_with(self, position: int, line: bytes) -> bool:
        """Whether it does, and nothing but its newline follows."""

    def append(self, lines: Sequence[bytes]) -> int:
        """Add lines, given without newlines, and give the position of the last.

        They are durable when `Store.locked` returns.
        """

    def save_checkpoint(self, note: bytes, tree: bytes | None) -> None:
        """Make the lines durable, then replace the checkpoint atomically. None keeps the tree."""

    def save_witnessed(self, notes: bytes) -> None: ...

    def waiting_for(self, job: Callable[[], T]) -> T:
        """Run a job that may be slow and does not use the store, without losing the lock."""


class Lockable(Reader, Protocol):
    def locked(self, work: Callable[[Writer], T], *, create: bool = True) -> T:
        """Run `work` as the only writer. It may be run again, but takes effect once."""


class Store(Lockable, Protocol):
    location: str
    """Where the ledger is, with no password."""

    def rename(self, target: str, first: Callable[[Lockable], T]) -> T:
        """Run `first` and move the ledger with its checkpoints, all under the lock."""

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
