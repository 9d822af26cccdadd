"""The counts at the top of a report."""

from collections import Counter, deque
from typing import NamedTuple

from .listing import Row
from .steps import Outcome
from .timeline import Timeline

_OVERRIDES_NAMED = 10


class Stop(NamedTuple):
    """A receipt that did not pass, and that an approval or an override may answer."""

    line: int
    rules: tuple[str, ...]
    detail: str


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.failures: dict[str, Counter[str]] = {
            group: Counter() for group in ("adapter", "agent", "tool", "rule")
        }
        self.overrides: deque[tuple[Row, Stop | None]] = deque(maxlen=_OVERRIDES_NAMED)
        self.timeline = Timeline()

    def add(self, row: Row, answered: Stop | None) -> None:
        shape = row.shape
        self.outcomes[shape.outcome] += 1
        self.timeline.add(row.second, shape.outcome)
        if shape.outcome == Outcome.OVERRIDE:
            self.overrides.appendleft((row, answered))
        elif shape.outcome == Outcome.FAILED:
            self.failures["adapter"][shape.adapter] += 1
            self.failures["agent"][row.actor.agent] += 1
            self.failures["tool"][shape.tool] += 1
            self.failures["rule"].update(shape.rules or [""])
