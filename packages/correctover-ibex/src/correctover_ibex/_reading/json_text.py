"""JSON text as data, and what is wrong with it."""

import codecs
import re
from enum import Enum
from itertools import accumulate
from typing import Any, Final

import jiter
import orjson
from msgspec import Struct

NOT_JSON: Final = object()
MAX_DEPTH = 200
_HALF_PAIR = rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))"
_ALL_BUT_BRACKETS = rb'"(?:[^"\\]++|\\.)*+"|[^"\[\]{}]++'
_LONG, _SLICE, _TRIES = 1 << 20, 1 << 17, 32


class Fault(Enum):
    DUPLICATE_KEY = "a name is given twice"
    NON_FINITE = "a number is not finite"
    TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
    CUT_OFF = "it ends too early"
    TRAILING_TEXT = "other text follows it"
    TRAILING_COMMA = "a comma has nothing after it"
    SYNTAX = "a syntax error"


class Flaw(Struct, frozen=True):
    fault: Fault
    offset: int | None = None


def _loaded(text: bytes, nan: bool = False, duplicates: bool = False) -> Any:
    try:
        return jiter.from_json(
            text, allow_inf_nan=nan, catch_duplicate_keys=not duplicates, cache_mode="keys"
        )
    except ValueError:
        return NOT_JSON


def parse_json(text: bytes) -> tuple[Any, Flaw | None]:
    """The data or NOT_JSON, and the flaw if the text is not strict JSON."""
    text = text.removeprefix(codecs.BOM_UTF8)
    if (data := _loaded(text)) is not NOT_JSON:
        return data, None
    if (data := _loaded(text, nan=True, duplicates=True)) is not NOT_JSON:
        is_unique = _loaded(text, nan=True) is not NOT_JSON
        return data, Flaw(Fault.NON_FINITE if is_unique else Fault.DUPLICATE_KEY)
    # Half of a surrogate pair is left where a logger cuts text short. It is kept as its escape.
    mended = re.sub(_HALF_PAIR, lambda m: b"\\" + m[0] if m[1] else m[0], text)
    return (NOT_JSON, _flaw_in(text)) if mended == text else parse_json(mended)


def _flaw_in(text: bytes) -> Flaw:
    if text.count(b"[") + text.count(b"{") > MAX_DEPTH:
        brackets = re.sub(_ALL_BUT_BRACKETS, b"", text)
        if MAX_DEPTH + 1 in accumulate(1 if b in b"[{" else -1 for b in brackets):
            return Flaw(Fault.TOO_DEEP)
    try:
        orjson.loads(text.rstrip())
    except orjson.JSONDecodeError as error:
        offset = len(text.decode()[: error.pos].encode())
    else:
        return Flaw(Fault.SYNTAX)
    if offset >= len(text.rstrip()):
        return Flaw(Fault.CUT_OFF, offset)
    if _loaded(text[:offset], nan=True, duplicates=True) is not NOT_JSON:
        return Flaw(Fault.TRAILING_TEXT, offset)
    around = text[:offset].rstrip()[-1:] + text[offset:].lstrip(b", \t\r\n")[:1]
    has_comma = text[offset : offset + 1] == b"," or around[:1] == b","
    is_last = has_comma and around[-1:] in (b"]", b"}")
    return Flaw(Fault.TRAILING_COMMA if is_last else Fault.SYNTAX, offset)


def parse_start(text: bytes) -> Any:
    """As much data as the start of a JSON text spells; NOT_JSON if it spells none."""
    try:
        return jiter.from_json(text.removeprefix(codecs.BOM_UTF8), partial_mode="trailing-strings")
    except ValueError:
        return NOT_JSON


def last_steps(data: Any) -> tuple[list[Any], Any]:
    """The way to the value that was written last, and that value."""
    steps = []
    while data and isinstance(data, (dict, list)):
        steps.append(next(reversed(data)) if isinstance(data, dict) else len(data) - 1)
        data = data[steps[-1]]
    return steps, data


def thinned(text: bytes) -> bytes:
    """A long list of records without its middle, which is first seen to be strict JSON.

    Small records take thirty times their text in memory, and no rule needs them all as data.
    """
    if len(text) < _LONG or b'"text"' in text or b'"jsonrpc"' in text or b'"stdout"' in text:
        return text
    opening = re.search(rb"\[(?=\s*[\[{])", text)
    if opening is None or last_steps(parse_start(text[: opening.end()]))[1] != []:
        return text
    boundary, cuts = re.compile(rb"[\]}]\s*,"), [opening.end()]
    while True:
        at = cuts[-1] + _SLICE
        for _ in range(_TRIES):
            if (found := boundary.search(text, at)) is None:
                break
            rows, at = text[cuts[-1] : found.end() - 1], found.end()
            if rows.count(b"{") == rows.count(b"}") and _loaded(b"[%s]" % rows) is not NOT_JSON:
                cuts.append(at)
                break
        if cuts[-1] != at:
            return text if len(cuts) < 3 else text[: cuts[1]] + text[cuts[-1] :]
