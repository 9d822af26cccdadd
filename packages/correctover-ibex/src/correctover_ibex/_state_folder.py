"""The private folder of runs' states: its key, and making, holding and removing a run's files."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress

from counterfoil_core import LedgerError

_KEPT_SECONDS = 30 * 24 * 3600
_PRESENCE = "-open"


def default_state_folder() -> str:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(home, "counterfoil")


def make_once(path: str, write: Callable[[str], None]) -> bool:
    """Make a private file unless it is there. No other process sees it half made."""
    if os.path.exists(path):
        return False
    draft = f"{path}.{os.urandom(8).hex()}.draft"
    os.close(os.open(draft, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        write(draft)
        os.link(draft, path)
    except FileExistsError:
        return False
    finally:
        os.unlink(draft)
    return True


def key_in(path: str) -> bytes:
    make_once(path, _write_key)
    with open(path, "rb") as file:
        if len(key := file.read()) != 32:
            raise LedgerError(f"{path} is damaged; delete it to start anew")
    return key


def _write_key(path: str) -> None:
    with open(path, "wb", buffering=0) as file:
        file.write(os.urandom(32))
        os.fsync(file.fileno())


def remove_old(folder: str) -> None:
    oldest = time.time() - _KEPT_SECONDS
    for path in [entry.path for entry in os.scandir(folder) if entry.name.endswith(".db")]:
        with suppress(OSError):
            ends = ("", "-wal", "-shm", _PRESENCE)
            files = [path + end for end in ends if os.path.exists(path + end)]
            if all(os.path.getmtime(file) < oldest for file in files):
                for file in files:
                    os.unlink(file)


def hold_presence(run_file: str) -> sqlite3.Connection:
    """A lock that lasts until it is closed or its process ends. Any number may be held."""
    presence = _connect_presence(run_file)
    presence.execute("BEGIN")
    presence.execute("SELECT * FROM sqlite_master").fetchall()
    return presence


def has_presence(run_file: str) -> bool:
    with closing(_connect_presence(run_file)) as probe, suppress(sqlite3.OperationalError):
        probe.execute("BEGIN EXCLUSIVE")
        return False
    return True


def _connect_presence(run_file: str) -> sqlite3.Connection:
    """An empty database, since SQLite's locks work alike on every system."""
    try:
        make_once(path := run_file + _PRESENCE, lambda _: None)
    except OSError as error:
        raise LedgerError(f"cannot keep the run's state in {run_file}: {error}") from error
    return sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
