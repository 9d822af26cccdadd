"""Connections to PostgreSQL: opened on use, shared by ledgers, and replaced when lost."""

import _thread
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo
from psycopg.errors import ConnectionTimeout

from ..protocol import LOCK_SECONDS, T

RETRY_SECONDS = 30.0
# libpq gives no code for why a login failed, so a first one that is turned away could be a wrong
# password as well as a full server.
FIRST_LOGIN_SECONDS = 4.0
_MOST_IDLE = 8
# Shorter than the wait for the lock, so that the others outlast a writer that froze with it.
_FROZEN_SECONDS = 20

_DEFAULTS = {
    "fallback_application_name": "counterfoil",
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# A setting of the server, the role or the URL stands, unless it turns the protection off.
_SETTINGS = f"""
    select
        coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'),
        coalesce(nullif(current_setting('lock_timeout'), '0'), '{LOCK_SECONDS}s'),
        coalesce(nullif(setting::int, 0), {_FROZEN_SECONDS * 1000})
    from pg_settings where name = 'idle_in_transaction_session_timeout'
"""


class Session:
    """A connection, and `begin`: the SQL that opens a durable transaction with bounded waits."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.pid = os.getpid()
        self.connection = psycopg.connect(**options, autocommit=True, prepare_threshold=None)
        self._begin = ""
        self._frozen_seconds = float(_FROZEN_SECONDS)

    @property
    def begin(self) -> str:
        if not self._begin:
            [(commit, lock, frozen)] = self.connection.execute(_SETTINGS)
            self._frozen_seconds = frozen / 1000
            # A stricter isolation would read the ledger's end as it was before the lock was won.
            # The keepalives free the lock of a host that vanishes in the middle of a statement.
            # All is `local`, since a pooler lends the server's session to other clients.
            self._begin = (
                "begin isolation level read committed;"
                f"set local synchronous_commit = '{commit}';"
                f"set local lock_timeout = '{lock}';"
                f"set local idle_in_transaction_session_timeout = {frozen};"
                "set local tcp_keepalives_idle = 10;"
                "set local tcp_keepalives_interval = 5;"
                "set local tcp_keepalives_count = 3;"
            )
        return self._begin

    def kept_alive(self, job: Callable[[], T]) -> T:
        """Run `job`, and meanwhile show the server that this process has not frozen."""

        def beat() -> None:
            with suppress(psycopg.Error):
                while not working.acquire(timeout=self._frozen_seconds / 4):
                    self.connection.execute("select")

        working = threading.Lock()
        with working:
            # Python starts no thread while it exits.
            with suppress(RuntimeError):
                _thread.start_new_thread(beat, ())
            return job()


class Sessions:
    """Lends each job a session of its own, so threads and forks never share one at a time."""

    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._idle: list[Session] = []
        self._users: weakref.WeakSet[object] = weakref.WeakSet()
        self._login_seconds = FIRST_LOGIN_SECONDS
        weakref.finalize(self, _close_all, self._idle)

    def run(self, job: Callable[[Session], T], user: object) -> T:
        """Run `job`, and again if its connection is lost or turned away. Raises `psycopg.Error`.

        A server that cannot be reached to begin with fails at once: a mistyped URL, or an outage
        that an earlier job has sat out already, should not hold up every call.
        """
        self._users.add(user)
        deadline, pause = None, 0.0
        while True:
            session = None
            try:
                session = _take(self._idle) or Session(self._options)
                self._login_seconds = RETRY_SECONDS
                result = job(session)
            except BaseException as error:
                lost = session and session.connection.broken
                if session:
                    session.connection.close()
                if not isinstance(error, psycopg.Error) or (session and not lost):
                    raise
                deadline = deadline or time.monotonic() + self._patience(error, bool(lost))
                if time.monotonic() >= deadline:
                    if pause:
                        self._login_seconds = 0
                    raise
            else:
                self._idle.append(session)
                _close_all(self._idle, keep=_MOST_IDLE)
                return result
            time.sleep(pause)
            pause = min(2 * pause + 0.02, 0.5)

    def release(self, user: object) -> None:
        """The connections are closed when the last of their users lets go."""
        self._users.discard(user)
        if not self._users:
            _close_all(self._idle)

    def _patience(self, error: psycopg.Error, lost: bool) -> float:
        if lost:
            return RETRY_SECONDS
        if not isinstance(error, psycopg.OperationalError) or isinstance(error, ConnectionTimeout):
            return 0
        if error.pgconn is None or error.pgconn.needs_password:
            return 0
        if pq.PGconn.ping(make_conninfo(**self._options).encode()) != pq.Ping.OK:
            return 0
        return self._login_seconds


_shared: weakref.WeakValueDictionary[object, Sessions] = weakref.WeakValueDictionary()


def shared_sessions(parameters: dict[str, Any]) -> Sessions:
    """The one set of sessions for all the ledgers that log in alike."""
    options = {
        **_DEFAULTS,
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or 10,
        **parameters,
        "client_encoding": "utf8",
    }
    variables = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    return _shared.setdefault(frozenset((options | variables).items()), Sessions(options))


def _take(idle: list[Session]) -> Session | None:
    """Sessions from before a fork are dropped unclosed: closing would end them for the parent."""
    with suppress(IndexError):
        while True:
            if (session := idle.pop()).pid == os.getpid():
                return session
    return None


def _close_all(idle: list[Session], keep: int = 0) -> None:
    while len(idle) > keep and (session := _take(idle)):
        session.connection.close()
