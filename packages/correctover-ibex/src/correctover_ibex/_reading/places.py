"""Where in an output a finding is, in words that repeat nothing of its content."""

import re
from collections.abc import Callable, Iterable

from correctover_ibex._reading.field_words import FIELD_WORDS
from correctover_ibex._reading.json_text import NOT_JSON, last_steps, parse_start
from correctover_ibex._reading.members import MEANINGS
from correctover_ibex._reading.names import words_of

WHOLE, ROOT = "output", "$"


def member(path: str, step: object) -> str:
    """`path` one step further in. A name that would not read as one step is shown as `*`."""
    if type(step) is int:
        return f"{path}[{step}]"
    name = str(step)
    return f"{path}.{name if name.replace('-', '_').isidentifier() and len(name) <= 40 else '*'}"


def json_path(steps: Iterable[object], path: str = ROOT) -> str:
    for step in steps:
        path = member(path, step)
    return path


def line_and_column(text: bytes, offset: int) -> str:
    start = text.rfind(b"\n", 0, offset) + 1
    line = text.count(b"\n", 0, start) + 1
    return f"line {line}, column {len(text[start:offset].decode('utf-8', 'replace')) + 1}"


def path_at(path: str, text: bytes, offset: int) -> str | None:
    """The path of the value that a JSON text has reached at an offset."""
    data = parse_start(text[:offset])
    return None if data is NOT_JSON else json_path(last_steps(data)[0], path)


def discreet(path: str, is_declared: Callable[[str], bool]) -> str:
    """A path in which each name is a common one for a field, or one that the user declared.

    Any other may be content: data is often keyed by a person's name, address or number.
    """

    def shown(step: re.Match[str]) -> str:
        name = step[1]
        words = words_of(name)
        is_spelled_out = "".join(words) == name.replace("_", "").replace("-", "").lower()
        is_common = is_spelled_out and FIELD_WORDS.issuperset(words)
        is_letter = len(name) == 1 and name.isascii()
        return step[0] if is_common or is_letter or name in MEANINGS or is_declared(name) else ".*"

    return re.sub(r"\.([^.\[]+)", shown, path)
