"""The options that narrow what `show` and `runs` list."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Any, Self

import typer

from .._errors import InputError
from .._views.summary import Summary

SinceOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="From this ISO date or time, in UTC.")
]
UntilOption = Annotated[
    str | None, typer.Option(metavar="TIME", help="Up to this time, or the end of this date.")
]
LastOption = Annotated[
    int | None, typer.Option(min=1, max=10**9, metavar="N", help="Only the last N that match.")
]


def only(flag: str, what: str, metavar: str = "NAME") -> Any:
    return typer.Option(flag, metavar=metavar, help=f"Only {what}. Repeats.")


@dataclass(frozen=True)
class Period:
    since: datetime | None
    until: datetime | None

    @classmethod
    def parse(cls, since: str | None, until: str | None) -> Self:
        return cls(_moment("--since", since, time.min), _moment("--until", until, time.max))

    def overlaps(self, first: datetime, last: datetime) -> bool:
        if self.since and last < self.since:
            return False
        # The table shows whole seconds, and a time copied from it should match its row.
        return not (self.until and first.replace(microsecond=0) > self.until)


@dataclass(frozen=True)
class Filter:
    """A record must meet every part, and meets a part by any one of its names."""

    names: dict[str, frozenset[str]]
    rules: frozenset[str]
    period: Period

    def matches(self, summary: Summary) -> bool:
        return (
            all(getattr(summary, member) in names for member, names in self.names.items())
            and not (self.rules and self.rules.isdisjoint(summary.rules))
            and self.period.overlaps(summary.time, summary.time)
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
