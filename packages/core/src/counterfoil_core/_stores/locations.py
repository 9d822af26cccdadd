"""From a path or a URL to its store."""

import os
import re

from .._errors import InputError
from .file_store import FileStore
from .protocol import Store

Location = str | os.PathLike[str]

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
    return FileStore(text, sync=sync)


def _open_postgres(url: str, sync: bool) -> Store:
    try:
        from .postgres.store import PostgresStore
    except ImportError as error:
        raise InputError(
            "a postgresql:// ledger needs psycopg: install the extra counterfoil-core[postgres]"
        ) from error
    return PostgresStore(url, sync=sync)
