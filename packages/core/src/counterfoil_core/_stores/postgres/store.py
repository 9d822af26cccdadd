"""A ledger in PostgreSQL. Rows are only ever selected and inserted.

An advisory lock orders the writers. The primary key would refuse a second record at a position
even without it, so the chain cannot fork.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, Generic

import psycopg
from psycopg import errors, sql

from ..._errors import InputError, LedgerError
from ..._format.checkpoint import MAX_WITNESSED_BYTES
from ..protocol import READ_LIMIT, Lockable, NoLedgerError, T, Writer
from .sessions import Session, shared_sessions
from .url import Url

_CREATE = """
    select pg_advisory_xact_lock(hashtext('counterfoil tables'));
    create table if not exists counterfoil_records (
        ledger text collate "C",
        position bigint check (position >= 0),
        line bytea not null,
        primary key (ledger, position)
    );
    create table if not exists counterfoil_checkpoints (
        ledger text collate "C",
        number bigint,
        note bytea not null,
        tree bytea not null,
        primary key (ledger, number)
    );
    commit
"""
_LINE = f"substring(line for {READ_LIMIT})"
_LAST = f"""
    select position, {_LINE} from counterfoil_records
    where ledger = %s and position <= %s order by position desc limit 1
"""
# At most 2,000 lines and about 4 MB, so that reading takes little memory however long lines are.
_PAGE = f"""
    select position, {_LINE} from (
        select position, line, sum(length(line)) over (order by position) - length(line) as before
        from counterfoil_records
        where ledger = %s and position between %s and %s order by position limit 2000
    ) page where before < 4000000 order by position
"""
_INSERT = """
    insert into counterfoil_records (ledger, position, line)
    select %s, %s + number, line from unnest(%b::bytea[]) with ordinality as batch (line, number)
"""
_LAST_CHECKPOINT = f"""
    select number, substring(note for {MAX_WITNESSED_BYTES + 1}), tree from counterfoil_checkpoints
    where ledger = %s order by number desc limit 1
"""
_INSERT_CHECKPOINT = """
    insert into counterfoil_checkpoints (ledger, number, note, tree) values (%s, %s, %b, %b)
