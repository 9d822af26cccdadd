"""JSON values as a log holds them, and their salted digests."""

import json
from base64 import urlsafe_b64encode
from hashlib import sha256
from typing import Any

import msgspec
import orjson
from pydantic_core import to_jsonable_python

Json = dict[str, Any]


class _Unusual(float):
    """NaN, an infinity, or a number that needs an exponent. orjson refuses a subclass."""


def _number(text: str) -> int | float:
    """Inspect may save 1 again as 1.0."""
    value = float(text)
    if value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value if 1e-4 <= abs(value) < 1e15 else _Unusual(value)


# Logs hold NaN and integers of any size, which canonical JSON refuses.
DECODER = json.JSONDecoder(parse_float=_number, parse_constant=_Unusual)
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False)
_QUICK = msgspec.json.Decoder(float_hook=_number)


def decoded(data: bytes | str) -> Any:
    """What `DECODER` makes of a whole text. msgspec, which is quicker, agrees or refuses."""
    try:
        return _QUICK.decode(data)
    except (msgspec.DecodeError, ValueError):
        return DECODER.decode(data if isinstance(data, str) else data.decode())


def encoded(value: object) -> bytes:
    """A value from `DECODER` as `json` writes it. orjson, which is quicker, agrees or refuses."""
    try:
        return orjson.dumps(value, None, orjson.OPT_SORT_KEYS)
    except TypeError:
        return _ENCODER.encode(value).encode(errors="backslashreplace")


def spelled(value: object) -> str:
    return encoded(value).decode()


def digest(salt: str, name: str, text: str = "") -> bytes:
    """`text` is spelled JSON, so it holds no NUL."""
    return sha256(f"{salt}\0{name}\0{text}".encode(errors="surrogatepass")).digest()


def short(raw: bytes, size: int = 18) -> str:
    return urlsafe_b64encode(raw[:size]).decode()


def present(members: Json) -> Json:
    """The members that say something. Inspect adds and drops empty ones when it saves."""
    return {name: value for name, value in members.items() if value or value in (0, "")}


def part_name(name: str) -> str:
    """A member's name, such that it cannot pose as the path of another."""
    return name if name.isidentifier() else spelled(name)


def as_logged(value: object) -> Any:
    """A value of a running eval as it will be read from the log."""
    return decoded(json.dumps(plain(value)))


def escaped(text: str) -> str:
    """Text with lone surrogates spelled out, as they are in a log."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def plain(value: object) -> object:
    if isinstance(value, str):
        return escaped(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {escaped(key): plain(item) for key, item in value.items()}
    return plain(to_jsonable_python(value, exclude_none=True, fallback=lambda _: None))
