"""From one line of a ledger, however it was saved, to a value and its canonical bytes."""

import codecs
import json
from typing import Any

import orjson

from .._errors import CanonicalError, EvidenceError
from .canonical import canonical_json

MAX_LINE_BYTES = 1024 * 1024
MAX_DEPTH = 64
MAX_TORN = 100
UNREADABLE = "unreadable"
_NESTING = (dict, list, tuple)


def trimmed(line: bytes) -> bytes:
    """A line without what editors add. One over the limit stays over it."""
    if len(line) > MAX_LINE_BYTES + len(b"\xef\xbb\xbf\r\n"):
        return line
    return line.removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n")


def parse_line(line: bytes) -> tuple[Any, bytes]:
    """The value of a trimmed line and its canonical bytes. Raises `EvidenceError`."""
    if len(line) > MAX_LINE_BYTES:
        raise EvidenceError(f"the line is over the limit of {MAX_LINE_BYTES:,} bytes", "too-large")
    try:
        value = orjson.loads(line)
        # A line that is already canonical can hold no duplicate name and no odd number.
        if not too_deep(value, line) and canonical_json(value) == line:
            return value, line
    except ValueError:
        pass
    return _parse_respelled(line)


def too_deep(value: object, encoded: bytes, limit: int = MAX_DEPTH) -> bool:
    if encoded.count(b"{") + encoded.count(b"[") <= limit:
        return False
    level = [value] if isinstance(value, _NESTING) else []
    for _ in range(limit):
        level = [
            child
            for item in level
            for child in (item.values() if isinstance(item, dict) else item)
            if type(child) is not str and isinstance(child, _NESTING)
        ]
    return bool(level)


def _parse_respelled(line: bytes) -> tuple[Any, bytes]:
    try:
        value = _DECODER.decode(line.decode())
        if not too_deep(value, line):
            return value, canonical_json(value)
    except CanonicalError as error:
        raise EvidenceError(str(error), "malformed") from None
    except UnicodeDecodeError:
        raise EvidenceError("the line is not UTF-8", UNREADABLE) from None
    except json.JSONDecodeError as error:
        hint = "; lines must end in LF or CRLF, not CR" if b"}\r{" in line else ""
        message = f"the line is not JSON (column {error.colno}){hint}"
        raise EvidenceError(message, UNREADABLE) from None
    except RecursionError:
        pass
    raise EvidenceError(f"the line is nested more than {MAX_DEPTH} levels deep", "too-deep")


def _unique_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise EvidenceError(f"the member {name[:80]!a} appears twice", "duplicate-member")
        members[name] = value
    return members


def _wire_integer(digits: str) -> int | float:
    """Numbers on the wire are doubles, so a reader rounds an integer that a double cannot hold."""
    number = float(digits)
    return int(number) if abs(number) < 2**53 else number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_members, parse_int=_wire_integer)
