"""What a witness remembers, in SQLite: the latest checkpoint of each ledger, and its keys."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import Any

from .._errors import LedgerError
from .._format.checkpoint import Checkpoint

_TABLES = """
    create table if not exists ledgers (
        origin_hash text primary key,
        origin text not null,
        size integer not null,
        note text not null,
        first_seen text not null,
        last_seen text not null
    );
    create table if not exists signers (
        key text, origin_hash text, primary key (key, origin_hash)
    );
"""
_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"
_SAVE = f"""
    insert into ledgers values (?, ?, ?, ?, {_NOW}, {_NOW}) on conflict (origin_hash)
    do update set size = excluded.size, note = excluded.note, last_seen = excluded.last_seen
"""
_LIST = """
    select key, origin, size, first_seen, last_seen from signers join ledgers using (origin_hash)
    where ?1 is null or key = ?1 order by key, ledgers.rowid
"""


class Memory:
    """Several threads and processes may share one file. Raises `LedgerError` when it fails."""

    def __init__(self, path: str) -> None:
        self._path = path

    def create(self) -> None:
        with self._connected() as database:
            database.executescript(_TABLES)

    def advance(
        self, origin: str, keys: Iterable[str], step: Callable[[Checkpoint | None], Checkpoint]
    ) -> None:
        """Replace a ledger's checkpoint by what `step` makes of it, atomically and durably."""
        name = sha256(origin.encode()).hexdigest()
        with self._connected() as database:
            database.execute("pragma synchronous = extra")
            database.execute("begin immediate")
            note = _note(database, name)
            latest = step(None if note is None else Checkpoint.parse(note))
            database.execute(_SAVE, (name, origin, latest.size, str(latest)))
            for key in keys:
                database.execute("insert or ignore into signers values (?, ?)", (key, name))
            database.execute("commit")

    def note(self, origin_hash: str) -> str | None:
        with self._connected() as database:
            return _note(database, origin_hash)

    def ledgers(self, key: str | None = None) -> list[dict[str, Any]]:
        with self._connected() as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(_LIST, (key,))]

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as database:
                yield database
        except sqlite3.Error as error:
            raise LedgerError(f"cannot use the witness's database {self._path}: {error}") from None


def _note(database: sqlite3.Connection, origin_hash: str) -> str | None:
    rows = database.execute("select note from ledgers where origin_hash = ?", (origin_hash,))
    return next((note for (note,) in rows.fetchall()), None)
