"""RFC 8785 canonical JSON and content IDs.

`rfc8785` defines the result. orjson writes only what the two spell alike: text, safe integers,
booleans, null, floats that need no exponent, and objects whose keys sort the same by code point
and by UTF-16 unit. Every other part of a value is handed to `rfc8785`.
"""

from hashlib import sha256
from typing import Any

import orjson
import rfc8785

from .._errors import CanonicalError

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER
_SPELLED_ALIKE = frozenset({str, int, bool, type(None)})


def canonical_json(value: object) -> bytes:
    """The bytes that `rfc8785.dumps` gives. Raises `CanonicalError` wherever it refuses."""
    try:
        return orjson.dumps(_prepared(value), option=_OPTIONS)
    except (TypeError, ValueError, RecursionError):
        return _reference(value)


def content_id(value: object) -> str:
    """`sha256:` and the hex SHA-256 of the value's canonical JSON."""
    return bytes_id(canonical_json(value))


def bytes_id(data: bytes) -> str:
    return "sha256:" + sha256(data).hexdigest()


def _prepared(value: Any) -> object:
    kind = type(value)
    if kind is dict:
        keys = "".join(value)
        if keys.isascii() or max(keys) <= "\uffff":
            members = value
            for name, member in value.items():
                if type(member) not in _SPELLED_ALIKE:
                    # Most objects hold only text and integers, and those are not copied.
                    members = dict(value) if members is value else members
                    members[name] = _prepared(member)
            return members
    elif kind is list or kind is tuple:
        return [v if v is None or type(v) in _SPELLED_ALIKE else _prepared(v) for v in value]
    elif kind in _SPELLED_ALIKE:
        return value
    elif kind is float and (1e-4 <= abs(value) < 1e15 or value == 0):
        return int(value) if value.is_integer() else value
    return orjson.Fragment(rfc8785.dumps(value))


def _reference(value: Any) -> bytes:
    try:
        return rfc8785.dumps(value)
    except UnicodeError:
        cause = "a key holds a lone surrogate"
    except RecursionError:
        cause = "it is nested too deeply or contains itself"
    except (TypeError, ValueError) as error:
        cause = str(error)
    raise CanonicalError(f"this value has no canonical JSON form: {cause}")
