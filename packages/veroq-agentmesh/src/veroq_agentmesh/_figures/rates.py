"""What an amount is counted by, as in "15 mg/kg a day", and how often a thing is done."""

import re

from veroq_agentmesh._figures.notation import NUMBERS, any_of
from veroq_agentmesh._text.words import COMMON

PERIODS = ("second", "minute", "hour", "day", "night", "week", "month", "quarter", "year")
_ADVERBS = {
    **{f"{period}ly": period for period in ("hour", "night", "week", "month", "quarter", "year")},
    "daily": "day",
    "annually": "year",
    "annual": "year",
}
_SHORT = {"annum": "year", "yr": "year", "mo": "month", "hr": "hour", "h": "hour", "d": "day"}
_SHORT |= {"s": "second", "sec": "second", "min": "minute", "wk": "week", "kilogram": "kg"}
_TIMES = {"once": 1, "twice": 2, "thrice": 3, **NUMBERS}
_EACH = rf"(?:an?|each|every) (?=(?:{any_of(PERIODS)})\b(?! ago| earlier| later| before| after))"
_RATE = re.compile(
    rf"(?:\bper[ -](?:diluted |basic |common )?|(?<!/)/(?!/)|\b{_EACH})([^\W\d]+)"
    rf"|\b({any_of(_ADVERBS)}|eps)\b",
    re.IGNORECASE,
)
_GAP = re.compile(r" ?(?:([a-z]+) )?")
FREQUENCY = re.compile(
    rf"\b(?:(?P<times>once|twice|thrice)|(?P<count>[0-9]{{1,2}}|{any_of(NUMBERS)}) times)[ -]"
    rf"(?:(?:per |{_EACH})(?P<period>{any_of(PERIODS)})|(?P<adverb>{any_of(_ADVERBS)}))\b",
    re.IGNORECASE | re.ASCII,
)


def frequency_of(match: re.Match[str]) -> tuple[int, str]:
    """The times and the period of a match of `FREQUENCY`."""
    times = (match["times"] or match["count"]).lower()
    return _TIMES[times] if times in _TIMES else int(times), _name(
        match["period"] or match["adverb"]
    )


def rates_after(text: str, at: int) -> frozenset[str]:
    """What the amount that ends at `at` is counted by. One word may stand between."""
    found: set[str] = set()
    while gap := _GAP.match(text, at):
        skips = not found and gap[1] not in COMMON
        places = [at, at + 1, *([gap.end()] if skips else [])]
        if often := next(filter(None, (FREQUENCY.match(text, p) for p in places)), None):
            times, period = frequency_of(often)
            return frozenset([*found, period if times == 1 else "dose"])
        rate = next(filter(None, (_RATE.match(text, place) for place in places)), None)
        if not rate or (rate[2] or "").lower() in ("annual", "eps"):
            break
        found.add(_name(rate[1] or rate[2]))
        at = rate.end()
    return frozenset(found)


def rates_in(text: str) -> frozenset[str]:
    """Every rate that `text` speaks of, as "the daily dose" does. "Twice daily" is none."""
    return frozenset(_name(a or b) for a, b in _RATE.findall(FREQUENCY.sub("per dose", text)))


def _name(word: str) -> str:
    word = word.lower()
    return "share" if word == "eps" else _ADVERBS.get(word) or _SHORT.get(word, word)
