"""`counterfoil show`."""

import shutil
import sys
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum
from typing import Annotated, Any

import typer

from .._errors import InputError
from .._views.summary import Summary, summarize
from .._views.table import Table
from ..commands import CheckpointsOption, JsonOption, print_json
from .arguments import LedgerArgument
from .reading import OptionalKeysOption, read


class _Kind(StrEnum):
    ACTION = "action"
    CORRECTION = "correction"
    UNKNOWN = "unknown"


def _only(flag: str, what: str, metavar: str = "NAME") -> Any:
    return typer.Option(flag, metavar=metavar, help=f"Only {what}. Repeats.")


def show(
    ledger: LedgerArgument,
    keys: OptionalKeysOption = None,
    checkpoints: CheckpointsOption = None,
    kinds: Annotated[
        list[_Kind] | None, _only("--kind", "this kind: action, correction or unknown", "KIND")
    ] = None,
    sources: Annotated[list[str] | None, _only("--source", "this adapter")] = None,
    agents: Annotated[list[str] | None, _only("--agent", "this agent or model")] = None,
    tools: Annotated[list[str] | None, _only("--tool", "this tool")] = None,
    rules: Annotated[list[str] | None, _only("--rule", "this failed rule or scorer")] = None,
    ids: Annotated[list[str] | None, _only("--id", "this receipt", "ID")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="From this ISO date or time, in UTC.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Up to this time, or the end of this date.")
    ] = None,
    last: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the last N that match.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List a ledger's records. With --key, verify it too."""
    given = {"kind": kinds, "source": sources, "agent": agents, "tool": tools, "id": ids}
    wanted = _Filter(
        {member: frozenset(names) for member, names in given.items() if names},
        frozenset(rules or ()),
        _moment("--since", since, time.min),
        _moment("--until", until, time.max),
    )
    table = Table(shutil.get_terminal_size(fallback=(0, 0)).columns)
    held: deque[tuple[int, dict[str, Any], Summary]] = deque(maxlen=last)
    matches = 0

    def put(line: int, record: dict[str, Any], summary: Summary) -> None:
        if as_json:
            print_json(record)
        else:
            table.add(line, summary)

    def consider(line: int, record: dict[str, Any]) -> None:
        nonlocal matches
        if wanted.matches(summary := summarize(record)):
            matches += 1
            if last:
                held.append((line, record, summary))
            else:
                put(line, record, summary)

    reading = read(ledger, keys, checkpoints, consider)
    for match in held:
        put(*match)
    table.flush()
    if reading.result.records and not matches:
        print("No record to show.", file=sys.stderr)
    reading.conclude()


@dataclass(frozen=True)
class _Filter:
    """A record must meet every part, and meets a part by any one of its names."""

    names: dict[str, frozenset[str]]
    rules: frozenset[str]
    since: datetime | None
    until: datetime | None

    def matches(self, summary: Summary) -> bool:
        return (
            all(getattr(summary, member) in names for member, names in self.names.items())
            and not (self.rules and self.rules.isdisjoint(summary.rules))
            and not (self.since and summary.time < self.since)
            # The table shows whole seconds, and a time copied from it should match its row.
            and not (self.until and summary.time.replace(microsecond=0) > self.until)
        )


def _moment(flag: str, text: str | None, time_of_day: time) -> datetime | None:
    if text is None:
        return None
    try:
        if len(text) <= len("2026-12-31"):
            return datetime.combine(date.fromisoformat(text), time_of_day, UTC)
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{flag} takes a date or time like 2026-12-31 or 2026-12-31T09:30, not {text!a}"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
