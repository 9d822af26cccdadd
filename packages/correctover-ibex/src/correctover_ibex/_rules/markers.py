"""Patterns that count wherever they stand, however the output spells them."""

import json
import re

from correctover_ibex._rules.call import Call
from correctover_ibex._rules.patterns import holds, spans
from correctover_ibex._rules.places import line_and_column, path_at
from correctover_ibex._rules.rule import Rule

# Past this many excused matches the next one counts, which keeps the time linear.
MAX_EXCUSES = 200
_ESCAPE = rb"\\\\{0,7}+(?:u[0-9a-fA-F]{4}|/)"
_ESCAPES = re.compile(_ESCAPE + rb"(?:%s)*+" % _ESCAPE)
_BACKSLASHES = re.compile(rb"\\+")


def _unescape(run: re.Match[bytes]) -> bytes:
    text: str = json.loads(b'"%s"' % _BACKSLASHES.sub(rb"\\", run[0]))
    return text.encode("utf-8", "replace")


def unescaped(text: bytes) -> list[bytes]:
    """The text with JSON's `\\u` and `\\/` undone, nested or not, if that changes it."""
    changed, count = _ESCAPES.subn(_unescape, text)
    return [changed] if count else []


def flag_match(call: Call, rule: Rule, pattern: str, view: bytes) -> bool:
    """Raise the rule at the first match that it does not excuse, if there is one."""
    for count, (start, end) in enumerate(spans(pattern, view)):
        if count < MAX_EXCUSES and holds(rule.unless, view[start:end]):
            continue
        if view is not call.text:
            call.flag(rule, f"{line_and_column(view, start)} of the unescaped text")
        elif isinstance(call.data, dict | list):
            call.flag(rule, path_at(view, end))
        else:
            call.flag(rule, line_and_column(view, start))
        return True
    return False
