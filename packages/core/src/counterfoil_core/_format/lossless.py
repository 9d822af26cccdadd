"""A JSON form for values that canonical JSON refuses, so that they can still be digested."""

import dataclasses
import enum
import math
from collections.abc import Callable, Mapping, Set
from typing import Any

from .._errors import CanonicalError
from .canonical import canonical_json, content_id

_TAG = "$counterfoil"
_LARGEST_SAFE_INTEGER = 2**53 - 1
_Opener = Callable[[Any], Any] | None


def lossless(value: object, opener: _Opener = None) -> Any:
    """`value` with each part that has no canonical form replaced by `{"$counterfoil": [...]}`.

    Plain JSON comes back equal. Dataclasses and pydantic models count as their fields, arrays as
    lists, and any other object as its type and `repr`, unless `opener` gives JSON data for it.
    Raises `CanonicalError` only for a value that contains itself or is nested past Python's
    recursion limit.
    """
    try:
        return _tagged(value, opener)
    except RecursionError:
        raise CanonicalError("this value is nested too deeply or contains itself") from None


def lossless_id(value: object) -> str:
    """The content ID of the value, or of `lossless(value)` if it has no canonical form."""
    try:
        return content_id(value)
    except CanonicalError:
        return content_id(lossless(value))


def _tagged(value: Any, opener: _Opener) -> Any:
    match value:
        case enum.Enum():
            return _tagged(value.value, opener)
        case str():
            return value if _encodable(value) else {_TAG: ["text", _utf16_hex(value)]}
        case None | bool():
            return value
        case int():
            return value if abs(value) <= _LARGEST_SAFE_INTEGER else {_TAG: ["int", hex(value)]}
        case float():
            return value if math.isfinite(value) else {_TAG: ["float", str(float(value))]}
        case list() | tuple():
            return [_tagged(item, opener) for item in value]
        case Mapping():
            return _tagged_mapping(value, opener)
        case Set():
            return {_TAG: ["set", sorted(_tagged([*value], opener), key=canonical_json)]}
        case bytes() | bytearray() | memoryview():
            return {_TAG: ["bytes", value.hex()]}
    return _tagged_object(value, opener)


def _tagged_mapping(value: Mapping[Any, Any], opener: _Opener) -> Any:
    # A mapping that holds the tag itself is tagged too, so that data cannot pose as a tag.
    if all(isinstance(key, str) and key != _TAG and _encodable(key) for key in value):
        return {key: _tagged(item, opener) for key, item in value.items()}
    pairs = (_tagged(pair, opener) for pair in value.items())
    return {_TAG: ["map", sorted(pairs, key=canonical_json)]}


def _tagged_object(value: Any, opener: _Opener) -> Any:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return {f.name: _tagged(getattr(value, f.name), opener) for f in dataclasses.fields(kind)}
    for method in ("model_dump", "tolist"):
        if hasattr(kind, method):
            return _tagged(getattr(value, method)(), opener)
    if opener and (inside := opener(value)) is not None:
        return inside
    return {_TAG: ["object", kind.__qualname__, _tagged(repr(value), None)]}


def _encodable(text: str) -> bool:
    if text.isascii():
        return True
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _utf16_hex(text: str) -> str:
    return text.encode("utf-16-be", "surrogatepass").hex()
