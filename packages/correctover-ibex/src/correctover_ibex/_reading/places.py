"""Where in an output a finding is, in words that repeat none of its values."""

import re
from collections.abc import Iterable
from typing import Any

import jiter

WHOLE = "output"
_PLAIN_NAME = re.compile(r"[\w@-]{1,40}")


def member(path: str, step: object) -> str:
    """`path` one step further in. A long or odd name may be content, so it is shown as `*`."""
    if type(step) is int:
        return f"{path}[{step}]"
    return f"{path}.{step if _PLAIN_NAME.fullmatch(str(step)) else '*'}"


def json_path(steps: Iterable[object]) -> str:
    path = "$"
    for step in steps:
        path = member(path, step)
    return path


def line_and_column(text: bytes, offset: int) -> str:
    start = text.rfind(b"\n", 0, offset) + 1
    line = text.count(b"\n", 0, start) + 1
    return f"line {line}, column {len(text[start:offset].decode('utf-8', 'replace')) + 1}"


def path_at(text: bytes, offset: int) -> str | None:
    """The path of the value that a JSON text has reached at an offset."""
    try:
        value: Any = jiter.from_json(text[:offset], partial_mode="trailing-strings")
    except ValueError:
        return None
    path = "$"
    while value and isinstance(value, dict | list):
        step = next(reversed(value)) if isinstance(value, dict) else len(value) - 1
        path, value = member(path, step), value[step]
    return path
