"""What a plain object in a call's arguments holds. It is judged and compared, and never stored."""

import re
import sys
from typing import Any

from correctover_ibex._reading.names import words_of
from counterfoil_core import InputError, lossless

_MAX_OBJECTS = 100_000
_OF_A_CONNECTION = ("close", "aclose", "connect", "__enter__", "__aenter__", "__call__")
_OF_A_LOGIN = {"key", "token", "secret", "password", "auth", "credentials", "headers", "dsn"}
_BARE = ("SimpleNamespace", "Namespace")


def opened(arguments: Any) -> Any:
    """`lossless`, but a plain object is its public attributes. None if there is no such object."""
    path: list[int] = []
    count = 0

    def attributes(value: Any) -> Any:
        nonlocal count
        if id(value) in path or not (public := _public(value)):
            return None
        if (count := count + 1) > _MAX_OBJECTS:
            raise InputError("the arguments hold too many objects")
        if (printed := repr(value)) != object.__repr__(value):  # its own may show more
            public["repr"] = printed
            if text_in(printed) is not None:
                return None
        path.append(id(value))
        inside = lossless(public, attributes)
        path.pop()
        return inside

    found = lossless(arguments, attributes)
    return found if count else None


def text_in(printed: str) -> str | None:
    """A path, an address or a decimal prints as its class around its text."""
    quoted = re.fullmatch(r"""\w+\((['"])((?:(?!\1)[^\\]|\\.)*+)\1\)""", printed)
    return quoted and quoted[2].encode("latin-1", "backslashreplace").decode("unicode_escape")


def _public(value: Any) -> dict[str, Any]:
    """Nothing of a connection, which changes on its own, nor of a login that a client keeps."""
    kind = type(value)
    is_pythons = kind.__module__.partition(".")[0] in sys.stdlib_module_names
    if is_pythons and kind.__name__ not in _BARE:  # a path or a decimal is what it prints
        return {}
    if any(method in vars(base) for base in kind.__mro__ for method in _OF_A_CONNECTION):
        return {}
    slots = (name for base in kind.__mro__ for name in vars(base).get("__slots__", ()))
    kept = [*getattr(value, "__dict__", ()), *slots]
    # `_usd` is public too if the class shows it as `usd`.
    names = [name.lstrip("_") for name in kept if name[0] != "_" or _is_shown(kind, name)]
    return {
        name: getattr(value, name)
        for name in names
        if _OF_A_LOGIN.isdisjoint(words_of(name)[-1:]) and hasattr(value, name)
    }


def _is_shown(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name.lstrip("_"), None), property)
