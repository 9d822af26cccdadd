"""Small ledgers and a way to run the command, for the core's tests."""

import os
import subprocess
from pathlib import Path

from counterfoil_core import Entry, Ledger, SigningKey, verify_ledger
from places import ROOT, installed

KEY_SEED = bytes(range(32))
KEY = SigningKey(KEY_SEED)
STRANGER = SigningKey(bytes(range(1, 33)))
SECRET = {"COUNTERFOIL_SIGNING_KEY": KEY_SEED.hex()}
PUBLIC = str(KEY.public_key)


def entry(number=0):
    """An action, a correction or an unknown, in turn."""
    shared = {"agent": "agent:qa", "metadata": {"source": "tests", "number": number, "né": 0.5}}
    match number % 3:
        case 0:
            return Entry.action(type="tool.call", target="search", **shared)
        case 1:
            return Entry.correction(type="tool.call", reason="the tool failed", **shared)
    return Entry.unknown(subject="a claim", note="no evidence", **shared)


def unsealed(location, key=KEY):
    """A ledger that does not seal itself, so that a test can edit, cut or copy its records."""
    return Ledger(location, key, sync=False, seal_within=None)


def fill(location, count, key=KEY):
    with unsealed(location, key) as ledger:
        return ledger.append_many(map(entry, range(count)))


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def beside(path, suffix=".checkpoint"):
    return Path(f"{path}{suffix}")


def cut(path, keep):
    path.write_bytes(b"".join(lines_of(path)[:keep]))


def seal(location, count, key=KEY, **settings):
    """Append to a ledger with the default settings, and close it."""
    with Ledger(location, key, **settings) as ledger:
        return ledger.append_many(map(entry, range(count)))


def faults(location, keys=PUBLIC, **options):
    return [(fault.line, fault.cause) for fault in verify_ledger(location, keys, **options).faults]


def counterfoil(*arguments, env=None, cwd=None):
    command = [installed("counterfoil"), *map(str, arguments)]
    done = subprocess.run(
        command, capture_output=True, encoding="utf-8", env={**os.environ, **(env or {})}, cwd=cwd
    )
    assert "Traceback" not in done.stderr
    return done


def importing_samples():
    """Options for a Python process that imports this module."""
    folders = [str(ROOT / "tests" / name) for name in ("core", "kit")]
    return {"env": {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}, "text": True}
