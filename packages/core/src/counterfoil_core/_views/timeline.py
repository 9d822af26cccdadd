"""Receipts counted over time, in bars of a round length."""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

_MOST_BARS = 72
_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}
_STEPS = [
    *((count, unit) for unit in ("second", "minute") for count in (1, 2, 5, 10, 15, 30)),
    *((count, "hour") for count in (1, 2, 3, 6, 12)),
    *((count, "day") for count in (1, 2, 7, 14, 30, 100, 1000, 10_000, 100_000)),
]
_EPOCH = datetime(1970, 1, 1)
_FIRST, _LAST = (
    (moment - _EPOCH) // timedelta(seconds=1) for moment in (datetime.min, datetime.max)
)


@dataclass(frozen=True)
class Bar:
    """The receipts from `start` up to `end`, in seconds since 1970, counted by outcome."""

    start: int
    end: int
    label: str
    counts: Counter[str]


@dataclass(frozen=True)
class Chart:
    """`first` and `last` are the earliest and latest times, and `step` is a bar's length."""

    first: str
    last: str
    step: str
    bars: list[Bar]
    peak: int


class Timeline:
    def __init__(self) -> None:
        self._seconds: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))

    def add(self, second: int, outcome: str) -> None:
        self._seconds[outcome].append(second)

    def chart(self) -> Chart | None:
        if not self._seconds:
            return None
        first = min(map(min, self._seconds.values()))
        last = max(map(max, self._seconds.values()))
        for count, unit in _STEPS:
            step = count * _UNITS[unit]
            if last // step - first // step < _MOST_BARS:
                break
        shown = {"second": 19, "day": 10}.get(unit, 16)
        bars = {
            start // step: Bar(start, start + step, _spelled(start)[:shown], Counter())
            for start in range(first - first % step, last + 1, step)
        }
        for outcome, seconds in self._seconds.items():
            for index, receipts in Counter(second // step for second in seconds).items():
                bars[index].counts[outcome] = receipts
        length = f"one {unit}" if count == 1 else f"{count:,} {unit}s"
        peak = max(bar.counts.total() for bar in bars.values())
        return Chart(_spelled(first), _spelled(last), length, list(bars.values()), peak)


def _spelled(second: int) -> str:
    return (_EPOCH + timedelta(seconds=min(max(second, _FIRST), _LAST))).isoformat(" ")
