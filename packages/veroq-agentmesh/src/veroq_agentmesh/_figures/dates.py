"""The forms in which dates are written."""

import re

from veroq_agentmesh._figures.notation import MONTHS, ORDINALS, any_of

_MONTH = rf"(?P<month>{any_of(MONTHS)})\b"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|%)"
YEAR = r"(?P<year>1\d{3}|20\d\d)\b"
_QUARTER = (
    r"(?:(?:Q|(?=[1-4]Q))(?P<quarter>[1-4])Q?|"
    r"(?P<nth>(?i:first|second|third|fourth))[ -](?i:quarter))\b"
)
DATES = [
    re.compile(rf"\b{form}")
    for form in (
        rf"{YEAR}-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d)(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:\.?,? {YEAR})?",
        rf"{_MONTH}\.? {_DAY}(?:,? {YEAR})?",
        rf"{_MONTH}\.?,? (?:of )?{YEAR}",
        rf"(?=.[a-z])(?:(?<=[a-z] )|(?!May|March)){_MONTH}(?<!Jan)(?<!Mar)(?! [A-Z])",
        rf"(?:FY ?|fiscal )?{YEAR} {_QUARTER}(?! \d{{4}})",
        rf"{_QUARTER}(?: (?:of )?(?:FY ?|fiscal )?{YEAR})?",
        rf"(?:FY ?|[Ff]iscal (?:year )?){YEAR}",
        r"FY ?(?P<recent>\d\d)\b",
        r"(?<=\b(?P<century>1\d|20)\d\d–)(?P<recent>\d\d)\b",  # the end of 1788–92
    )
]


def date_of(match: re.Match[str]) -> tuple[int, int, int, int]:
    """The year, quarter, month and day of a match of `DATES`; 0 for a part that is not given."""
    parts = match.groupdict("")
    month = parts.get("month", "")
    quarter = ORDINALS.get(parts.get("nth", "").lower()) or int(parts.get("quarter") or 0)
    year = parts.get("century", "20") + parts["recent"] if "recent" in parts else parts.get("year")
    return int(year or 0), quarter, MONTHS.get(month) or int(month or 0), int(parts.get("day") or 0)
