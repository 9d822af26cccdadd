"""From metadata of any shape to text that can be shown."""

import re
from datetime import datetime

import orjson

# Control codes but for tab and newline, and the codes that reorder the text around them.
_DISRUPTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """`text` with control codes spelled as escapes. The joiners and spaces of any script stay."""
    if text.isprintable():
        return text
    return _DISRUPTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_json(value: object) -> str:
    """The same text in whatever order the ledger's file has its members."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def name(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else as_json(value)


def names(value: object) -> tuple[str, ...]:
    if not value and value != 0:
        return ()
    if isinstance(value, dict):
        value = sorted(value)
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(filter(None, map(name, items))))


def spelled(moment: datetime) -> str:
    return moment.isoformat(" ", "seconds").removesuffix("+00:00")
