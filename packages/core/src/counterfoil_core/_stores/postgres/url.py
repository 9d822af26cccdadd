"""A ledger's `postgresql://` URL. No message quotes a URL, since any part may be a password."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ..._errors import InputError

# Stricter than libpq, which takes the pieces of a password with a bare @ or / for a host or a
# database, and then quotes them in its errors.
_URL = re.compile(
    r"(?i:postgres(?:ql)?)://"
    r"(?P<login>(?P<user>[^:@/?]*)(?::[^@/?]*)?@)?"
    r"(?P<place>[^@?=]*)"
    r"(?:\?(?P<query>[^@]*))?"
)
_NAME = re.compile(r"[\w.:/-]{1,128}")
_SHOWN = frozenset({"dbname", "host", "hostaddr", "ledger", "port", "service", "sslmode", "user"})
_FORM = (
    "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE?ledger=NAME and percent-encode "
    "any @ / ? & = % or space inside a part"
)


@dataclass(frozen=True)
class Url:
    """`shown` is the URL without its secrets, and `parameters` are for `psycopg.connect`."""

    shown: str
    ledger: str
    parameters: dict[str, Any] = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _URL.fullmatch(text)
        if not found or " " in text or not text.isprintable():
            raise InputError(f"the ledger's URL is malformed; {_FORM}")
        login, place = found["login"] or "", found["place"]
        pairs = [pair for pair in (found["query"] or "").split("&") if pair]
        others = [pair for pair in pairs if _key(pair) != "ledger"]
        parameters = _parameters(f"postgresql://{login}{place}{_query(others)}")
        user = f"{found['user']}@" if found["user"] else ""
        shown = _query([pair for pair in pairs if _key(pair) in _SHOWN])
        return cls(f"postgresql://{user}{place}{shown}", _ledger_name(pairs), parameters)


def _parameters(url: str) -> dict[str, Any]:
    parameters: dict[str, Any] | None = None
    # Suppressed, not chained: libpq's error quotes the URL.
    with suppress(psycopg.Error, UnicodeError):
        parameters = conninfo_to_dict(url)
    if parameters is None:
        raise InputError(f"the ledger's URL has an unknown parameter or a bad escape; {_FORM}")
    if not re.fullmatch(r"[0-9,]*", parameters.get("port", "")):
        raise InputError(f"the port in the ledger's URL is not a number; {_FORM}")
    if ":" in parameters.get("user", ""):
        raise InputError(f"the user in the ledger's URL holds a colon; {_FORM}")
    return parameters


def _ledger_name(pairs: list[str]) -> str:
    match [unquote(pair.partition("=")[2]) for pair in pairs if _key(pair) == "ledger"]:
        case []:
            return "default"
        case [name] if _NAME.fullmatch(name):
            return name
    raise InputError(
        "the ledger's URL must give `ledger` once, as 1 to 128 letters, digits or any of _ . : / -"
    )


def _key(pair: str) -> str:
    return unquote(pair.partition("=")[0])


def _query(pairs: list[str]) -> str:
    return "?" + "&".join(pairs) if pairs else ""
