"""Reads the amounts and dates in a sentence."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from veroq_agentmesh._figures.dates import DATES, YEAR, date_of
from veroq_agentmesh._figures.notation import (
    BOUNDS,
    CASED_UNITS,
    CURRENCIES,
    DIRECTIONS,
    NUMBERS,
    SCALES,
    UNITS,
    any_of,
)
from veroq_agentmesh._figures.rates import FREQUENCY, frequency_of, rates_after, rates_in
from veroq_agentmesh._text.markdown import blanked
from veroq_agentmesh._text.words import is_foreign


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
    is_condition: bool = False  # it picks out who is meant, as in "orders over $50"
    per: frozenset[str] = frozenset()  # what a rate is counted by: "day" in "4 g per day"
    bracketed: bool = False  # accounts write a negative amount as "($30M)"
    is_age: bool = False  # "52 years old", "aged 52" or "Lund, 52,"
    # Year, quarter, month and day; 0 for a part that is not given.
    date: tuple[int, int, int, int] = (0, 0, 0, 0)

    @property
    def is_amount(self) -> bool:
        return self.kind not in ("date", "code")


_NUMBER = rf"(?:{any_of(NUMBERS)})(?:(?<=ty)[- ](?:{any_of(NUMBERS)}))?\b"
# Compared as written: names such as A320, versions, clock times, dates such as 01/02/2024, and
# numbers such as 0042, 2 500 and "one hundred and fifty", whose parts must not pass for amounts.
_CODE = re.compile(
    r"(?<![\w.,$])(?:(?!(?i:USD|EUR|GBP|CHF|JPY)\d)(?:[A-Za-z]+|[A-Z]+-)\d[A-Za-z\d]*(?:\.\d+)*"
    r"|\d+(?:[/:]\d+)+|\d+(?:\.\d+){2,}|\d+(?:\.\d+)*,\d{1,2}(?![\d,])"
    r"|(?<=[€$£ ])[1-9]\d{0,2}\.\d{3}(?= ?(?i:€|euros?\b|eur\b))"
    r"|0\d{2,}\b(?![.,]\d)|\d{1,3}(?: \d{3})+\b(?![.,]\d)"
    rf"|(?i:{_NUMBER}(?:(?: hundred| thousand)+(?: and)? {_NUMBER})+(?: hundred| thousand)*))"
)
# Telephone numbers, and sections such as 401(k), are the same however they are punctuated.
_IDENTIFIER = re.compile(
    r"(?<![\w$€£.,-])(?:(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}(?!\d)|\d{3} ?\([a-z]\)|401[kK])"
)
# Outside English, 1,250 and 1.250 may each be a thousand and more, or one and a quarter.
FOREIGN_NUMBER = re.compile(r"(?<![\w.,])[1-9]\d{0,2}[.,]\d{3}(?![.,]?\d)")
_UNIT_AFTER = re.compile(rf" ?(?i:{any_of([*UNITS, *SCALES])})(?![a-z])")
_AMOUNT = re.compile(
    rf"""(?<![A-Za-z\d.])
    (?:(?P<bound>{any_of(BOUNDS)})\ ?)?
    (?P<sign>(?<![\w%)])[-−+])?
    (?:(?P<currency>{any_of(c for c in CURRENCIES if len(c) < 4)})\ ?(?P<late_sign>[-−])?)?
    (?:(?P<digits>(?:\d{{1,3}}(?:,\d{{2,3}}){{0,7}},\d{{3}}|\d{{1,24}})(?:\.\d{{1,12}})?
                 |\.\d{{1,12}})(?!\d)
      |(?P<words>{_NUMBER})(?:\ \(\d{{1,2}}\))?)
    (?:(?P<ordinal>st|nd|rd|th)\b|
       (?:[- ]?(?P<scale>{any_of(SCALES)})(?:(?<=illion)s)?\b(?!-\w|&))?
       (?:[- ]?(?P<unit>{any_of(UNITS)})(?![a-z]))?)
    (?!(?<=\d)s\b)""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_RANGE = re.compile(r" ?[-–] ?| to | and ")
