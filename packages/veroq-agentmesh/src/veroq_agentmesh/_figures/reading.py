"""Reads the amounts and dates in a sentence."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from veroq_agentmesh._figures.notation import (
    BOUNDS,
    CASED_UNITS,
    CURRENCIES,
    DIRECTIONS,
    MONTHS,
    NUMBERS,
    ORDINALS,
    SCALES,
    UNITS,
)


@dataclass(frozen=True)
class Figure:
    """An amount or a date. `start` and `end` span it with its bound, as in "about $2B"."""

    start: int
    end: int
    kind: str
    unit: str = ""
    value: Decimal | None = None
    step: Decimal = Decimal(1)  # the size of the last digit written
    bound: str = ""
    direction: str = ""
    is_level: bool = False  # where a change starts or ends, as in "rose to 5%"
    per: str = ""  # what a rate is counted by: "day" in "4 g per day"
    bracketed: bool = False  # accounts write a negative amount as "($30M)"
    # Year, quarter, month and day; 0 for a part that is not given.
    date: tuple[int, int, int, int] = (0, 0, 0, 0)

    @property
    def is_amount(self) -> bool:
        return self.kind not in ("date", "code")


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True)))


_NUMBER = rf"(?:{_any_of(NUMBERS)})(?:(?<=ty)[- ](?:{_any_of(NUMBERS)}))?\b"
_MONTH = rf"(?P<month>{_any_of(MONTHS)})\b"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![.,:]\d|%)"
_YEAR = r"(?P<year>1\d{3}|20\d\d)\b"
_QUARTER = r"(?:Q(?P<quarter>[1-4])|(?P<nth>(?i:first|second|third|fourth))[ -](?i:quarter))\b"
_DATES = [
    re.compile(rf"\b{form}")
    for form in (
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])-(?P<day>[0-3]\d)(?!\d)",
        rf"{_DAY} (?:of )?{_MONTH}(?:\.?,? {_YEAR})?",
        rf"{_MONTH}\.? {_DAY}(?:,? {_YEAR})?",
        rf"{_MONTH}\.?,? (?:of )?{_YEAR}",
        rf"(?:(?<=[a-z] )|(?!May|March)){_MONTH}(?<!Jan)(?<!Mar)(?! [A-Z])",
        rf"{_QUARTER}(?: (?:of )?(?:FY ?|fiscal )?{_YEAR})?",
        rf"FY ?{_YEAR}",
    )
]
# Compared as written: names such as A320, versions, clock times, dates such as 01/02/2024, and
# numbers such as 0042, 2 500 and "one hundred and fifty", whose parts must not pass for amounts.
_CODE = re.compile(
    r"(?<![\w.,$])(?:(?!(?i:USD|EUR|GBP|CHF|JPY)\d)(?:[A-Za-z]+|[A-Z]+-)\d[A-Za-z\d]*(?:\.\d+)*"
    r"|\d+(?:[/:]\d+)+|\d+(?:\.\d+){2,}|\d+(?:\.\d+)*,\d{1,2}(?![\d,])"
    r"|0\d{2,}\b(?![.,]\d)|\d{1,3}(?: \d{3})+\b(?![.,]\d)"
    rf"|(?i:{_NUMBER}(?:(?: hundred| thousand)+(?: and)? {_NUMBER})+(?: hundred| thousand)*))"
)
_AMOUNT = re.compile(
    rf"""(?<![A-Za-z\d.])
    (?:(?P<bound>{_any_of(BOUNDS)})\ ?)?
    (?P<sign>(?<![\w%)])[-−+])?
    (?:(?P<currency>{_any_of(c for c in CURRENCIES if len(c) < 4)})\ ?(?P<late_sign>[-−])?)?
    (?:(?P<digits>(?:\d{{1,3}}(?:,\d{{2,3}}){{0,7}},\d{{3}}|\d{{1,24}})(?:\.\d{{1,12}})?
                 |\.\d{{1,12}})(?!\d)
      |(?P<words>{_NUMBER}))
    (?:(?P<ordinal>st|nd|rd|th)\b|
       (?:[- ]?(?P<scale>{_any_of(SCALES)})\b(?!-\w|&))?
       (?:[- ]?(?P<unit>{_any_of(UNITS)})(?![a-z]))?)
    (?!(?<=\d)s\b)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_RANGE = re.compile(r" ?[-–] ?| to | and ")
