"""A tool's output as the bytes that are scanned and hashed, and as the data that they spell."""

import ast
import codecs
import dataclasses
import json
import re
from collections.abc import Mapping
from typing import Any, Final

import jiter
import orjson

from counterfoil_core import CanonicalError, content_id, lossless

MAX_OUTPUT_BYTES = 32 << 20
NOT_JSON: Final = object()
# orjson would leave out the fields of a dataclass that begin with an underscore.
_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS
_MAX_PYTHON_LITERAL = 1 << 18
_PYTHON_LITERAL = re.compile(rb"\s*\[?\{'")


def _as_json(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if hasattr(value, "tolist") and not isinstance(value, memoryview):
        return value.tolist()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode("utf-8", "backslashreplace")
    return str(value)


def json_text(value: Any) -> bytes:
    """Any value as JSON. What JSON has no type for becomes its text, so that it is scanned too."""
    try:
        return orjson.dumps(value, _as_json, _OPTIONS)
    except TypeError:  # keys that are not text, integers past 64 bits, lone surrogates
        try:
            text = json.dumps(value, default=_as_json, ensure_ascii=False)
        except (TypeError, ValueError, RecursionError):  # tuples as keys, a cycle
            text = json.dumps(repr(value), ensure_ascii=False)
        return text.encode("utf-8", "backslashreplace")


def output_bytes(output: Any) -> bytes:
    """UTF-8 text for any output. Raises whatever the output's own methods raise."""
    if isinstance(output, str):
        return output.encode("utf-8", "backslashreplace")
    if isinstance(output, bytes | bytearray | memoryview):
        return bytes(output).decode("utf-8", "backslashreplace").encode()
    if isinstance(output, BaseException):
        return output_bytes(f"{type(output).__name__}: {output}")
    text = json_text(output)
    return orjson.loads(text).encode() if text.startswith(b'"') else text


def plain(value: Any) -> Any:
    """Any value, such as an SDK's usage object, as JSON data."""
    return jiter.from_json(json_text(value))


def digest_of(value: Any) -> str:
    """The content ID of any value, even one that has no canonical JSON form."""
    try:
        return content_id(value)
    except CanonicalError:
        return content_id(lossless(value))


def parse_json(text: bytes) -> tuple[Any, str | None]:
    """The data (or NOT_JSON), and the parser's complaint if the text is not strict JSON."""
    text = text.removeprefix(codecs.BOM_UTF8)
    try:
        data = jiter.from_json(
            text, allow_inf_nan=False, catch_duplicate_keys=True, cache_mode="keys"
        )
    except ValueError as flaw:
        try:
            return jiter.from_json(text, cache_mode="keys"), str(flaw)
        except ValueError as fault:
            return NOT_JSON, str(fault)
    return data, None


def parse_first(text: bytes) -> Any:
    """The JSON value that a text is known to open with, whatever follows it."""
    return jiter.from_json(text.removeprefix(codecs.BOM_UTF8), partial_mode=True)


def parse_python(text: bytes) -> Any:
    """The data in a printed Python dict, which is how many tools return one; else NOT_JSON."""
    if len(text) <= _MAX_PYTHON_LITERAL and _PYTHON_LITERAL.match(text):
        try:
            return ast.literal_eval(text.decode().strip())
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            pass
    return NOT_JSON
