"""A run's state in a file, so that several processes can share the run.

Keys and marked values are stored as keyed hashes. The key is in a file of its own.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from hashlib import blake2b
from typing import Any, Self

import orjson

from correctover_ibex._actions.state import MAX_RECENT
from correctover_ibex._state_folder import (
    has_presence,
    hold_presence,
    key_in,
    make_once,
    remove_old,
)
from counterfoil_core import LedgerError

_WAIT_SECONDS = 15
_TOUCH_SECONDS = 5
_TRIM_EVERY = 256
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE entries (age INTEGER PRIMARY KEY, key INTEGER UNIQUE, lasting INTEGER, value BLOB);
CREATE TABLE marks (value INTEGER PRIMARY KEY, source INTEGER);
CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE run (marks INTEGER, used REAL);
INSERT INTO run VALUES (0, NULL);
PRAGMA journal_mode = WAL;
"""


class FileState:
    """A `RunState` for threads and processes.

    A run unused for `idle` seconds starts anew for a new holder, never for one that has used it.
    Raises `LedgerError` if the state cannot be read or written.
    """

    def __init__(
        self, folder: str | os.PathLike[str], run_id: str, *, idle: float | None = None
    ) -> None:
        self._idle, self._touched, self._lock = idle, 0.0, threading.Lock()
        self._presence: sqlite3.Connection | None = None
        folder = os.path.expanduser(folder)
        runs = os.path.join(folder, "runs")
        try:
            os.makedirs(folder, 0o700, exist_ok=True)
            os.makedirs(runs, 0o700, exist_ok=True)
            key = key_in(os.path.join(folder, "state.key"))
            self._keyed = blake2b(key=blake2b(_utf8(run_id), key=key).digest(), digest_size=16)
            self._path = os.path.join(runs, f"{self.digest('file')}.db")
            if make_once(self._path, _write_tables):
                remove_old(runs)
            self._db = sqlite3.connect(
                self._path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            # A process that dies loses nothing. The state is no evidence, so it is not synced.
            self._db.execute("PRAGMA synchronous = OFF")
        except (OSError, sqlite3.Error) as error:
            raise LedgerError(f"cannot keep the run's state in {folder}: {error}") from error

    def close(self) -> None:
        presence, self._presence = self._presence, None
        if presence:
            with suppress(LedgerError):
                self._touch()
            presence.close()
        with self._lock:
            self._db.close()

    def keep_in_use(self) -> None:
        """Until it is closed, since a host that stays open still has what the run has read.

        A lock shows that even just after the machine has slept. The time is for after a kill.
        """

        def keep_touching() -> None:
            with suppress(LedgerError):  # closed, or broken as the next call will report
                while self._presence:
                    self._touch()
                    time.sleep(_TOUCH_SECONDS)

        with self:
            self._presence = hold_presence(self._path)
        threading.Thread(target=keep_touching, daemon=True).start()

    def __enter__(self) -> Self:
        self._lock.acquire()
        try:
            self._db.execute("BEGIN IMMEDIATE")
            if self._is_due():
                self._expire()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, *error: Any) -> None:
        try:
            if isinstance(error[1], sqlite3.Error):
                raise error[1]
            self._db.commit()
        except sqlite3.Error as cause:
            with suppress(sqlite3.Error):
                self._db.rollback()
            raise LedgerError(f"cannot keep the run's state in {self._path}: {cause}") from cause
        finally:
            self._lock.release()

    def digest(self, text: str) -> str:
        return self._hash(text).hex()

    def get(self, key: str) -> Any:
        value = self._one("SELECT value FROM entries WHERE key = ?", self._number(key))
        return None if value is None else orjson.loads(value)

    def put(self, key: str, value: Any, *, lasting: bool = False) -> None:
        row = self._number(key), lasting, orjson.dumps(value)
        age = self._db.execute("REPLACE INTO entries VALUES (NULL, ?, ?, ?)", row).lastrowid
        if age and age > MAX_RECENT and age % _TRIM_EVERY == 0:
            self._db.execute(
                "DELETE FROM entries WHERE NOT lasting AND age <= "
                "(SELECT age FROM entries WHERE NOT lasting ORDER BY age DESC LIMIT 1 OFFSET ?)",
                (MAX_RECENT,),
            )

    def drop(self, key: str) -> None:
        self._db.execute("DELETE FROM entries WHERE key = ?", (self._number(key),))

    def mark(self, kind: str, values: Iterable[str], source: str) -> None:
        number = self._one("SELECT coalesce(max(id), 0) + 1 FROM sources")
        rows = sorted((self._number(f"{kind}\0{value}"), number) for value in values)
        added = self._db.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?)", rows).rowcount
        if added > 0:
            self._db.execute("INSERT INTO sources VALUES (?, ?)", (number, source))
            self._db.execute("UPDATE run SET marks = marks + ?", (added,))

    def source(self, kind: str, value: str) -> str | None:
        query = "SELECT name FROM marks JOIN sources ON id = source WHERE value = ?"
        name: str | None = self._one(query, self._number(f"{kind}\0{value}"))
        return name

    def marks(self) -> int:
        return int(self._one("SELECT marks FROM run"))

    def _one(self, query: str, *parameters: int) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row and row[0]

    def _hash(self, text: str) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(_utf8(text))
        return keyed.digest()

    def _number(self, text: str) -> int:
        return int.from_bytes(self._hash(text)[:8], signed=True)

    def _is_due(self) -> bool:
        return self._idle is not None and time.time() - self._touched >= self._idle / 100

    def _touch(self) -> None:
        if self._is_due():
            with self:
                pass

    def _expire(self) -> None:
        now = time.time()
        unused = 0 if self._touched else now - (self._one("SELECT used FROM run") or now)
        if self._idle is not None and unused > self._idle and not has_presence(self._path):
            for table in ("entries", "marks", "sources"):
                self._db.execute(f"DELETE FROM {table}")
            self._db.execute("UPDATE run SET marks = 0")
        self._db.execute("UPDATE run SET used = ?", (now,))
        self._touched = now


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _write_tables(path: str) -> None:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_SCHEMA)
