"""Patterns that count wherever they stand, however the output spells them."""

import json
import re

from correctover_ibex._output import NOT_JSON, json_text
from correctover_ibex._rules.call import Call
from correctover_ibex._rules.patterns import holds, spans
from correctover_ibex._rules.places import line_and_column, path_at
from correctover_ibex._rules.rule import Rule

# Past this many excused matches the next one counts, which keeps the time linear.
MAX_EXCUSES = 200
_ESCAPED = rb"\\\\{0,7}+(?:u[0-9a-fA-F]{4}|/)"
_ESCAPES = re.compile(_ESCAPED + rb"(?:%s)*+" % _ESCAPED)
_COLOUR = re.compile(rb"\x1b\[[0-9;]{0,30}[mK]")
_BACKSLASH, ESCAPE = b"\\\x1b"


def _unescape(run: re.Match[bytes]) -> bytes:
    escapes = b"\\".join(filter(None, run[0].split(b"\\")))
    text: str = json.loads(f'"\\{escapes.decode()}"')
    return text.encode("utf-8", "replace")


def without_colour(text: bytes) -> bytes:
    return _COLOUR.sub(b"", text)


def spellings(call: Call) -> list[bytes]:
    """The output, and the output as a model reads it if JSON's escapes or colours change that."""
    text = call.text
    if _BACKSLASH not in text and ESCAPE not in text:
        return [text]
    found = [text]
    if _ESCAPES.search(text):
        # Writing parsed data out again is much faster, but would lose a duplicate member.
        is_sound = call.data is not NOT_JSON and not call.printed and not call.flags
        found.append(_ESCAPES.sub(_unescape, json_text(call.data) if is_sound else text))
    if ESCAPE in found[-1]:
        found.append(without_colour(found[-1]))
    return found


def flag_match(call: Call, rule: Rule, pattern: str, view: bytes) -> bool:
    """Raise the rule at the first match that it does not excuse, if there is one."""
    for count, (start, end) in enumerate(spans(pattern, view)):
        if count < MAX_EXCUSES and holds(rule.unless, view[start:end]):
            continue
        if view is not call.text:
            call.flag(rule, f"{line_and_column(view, start)} of the decoded text")
        elif isinstance(call.data, dict | list):
            call.flag(rule, path_at(view, end))
        else:
            call.flag(rule, line_and_column(view, start))
        return True
    return False
