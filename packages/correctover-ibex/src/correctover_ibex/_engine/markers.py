"""Patterns that count wherever they stand, however the output spells them."""

import json
import re

from correctover_ibex._engine.call import Call
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns import holds, spans
from correctover_ibex._reading.output import NOT_JSON, json_text
from correctover_ibex._reading.places import line_and_column, path_at

# Past this many excused matches the next one counts, which keeps the time linear.
MAX_EXCUSES = 200
_ESCAPED = rb"\\\\{0,7}+(?:u[0-9a-fA-F]{4}|/)"
_ESCAPES = re.compile(_ESCAPED + rb"(?:%s)*+" % _ESCAPED)
_COLOUR = re.compile(rb"\x1b\[(?!8m)[0-9;]{0,30}[mK]")  # 8 is no colour: it hides text
_OPENS_JSON = re.compile(rb'[\[{,]\s*+"')
_STRING = re.compile(rb'"((?:[^"\\\n]++|\\.)*+)"?')
_SHORT_ESCAPE = re.compile(rb'\\(["\\bfnrt])')
_MEANT = {b'"': b'"', b"\\": b"\\", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t"}
_MAX_NESTING, _NEAR = 3, 80
_BACKSLASH, ESCAPE = b"\\\x1b"


def _unescape(run: re.Match[bytes]) -> bytes:
    escapes = b"\\".join(filter(None, run[0].split(b"\\")))
    text: str = json.loads(f'"\\{escapes.decode()}"')
    return text.encode("utf-8", "replace")


def without_colour(text: bytes) -> bytes:
    return _COLOUR.sub(b"", text)


def spellings(call: Call) -> list[bytes]:
    """The output; then, if it differs, the output with JSON's escapes undone and no colours."""
    text = decoded = call.text
    if _BACKSLASH in text and _ESCAPES.search(text):
        # Writing parsed data out again is much faster, but would lose a duplicate member.
        is_sound = call.data is not NOT_JSON and not call.printed and not call.flags
        decoded = _ESCAPES.sub(_unescape, json_text(call.data) if is_sound else text)
    if ESCAPE in decoded:
        decoded = without_colour(decoded)
    return [text] if decoded is text else [text, decoded]


def strings_in(call: Call, text: bytes) -> list[bytes]:
    """The strings of a JSON output as their reader sees them, one a line; then those in them."""
    if call.printed:
        text = json_text(call.data)
    levels: list[bytes] = []
    while len(levels) < _MAX_NESTING and _OPENS_JSON.search(text):
        text = _SHORT_ESCAPE.sub(lambda m: _MEANT[m[1]], b"\n".join(_STRING.findall(text)))
        levels.append(text)
    return levels


def joined_blocks(data: object) -> list[bytes]:
    """The text of a reply's content blocks as one, if there are several: a host may join them."""
    for wrapper in ("result", "content"):
        if isinstance(data, dict):
            data = data.get(wrapper, data)
    if not (isinstance(data, list) and data and isinstance(data[0], dict) and "type" in data[0]):
        return []
    texts = [b["text"] for b in data if isinstance(b, dict) and isinstance(b.get("text"), str)]
    return ["".join(texts).encode("utf-8", "backslashreplace")] if len(texts) > 1 else []


def flag_match(call: Call, rule: Rule, pattern: str, texts: list[bytes]) -> bool:
    """Raise the rule at the first match that it does not excuse, if there is one."""
    for text in texts:
        for count, (start, end) in enumerate(spans(pattern, text)):
            if count >= MAX_EXCUSES or not _is_excused(rule, text, start, end):
                call.flag(rule, _place(call, text, start, end))
                return True
    return False


def _is_excused(rule: Rule, text: bytes, start: int, end: int) -> bool:
    around = text[max(start - _NEAR, 0) : end + _NEAR]
    return holds(rule.unless, text[start:end]) or holds(rule.unless_near, around)


def _place(call: Call, text: bytes, start: int, end: int) -> str:
    if isinstance(call.data, dict | list) and (path := path_at(text, end)):
        return path
    return line_and_column(text, start) + ("" if text is call.text else " of the decoded text")
