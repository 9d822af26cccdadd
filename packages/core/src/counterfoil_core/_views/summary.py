"""What every view says about a record. Its metadata may have any shape."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import msgspec
import orjson

from .._format.shape import Kind, kind_of

# Control codes but for tab and newline, and the codes that reorder the text around them.
_DISRUPTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Summary(NamedTuple):
    """A member that the record lacks is empty. An unknown's subject and note are its target and
    reason."""

    id: str
    time: datetime
    kind: Kind
    source: str
    agent: str
    tool: str
    rules: tuple[str, ...]
    type: str
    target: str
    reason: str

    @property
    def detail(self) -> str:
        what = f"{self.type} {self.target}".strip()
        return f"{what}: {self.reason}" if self.reason else what


def summarize(record: dict[str, Any]) -> Summary:
    """The summary of a well-formed record."""
    metadata = record.get("metadata", {})
    if action := record.get("action"):
        said = action["type"], action.get("target", ""), record["reason"]
    else:
        said = "", record["subject"], record.get("note", "")
    return Summary(
        record["correctionId"],
        _moment(record["timestamp"]),
        kind_of(record),
        _name(metadata.get("source")),
        record["agent"]["id"],
        _name(metadata.get("tool")),
        # Receipts of the published corrlog-inspect name their scorers in `failing_scorers` alone.
        _names(metadata.get("rules") or metadata.get("failing_scorers")),
        *said,
    )


def visible(text: str) -> str:
    """`text` with control codes spelled as escapes. The joiners and spaces of any script stay."""
    if text.isprintable():
        return text
    return _DISRUPTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def as_json(value: object) -> str:
    """The same text in whatever order the ledger's file has its members."""
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _moment(timestamp: str) -> datetime:
    moment = msgspec.convert(timestamp, datetime)
    # On the first and last day of the calendar, an offset can leave no date in UTC.
    with suppress(OverflowError):
        return moment.astimezone(UTC)
    return moment


def _name(value: object) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else as_json(value)


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, dict):
        value = sorted(value)
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(filter(None, map(_name, items))))