CHANGE_BEFORE = re.compile(rf"\b({_any_of(DIRECTIONS)})(?: by| of| was| is)?:? \Z", re.I | re.A)
_CHANGE_AFTER = re.compile(rf" (?:[\w-]+-\w+ )?({_any_of(DIRECTIONS)})\b(?! \d| from \W?\d)", re.A)
_LEVEL_BEFORE = re.compile(
    rf"\b(?:from(?: \S+){{1,2}} to|(?:{_any_of(DIRECTIONS)}) (?:from|to)) \Z"
)
PERIODS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_PER = re.compile(
    rf"(?: per |/| (?:an?|each|every) (?=(?:{_any_of(PERIODS)})\b(?! ago| earlier)))(\w+)"
)
_PERIOD_NAMES = {"annum": "year", "yr": "year", "mo": "month", "hr": "hour", "h": "hour"}
_BRACKET_BEFORE = re.compile(r"(?:\b(?:was|were|of)|:) \(\Z")


def figures(text: str) -> list[Figure]:
    """The figures of a sentence, in order."""
    found: list[Figure] = []
    rest = text
    for form in (*_DATES, _CODE):
        for match in form.finditer(rest):
            code = Figure(*match.span(), "code", match[0].casefold())
            found.append(code if form is _CODE else _date(match))
            rest = rest[: match.start()] + "\0" * len(match[0]) + rest[match.end() :]
    matches = list(_AMOUNT.finditer(rest))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        if amount := _amount(match, _shared_with_range(match, following)):
            found.append(amount)
    return sorted(found, key=lambda figure: figure.start)


def _date(match: re.Match[str]) -> Figure:
    parts = match.groupdict("")
    month = parts.get("month", "")
    quarter = ORDINALS.get(parts.get("nth", "").lower()) or int(parts.get("quarter") or 0)
    year, day = int(parts.get("year") or 0), int(parts.get("day") or 0)
    date = (year, quarter, MONTHS.get(month) or int(month or 0), day)
    return Figure(*match.span(), "date", date=date)


def _shared_with_range(match: re.Match[str], following: re.Match[str] | None) -> dict[str, str]:
    """The parts of an amount. In "$1.7 to 1.8 billion", the first takes the second's scale."""
    parts = {name: part.lower() for name, part in match.groupdict("").items()}
    if not following or not _RANGE.fullmatch(match.string, match.end(), following.start()):
        return parts
    if parts["scale"] or parts["unit"] or _is_year(parts):
        return parts
    other = {name: part.lower() for name, part in following.groupdict("").items()}
    if _number(parts) < _number(other):
        parts["scale"] = other["scale"]
    return {**parts, "unit": other["unit"]}


def _number(parts: dict[str, str]) -> Decimal:
    if parts["words"]:
        return Decimal(sum(NUMBERS[word] for word in re.split("[- ]", parts["words"])))
    return Decimal(parts["digits"].replace(",", ""))


def _is_year(parts: dict[str, str]) -> bool:
    bare = not any(parts[name] for name in ("currency", "scale", "unit", "sign", "ordinal"))
    return bare and re.fullmatch(_YEAR, parts["digits"]) is not None


def _amount(match: re.Match[str], parts: dict[str, str]) -> Figure | None:
    number, scale, unit = _number(parts), parts["scale"], parts["unit"]
    if _is_year(parts):
        return Figure(*match.span("digits"), "date", value=number, date=(int(number), 0, 0, 0))
    if parts["words"] == "one" and not (scale or unit):
        return None  # more often a pronoun than a count
    if match["scale"] in ("m", "mm") and not (parts["currency"] or unit):
        scale, unit = "", scale
    bare = ("ordinal" if parts["ordinal"] else "count", "", Decimal(1))
    if parts["currency"] and not (parts["currency"] == "$" and unit in CURRENCIES):
        unit = parts["currency"]  # but "$5 CAD" is in the currency that follows
    kind, base, size = UNITS.get(unit, bare)
    size *= SCALES.get(scale, 1)
    sign = parts["sign"] or parts["late_sign"]
    text, (start, end) = match.string, match.span()
    before, rate = text[max(0, start - 40) : start], _PER.match(text, end)
    change = CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(text, end)
    return Figure(
        start,
        end,
        kind,
        match["unit"] if match["unit"] in CASED_UNITS else base,
        value=number * size * (-1 if sign in ("-", "−") else 1),
        step=size.scaleb(-len(parts["digits"].partition(".")[2])),
        bound=BOUNDS.get(parts["bound"], ""),
        direction="up" if sign == "+" else DIRECTIONS[change[1].lower()] if change else "",
        is_level=bool(_LEVEL_BEFORE.search(before)),
        per=_PERIOD_NAMES.get(rate[1], rate[1]) if rate else "",
        bracketed=bool(_BRACKET_BEFORE.search(before)) and text.startswith(")", end),
    )