CHANGE_BEFORE = re.compile(
    rf"\b(?<!made )(?<!make )(?<!makes )({any_of(DIRECTIONS)})(?: by| of| was| is)?:? \Z",
    re.I | re.A,
)
_CHANGE_AFTER = re.compile(rf" (?:[\w-]+-\w+ )?({any_of(DIRECTIONS)})\b(?! \d| from \W?\d)", re.A)
_LEVEL_BEFORE = re.compile(rf"\b(?:from(?: \S+){{1,2}} to|(?:{any_of(DIRECTIONS)}) (?:from|to)) \Z")
_CONDITION_BEFORE = re.compile(
    r"\b(?:(?:if|when|unless|who)(?: \w+){0,3}|with|aged|weighing|(?:on|for|to) \w+s(?: of)?) \Z"
    r"|\A(?:\w+ )?(?!was|has|is|costs|takes|employs)(?:\w+s|children|people|anyone)(?: of)? \Z",
    re.IGNORECASE,
)
_PERIOD_BEFORE = re.compile(
    r"\b(?:daily|weekly|monthly|hourly|annual|yearly) (?:\w+ )?(?:dos\w+|fee|price|cost|rent|limit)"
    r"(?: \w+){1,4} \Z",
    re.IGNORECASE,
)
_AGE_BEFORE = re.compile(r"\b[Aa]ged? (?:of )?\Z|\b[A-Z][a-z]+ ?, \Z")
_AGE_AFTER = re.compile(r"[- ]old\b| of age\b")
_BRACKET_BEFORE = re.compile(r"(?:\b(?:was|were|of)|:) \(\Z")


@lru_cache(maxsize=256)
def figures(text: str) -> tuple[Figure, ...]:
    """The figures of a sentence, in order."""
    found: list[Figure] = []
    rest = text
    unsure = [FOREIGN_NUMBER] if FOREIGN_NUMBER.search(text) and is_foreign(text) else []
    for form in (_IDENTIFIER, *DATES, FREQUENCY, *unsure, _CODE):
        matches = list(form.finditer(rest))
        found += [_whole(match) for match in matches]
        rest = form.sub(blanked, rest) if matches else rest
    matches = list(_AMOUNT.finditer(rest))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        if amount := _amount(match, _shared_with_range(match, following), text):
            found.append(amount)
    return tuple(sorted(found, key=lambda figure: figure.start))


def _whole(match: re.Match[str]) -> Figure:
    """A date, a frequency or a code: a figure whose digits are no amount."""
    if match.re in DATES:
        return Figure(*match.span(), "date", date=date_of(match))
    if match.re is FREQUENCY:
        times, period = frequency_of(match)
        return Figure(*match.span(), "frequency", period, Decimal(times))
    if match.re is _IDENTIFIER:
        return Figure(*match.span(), "code", re.sub(r"[\W_]", "", match[0].casefold()))
    language = "abroad " if match.re is FOREIGN_NUMBER else ""
    unit = _UNIT_AFTER.match(match.string, match.end()) if match[0][0].isdigit() else None
    return Figure(*match.span(), "code", language + match[0].casefold() + (unit[0] if unit else ""))


def without_figures(sentence: str) -> str:
    """`sentence` less its amounts and dates."""
    for figure in reversed(figures(sentence)):
        if figure.kind != "code":
            sentence = f"{sentence[: figure.start]} {sentence[figure.end :]}"
    return sentence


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
    return bare and re.fullmatch(YEAR, parts["digits"]) is not None


def _amount(match: re.Match[str], parts: dict[str, str], sentence: str) -> Figure | None:
    number, scale, unit = _number(parts), parts["scale"], parts["unit"]
    if _is_year(parts):
        return Figure(*match.span("digits"), "date", value=number, date=(int(number), 0, 0, 0))
    if parts["words"] == "one" and not (scale or unit):
        return None  # more often a pronoun than a count
    if match["scale"] in ("m", "mm", "Mm") and not (parts["currency"] or unit):
        scale, unit = "", scale
    if unit in ("pound", "pounds") and scale:
        unit = "gbp"
    bare = ("ordinal" if parts["ordinal"] else "count", "", Decimal(1))
    if parts["currency"] and not (parts["currency"] == "$" and unit in CURRENCIES):
        unit = parts["currency"]  # but "$5 CAD" is in the currency that follows
    kind, base, size = UNITS.get(unit, bare)
    size *= SCALES.get(scale, 1)
    sign = parts["sign"] or parts["late_sign"]
    text, (start, end) = match.string, match.span()
    before = text[max(0, start - 40) : start]
    period = _PERIOD_BEFORE.search(before)
    change = CHANGE_BEFORE.search(before) or _CHANGE_AFTER.match(text, end)
    return Figure(
        start,
        end,
        kind,
        symbol if (symbol := match["unit"] or match["scale"]) in CASED_UNITS else base,
        value=number * size * (-1 if sign in ("-", "−") else 1),
        step=size.scaleb(-len(parts["digits"].partition(".")[2])),
        bound=BOUNDS.get(parts["bound"], ""),
        direction="up" if sign == "+" else DIRECTIONS[change[1].lower()] if change else "",
        is_level=bool(_LEVEL_BEFORE.search(before)),
        is_condition=bool(_CONDITION_BEFORE.search(before)),
        is_age=bool(_AGE_BEFORE.search(before) if kind == "count" else _AGE_AFTER.match(text, end)),
        per=rates_after(sentence, end) | rates_in(period[0] if period else ""),
        bracketed=bool(_BRACKET_BEFORE.search(before)) and text.startswith(")", end),
    )