"""
_END = 2**63 - 1
# No ledger's name has a space, and a table of their own would need new grants.
_WITNESSED = " witnessed"

Row = tuple[int, bytes]


class _Reader(ABC):
    _name: str

    @abstractmethod
    def _select(self, query: str, *values: object) -> list[Any]: ...

    def checkpoint(self) -> bytes | None:
        return self._saved(self._name)[1]

    def tree(self) -> bytes | None:
        return self._saved(self._name)[2]

    def witnessed(self) -> bytes | None:
        return self._saved(self._name + _WITNESSED)[1]

    def _saved(self, name: str) -> tuple[int, bytes | None, bytes | None]:
        rows = self._select(_LAST_CHECKPOINT, name)
        return rows[0] if rows else (0, None, None)

    def _row_up_to(self, position: int) -> Row | None:
        return next(iter(self._select(_LAST, self._name, position)), None)

    def _lines(self, start: int, last: Row | None) -> Iterator[Row]:
        while last and start <= last[0]:
            if not (page := self._select(_PAGE, self._name, start, last[0])):
                raise LedgerError("records left the database while the ledger was being read")
            for position, line in page:
                yield position, line + b"\n"
            start = page[-1][0] + 1


class PostgresStore(_Reader):
    def __init__(self, text: str, *, sync: bool) -> None:
        url = Url.parse(text)
        self.location = url.shown
        self._name = url.ledger
        self._sync = sync
        self._sessions = shared_sessions(url.parameters)
        key = int.from_bytes(sha256(b"counterfoil " + url.ledger.encode()).digest()[:8]) >> 1
        last = _LAST % (sql.quote(url.ledger), _END)
        self._lock_and_read = f"select pg_advisory_xact_lock({key}); {last}"

    def lines(self, start: int = 0) -> Iterator[Row]:
        if last := self._row_up_to(_END):
            yield from self._lines(start, last)
        elif self.checkpoint() is None:
            raise NoLedgerError(
                f"cannot read {self.location}: the database has no ledger named {self._name!r}"
            )

    def locked(self, work: Callable[[Writer], T], *, create: bool = True) -> T:
        attempts = _Attempts(work)
        try:
            return self._sessions.run(lambda session: attempts.run(self._begin(session)), self)
        except (psycopg.Error, UnicodeError) as error:
            doubt = "; the records may or may not be stored" if attempts.in_doubt else ""
            raise LedgerError(f"cannot write {self.location}: {_cause(error)}{doubt}") from None

    def rename(self, target: str, first: Callable[[Lockable], T]) -> T:
        raise InputError("a ledger in PostgreSQL is not rotated; write to another ?ledger=NAME")

    def close(self) -> None:
        self._sessions.release(self)

    def _begin(self, session: Session) -> "_Transaction":
        connection = session.connection
        try:
            cursor = connection.execute(session.begin + self._lock_and_read)
        except errors.UndefinedTable:
            connection.execute("rollback;" + session.begin + _CREATE)
            cursor = connection.execute(session.begin + self._lock_and_read)
        while cursor.nextset():
            pass
        return _Transaction(session, self._name, cursor.fetchone(), self._sync)

    def _select(self, query: str, *values: object) -> list[Any]:
        try:
            return self._sessions.run(
                lambda session: _fetch(session.connection, query, *values), self
            )
        except errors.UndefinedTable:
            return []
        except (psycopg.Error, UnicodeError) as error:
            raise LedgerError(f"cannot read {self.location}: {_cause(error)}") from None


class _Transaction(_Reader):
    """One ledger while its lock is held. Errors stay psycopg's, so that they can be retried."""

    def __init__(self, session: Session, name: str, last: Row | None, sync: bool) -> None:
        self._session = session
        self._connection = session.connection
        self._name = name
        self._last = last
        self._sync = sync
        self.identity: object = name
        self.is_new = False
        self.left_behind: bytes | None = None
        self.appended: Row | None = None

    def lines(self, start: int = 0) -> Iterator[Row]:
        return self._lines(start, self._last)

    def backwards(self) -> Iterator[bytes]:
        row = self._last
        while row:
            yield row[1] + b"\n"
            row = self._row_up_to(row[0] - 1)

    def holds(self, position: int, line: bytes) -> bool:
        return self._row_up_to(position) == (position, line)

    def ends_with(self, position: int, line: bytes) -> bool:
        return self._last == (position, line)

    def append(self, lines: Sequence[bytes]) -> int:
        position = self._last[0] if self._last else -1
        self._connection.execute(_INSERT, (self._name, position, list(lines)))
        self._last = self.appended = (position + len(lines), lines[-1])
        return self._last[0]

    def save_checkpoint(self, note: bytes, tree: bytes | None) -> None:
        self._save(self._name, note, tree)

    def save_witnessed(self, notes: bytes) -> None:
        self._save(self._name + _WITNESSED, notes, b"")

    def waiting_for(self, job: Callable[[], T]) -> T:
        return self._session.kept_alive(job)

    def commit(self) -> None:
        unsynced = "" if self._sync else "set local synchronous_commit = off;"
        self._connection.execute(unsynced + "commit")

    def _save(self, name: str, note: bytes, tree: bytes | None) -> None:
        # The server's log is sequential, so this commit makes every earlier one durable too.
        self._sync = True
        number, saved_note, saved_tree = self._saved(name)
        tree = tree or saved_tree or b""
        if (saved_note, saved_tree) != (note, tree):
            self._connection.execute(_INSERT_CHECKPOINT, (name, number + 1, note, tree))

    def _select(self, query: str, *values: object) -> list[Any]:
        return _fetch(self._connection, query, *values)


class _Attempts(Generic[T]):
    """Makes work take effect once, even if the answer to its commit is lost."""

    def __init__(self, work: Callable[[Writer], T]) -> None:
        self._work = work
        self.in_doubt: tuple[Row, T] | None = None

    def run(self, transaction: _Transaction) -> T:
        # The lock is held again, so the earlier transaction has ended one way or the other.
        if self.in_doubt and transaction.holds(*self.in_doubt[0]):
            result = self.in_doubt[1]
        else:
            self.in_doubt = None
            result = self._work(transaction)
            if transaction.appended:
                self.in_doubt = (transaction.appended, result)
        transaction.commit()
        return result


def _fetch(connection: psycopg.Connection, query: str, *values: object) -> list[Any]:
    return connection.execute(query, values, binary=True).fetchall()


def _cause(error: psycopg.Error | UnicodeError) -> str:
    """Only the text is passed on: psycopg's error keeps the connection's password."""
    if isinstance(error, UnicodeError):
        return "its host name is not valid"
    if isinstance(error, errors.LockNotAvailable):
        return "another writer held the ledger's lock for too long"
    return " ".join((error.diag.message_primary or str(error)).split())
