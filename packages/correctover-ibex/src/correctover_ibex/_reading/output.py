"""Any value as the bytes that are scanned and hashed."""

import dataclasses
from collections.abc import AsyncIterator, Awaitable, Iterator, Mapping
from typing import Any

import orjson

from correctover_ibex._reading.json_text import parse_json
from counterfoil_core import CounterfoilError

MAX_OUTPUT_BYTES = 32 << 20
# orjson would leave out the fields of a dataclass that begin with an underscore.
_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS
_ONLY_JSON = _OPTIONS | orjson.OPT_PASSTHROUGH_SUBCLASS
_BYTES = (bytes, bytearray, memoryview)
_HTTP_CLIENTS = ("httpx", "httpx2", "requests")
# Objects of these packages print nothing that their data lacks.
_CANDID = (*_HTTP_CLIENTS, "mcp", "mcp_types", "langchain_core", "agents", "subprocess")


class Unread(CounterfoilError):
    """A value cannot be read to its end. The message holds nothing of it."""


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")


def _packages(value: Any) -> set[str]:
    return {str(kind.__module__).partition(".")[0] for kind in type(value).__mro__}


def _as_json(value: Any) -> Any:
    if isinstance(value, _BYTES):
        return bytes(value).decode("utf-8", "backslashreplace")
    if isinstance(value, Iterator | AsyncIterator | Awaitable):
        raise Unread(f"it holds a {type(value).__name__}, whose content does not exist yet")
    if hasattr(value, "model_dump"):
        return value.model_dump(by_alias=True)
    if hasattr(value, "tolist"):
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
    packages = _packages(value)
    if "subprocess" in packages and hasattr(value, "check_returncode"):
        return {name: getattr(value, name) for name in ("args", "returncode", "stdout", "stderr")}
    if hasattr(value, "status_code") and not packages.isdisjoint(_HTTP_CLIENTS):
        return {"status_code": value.status_code, "body": value.text}
    if "pandas" in packages and hasattr(value, "columns"):  # its text leaves rows out
        return value.to_dict("records")
    if hasattr(value, "maxlen") or type(value).__name__ in ("dict_values", "dict_items"):
        return list(value)
    return str(value)


def _writable(value: Any) -> Any:
    """A value without what orjson refuses: keys that are no text, huge integers, half pairs."""
    if isinstance(value, str):
        return encoded(value).decode()
    if isinstance(value, dict):
        names = {key: _writable(key if isinstance(key, str) else str(key)) for key in value}
        if len(set(names.values())) < len(names):
            return [[_writable(key), _writable(member)] for key, member in value.items()]
        return {names[key]: _writable(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_writable(item) for item in value]
    if value is None or isinstance(value, bool) or type(value) is float:
        return value
    return (
        orjson.Fragment(str(int(value))) if isinstance(value, int) else _writable(_as_json(value))
    )


def json_text(value: Any) -> bytes:
    """Any value as JSON. What JSON has no type for becomes its text, so that it is scanned too."""
    try:
        return orjson.dumps(value, _as_json, _OPTIONS)
    except TypeError:
        try:
            return orjson.dumps(_writable(value), None, _OPTIONS)
        except (TypeError, RecursionError):  # it contains itself, or is nested very deeply
            return orjson.dumps(encoded(repr(value)).decode())


def texts_of(output: Any) -> tuple[bytes, tuple[str, ...]]:
    """An output as UTF-8 text, and the other ways in which a framework or a log would print it.

    Raises Unread, or whatever the output's own methods raise.
    """
    if type(output) is str:
        return encoded(output), ()
    if isinstance(output, _BYTES):
        return _as_json(output).encode(), ()
    if isinstance(output, BaseException):
        return encoded(f"{type(output).__name__}: {output}"), (_logged(output), repr(output))
    printed: tuple[str, ...] = ()
    try:
        text = orjson.dumps(output, None, _ONLY_JSON)
    except TypeError:
        text = json_text(output)
        items = output if type(output) is list else [output]
        if any(str(type(item).__module__).partition(".")[0] not in _CANDID for item in items):
            printed = tuple(dict.fromkeys((str(output), repr(output))))
    return orjson.loads(text).encode() if text.startswith(b'"') else text, printed


def _logged(error: BaseException) -> str:
    """An exception with its causes, notes and members."""
    import traceback

    return "".join(traceback.format_exception(error, limit=0))


def output_bytes(output: Any) -> bytes:
    return texts_of(output)[0]


def plain(value: Any) -> Any:
    """Any value, such as an SDK's usage object, as JSON data."""
    return parse_json(json_text(value))[0]
