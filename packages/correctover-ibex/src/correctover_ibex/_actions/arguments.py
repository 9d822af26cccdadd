"""A call's arguments as JSON data that the tool cannot change."""

from hashlib import sha256
from typing import Any

import orjson

from correctover_ibex._actions.objects import opened, text_in
from counterfoil_core import CanonicalError, InputError, canonical_json, lossless

_ONLY_JSON_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS
_UNCHANGING = frozenset({str, int, float, bool, type(None)})
_LONGEST_INTEGER = 100  # in hex digits


def frozen(arguments: Any) -> tuple[Any, bytes, Any, bytes]:
    """An exact copy, its canonical form, the copy as the tool would read it, and `inside`."""
    try:
        canonical = canonical_json(arguments)
        if type(arguments) is dict and _UNCHANGING.issuperset(map(type, arguments.values())):
            exact = arguments.copy()
        else:
            exact = orjson.loads(orjson.dumps(arguments, option=_ONLY_JSON_TYPES))
        return exact, canonical, exact, b""
    except (CanonicalError, TypeError):
        exact, whole = lossless(arguments), opened(arguments)
        return exact, canonical_json(exact), _readable(whole or exact), _digest(whole)


def inside(arguments: Any) -> bytes:
    """A digest that covers what plain objects hold, which their `repr` may not. Never store it."""
    return _digest(opened(arguments))


def hides_a_change(arguments: Any, held: bytes, copy: Any = ...) -> bool:
    """Whether an object no longer gives the digest `held`, though it may print the same.

    The frozen `copy` may be given in place of the arguments that it was made from.
    """
    try:
        return inside(arguments) != held and bool(arguments != copy)
    except Exception:  # an argument's own methods may raise anything
        return True


def _digest(whole: Any) -> bytes:
    return b"" if whole is None else sha256(canonical_json(whole)).digest()


def _readable(value: Any) -> Any:
    """Without the tags of `lossless`, in which half a character would hide a whole command."""
    match value:
        case {"$counterfoil": ["text", digits]}:
            return bytes.fromhex(digits).decode("utf-16-be", "replace")
        case {"$counterfoil": ["bytes", digits]}:
            return bytes.fromhex(digits).decode("utf-8", "replace")
        case {"$counterfoil": ["int", digits]} if len(digits) <= _LONGEST_INTEGER:
            return int(digits, 16)
        case {"$counterfoil": ["set", items]}:
            return _readable(items)
        case {"$counterfoil": ["map", pairs]}:
            table = {str(key): item for key, item in _readable(pairs)}
            if len(table) < len(pairs):
                raise InputError("two names in the arguments read alike")
            return table
        case {"$counterfoil": ["object", _, printed]}:
            text = text_in(printed := _readable(printed))
            return printed if text is None else text
        case dict():
            return {name: _readable(item) for name, item in value.items()}
        case list():
            return [_readable(item) for item in value]
    return value
