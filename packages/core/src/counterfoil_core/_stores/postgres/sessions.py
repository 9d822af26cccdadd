"""Connections to PostgreSQL: opened on first use, kept between jobs, and replaced when lost."""

import os
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg

from ..protocol import LOCK_SECONDS, T

RETRY_SECONDS = 30.0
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
# The keepalives free the lock of a host that vanishes in the middle of a statement.
_SETTINGS = f"""
    select
        coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'),
        coalesce(nullif(current_setting('lock_timeout'), '0'), '{LOCK_SECONDS}s'),
        coalesce(
            nullif(current_setting('idle_in_transaction_session_timeout'), '0'),
            '{_FROZEN_SECONDS}s'
        ),
        set_config('tcp_keepalives_idle', '10', false),
        set_config('tcp_keepalives_interval', '5', false),
        set_config('tcp_keepalives_count', '3', false)
"""


class Session:
    """A connection, and `begin`: the SQL that opens a durable transaction with bounded waits."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        options: dict[str, Any] = {
            **_DEFAULTS,
            "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or 10,
            **parameters,
            "client_encoding": "utf8",
        }
        self.pid = os.getpid()
        self.connection = psycopg.connect(**options, autocommit=True, prepare_threshold=None)
        self._begin = ""

    @property
    def begin(self) -> str:
        if not self._begin:
            [(commit, lock, frozen, *_)] = self.connection.execute(_SETTINGS)
            # A stricter isolation would read the ledger's end as it was before the lock was won.
            self._begin = (
                "begin isolation level read committed;"
                f"set local synchronous_commit = '{commit}';"
                f"set local lock_timeout = '{lock}';"
                f"set local idle_in_transaction_session_timeout = '{frozen}';"
            )
        return self._begin


class Sessions:
    """Lends each job a session of its own, so threads and forks never share one."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters = parameters
        self._idle: list[Session] = []
        weakref.finalize(self, _close_all, self._idle)

    def run(self, job: Callable[[Session], T]) -> T:
        """Run `job`, and run it again if its connection is lost. Raises `psycopg.Error`.

        A server that cannot be reached to begin with fails at once: a mistyped URL, or an outage
        that an earlier job has sat out already, should not hold up every call.
        """
        deadline, pause = None, 0.0
        while True:
            session = None
            try:
                session = _take(self._idle) or Session(self._parameters)
                result = job(session)
            except BaseException as error:
                lost = session.connection.broken if session else deadline is not None
                if session:
                    session.connection.close()
                deadline = deadline or time.monotonic() + RETRY_SECONDS
                if not (lost and isinstance(error, psycopg.Error) and time.monotonic() < deadline):
                    raise
            else:
                self._idle.append(session)
                return result
            time.sleep(pause)
            pause = min(2 * pause + 0.01, 0.5)

    def close(self) -> None:
        _close_all(self._idle)


def _take(idle: list[Session]) -> Session | None:
    """Sessions from before a fork are dropped unclosed: closing would end them for the parent."""
    with suppress(IndexError):
        while True:
            if (session := idle.pop()).pid == os.getpid():
                return session
    return None


def _close_all(idle: list[Session]) -> None:
    while session := _take(idle):
        session.connection.close()
