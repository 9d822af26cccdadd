"""What the ledger needs from the place that keeps its lines: a file or a database."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from ._errors import InputError
from ._lines import MAX_LINE_BYTES

T = TypeVar("T")
Location = str | os.PathLike[str]

# Enough to tell a line that is over the limit, without holding all of it.
READ_LIMIT = MAX_LINE_BYTES + 16
LOCK_SECONDS = 60

_MEANT_AS_URL = re.compile(
    r"""
    \w\w://                     # any scheme, but no Windows drive
    | ^\w[\w+]+:[/\\]           # a URL that went through pathlib
    | \bpostgres(ql)?:
    | :[^/\\:]*@                # USER:PASSWORD@HOST
    | \bpassword\s*=            # libpq's other notation
    """,
    re.IGNORECASE | re.VERBOSE,
)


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


def open_store(location: Location, *, sync: bool = True) -> Store:
    """The store that a path or URL names. Nothing is touched until it is used."""
    text = os.fspath(location)
    if text.strip().lower().startswith(("postgresql://", "postgres://")):
        return _open_postgres(text.strip(), sync)
    if _MEANT_AS_URL.search(text):
        # Not quoted, and not made into a folder: it may hold a password.
        raise InputError(
            "the ledger's location looks like a URL of another kind, or a damaged one; give a "
            "file's path, or a string that starts with postgresql://"
        )
    from ._file_store import FileStore

    return FileStore(text, sync=sync)


def _open_postgres(url: str, sync: bool) -> Store:
    try:
        from ._postgres_store import PostgresStore
    except ImportError as error:
        raise InputError(
            "a postgresql:// ledger needs psycopg: install the extra counterfoil-core[postgres]"
        ) from error
    return PostgresStore(url, sync=sync)
