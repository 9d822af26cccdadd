"""Works a claimed amount out from stated ones: a total, a mean, a share, a change, a day's doses.

The claim's words choose the operation and the operands. Nothing is searched for that happens to
give the claimed number.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from veroq_agentmesh._figures.comparison import Fit, compare
from veroq_agentmesh._figures.mentions import Mention, is_of_another_time, mentions
from veroq_agentmesh._figures.notation import DIRECTIONS
from veroq_agentmesh._figures.reading import Figure
from veroq_agentmesh._text.words import terms

_SUMS = re.compile(r"\b(?:total\w*|combined|together|altogether|sum|in all)\b", re.IGNORECASE)
_AVERAGES = re.compile(r"\b(?:averaged?|mean)\b", re.IGNORECASE)
_COMPARES = re.compile(
    r"\b(?:(?P<up>more|higher|greater|larger|longer)|less|fewer|lower|smaller|shorter|cheaper)\b"
    r"(?: \w+)? than\b(?! \W?\d)",
    re.IGNORECASE,
)
_EXCEEDS = re.compile(r"\b(?P<up>exceed(?:s|ed)?)\b(?=.* by )")
# The words in which a calculation is told, which no source need have.
ARITHMETIC = frozenset(
    terms(
        " ".join(DIRECTIONS)
        + " total totalled combined together altogether sum all more greater larger longer less"
        " fewer smaller shorter cheaper difference between change compared versus vs year over"
        " previous prior daily weekly day week per dose amount came exceed average mean"
        " made make accounted represented"
    )
)


@dataclass(frozen=True)
class Working:
    """How an amount follows from the `operands`, as in "$60M + $40M = $100M"."""

    operands: tuple[Mention, ...]
    text: str


def work_out(mine: Mention, stated: Sequence[Mention]) -> Working | None:
    """The calculation that `mine` speaks of, if it gives the claimed amount."""
    amounts = [m for m in stated if m.figure.is_amount and not m.figure.bound]
    amounts = [m for m in amounts if not m.figure.bracketed and m.figure.value is not None]
    levels = [m for m in amounts if m.figure.is_level or not m.figure.direction]
    for operation in (_daily_amount, _change, _difference, _share, _sum):
        for operands, formula, result in operation(mine, levels):
            wanted = replace(mine.figure, direction="", is_level=False, per=result.per)
            named = mine.label - ARITHMETIC <= set(terms(" ".join(m.sentence for m in operands)))
            if named and _gives(wanted, replace(result, direction="", is_level=False)):
                return Working(tuple(operands), f"{formula} = {mine.written}")
    return None


_Results = Iterator[tuple[Sequence[Mention], str, Figure]]


def _gives(claimed: Figure, result: Figure) -> bool:
    if compare(claimed, replace(result, step=min(result.step, claimed.step))) == Fit.HOLDS:
        return True
    # A percentage seldom comes out even, so "7%" for 7.3 needs no "about".
    close = 2 * abs(_value(claimed) - _value(result)) <= claimed.step
    return claimed.unit == result.unit == "%" and not claimed.bound and close


def _daily_amount(mine: Mention, levels: list[Mention]) -> _Results:
    for dose in levels:
        for often in mentions(dose.sentence):
            follows = often.figure.kind == "frequency" and often.figure.start > dose.figure.start
            adjoins = follows and len(dose.sentence[dose.figure.end : often.figure.start]) < 12
            if adjoins and mine.figure.per == dose.figure.per - {"dose"} | {often.figure.unit}:
                total = _value(dose.figure) * _value(often.figure)
                formula = f"{dose.written} × {often.figure.value}"
                yield [dose], formula, replace(dose.figure, value=total)


def _change(mine: Mention, levels: list[Mention]) -> _Results:
    if not mine.figure.direction or mine.figure.is_level:
        return
    named = [m for m in levels if _is_named(m, mine.sentence)]
    years = sorted(m.figure.date for m in mentions(mine.sentence) if m.figure.kind == "date")
    dated = {m.dates[0].date: m for m in named if len(m.dates) == 1}
    times = [time for time in sorted(dated) if not years or time <= years[-1]]
    if len(years) > 1 or len(dated) < len({(m.figure.value, m.dates) for m in named if m.dates}):
        times = years if len(years) == 2 and set(years) <= set(dated) else []
    if len(times) > 1 and (times[-1:] == years[-1:] or (not years and len(times) == 2)):
        old, new = dated[times[-2]], dated[times[-1]]
        successive = len(years) != 1 or times[-1][0] - times[-2][0] <= 1
        if not successive or list(map(bool, times[-1])) != list(map(bool, times[-2])):
            return
    elif len(named) == 2 and not dated and all(m.figure.is_level for m in named):
        old, new = sorted(named, key=lambda m: not m.sentence.endswith("from ", 0, m.figure.start))
    else:
        return
    if old.label == new.label or old.sentence == new.sentence:
        yield from _gap(mine, new, old, rises=mine.figure.direction == "up")


def _difference(mine: Mention, levels: list[Mention]) -> _Results:
    compares = _COMPARES.search(mine.sentence, mine.figure.end) or _EXCEEDS.search(mine.sentence)
    if not compares:
        return
    left, right = mine.sentence[: compares.start()], mine.sentence[compares.end() :]
    named = [m for m in levels if _is_named(m, mine.sentence)]
    if len(named) == 2:
        own = [_traits(named[0]) - _traits(named[1]), _traits(named[1]) - _traits(named[0])]
        for first in (0, 1):
            if own[first] & set(terms(left)) and own[1 - first] & set(terms(right)):
                yield from _gap(mine, named[first], named[1 - first], rises=bool(compares["up"]))


def _gap(mine: Mention, new: Mention, old: Mention, *, rises: bool) -> _Results:
    gap = _value(new.figure) - _value(old.figure)
    if not _are_alike([new, old]) or (gap > 0) != rises:
        return
    high, low = (new, old) if rises else (old, new)
    formula = f"{high.written} − {low.written}"
    unit = "points" if new.figure.unit == "%" else new.figure.unit
    yield [old, new], formula, replace(new.figure, value=abs(gap), unit=unit)
    if _value(old.figure) > 0:
        share = Figure(0, 0, "ratio", "%", abs(gap) / _value(old.figure) * 100)
        yield [old, new], f"({formula}) ÷ {old.written}", share


def _share(mine: Mention, levels: list[Mention]) -> _Results:
    left, right = mine.sentence[: mine.figure.start], mine.sentence[mine.figure.end :]
    if mine.figure.unit != "%" or mine.figure.direction or not right.startswith(" of "):
        return
    timely = [m for m in levels if not is_of_another_time(mine, m)]
    parts = [m for m in timely if _is_named(m, left)]
    wholes = [m for m in timely if _is_named(m, right) and m not in parts]
    if len(parts) == len(wholes) == 1 and _are_alike([*parts, *wholes]):
        [part], [whole] = parts, wholes
        if _times(part) == _times(whole) and _value(whole.figure) > 0:
            share = Figure(0, 0, "ratio", "%", _value(part.figure) / _value(whole.figure) * 100)
            yield [part, whole], f"{part.written} ÷ {whole.written}", share


def _sum(mine: Mention, levels: list[Mention]) -> _Results:
    """A total, or the mean of the same parts."""
    averages = _AVERAGES.search(mine.sentence)
    if not (averages or _SUMS.search(mine.sentence)) or mine.figure.direction:
        return
    topic = set(terms(mine.sentence)) - ARITHMETIC
    years = {m.figure.date for m in mentions(mine.sentence) if m.figure.kind == "date"}
    parts = [m for m in levels if m.figure.unit == mine.figure.unit and m.label & topic]
    parts = [m for m in parts if m.figure.kind == mine.figure.kind]
    if len(years) > 1:
        parts = [m for m in parts if years.intersection(date.date for date in m.dates)]
    else:
        parts = [m for m in parts if not is_of_another_time(mine, m)]
    # The claim names its parts, or else all amounts of its kind are meant.
    named = [m for m in parts if _is_named(m, mine.sentence)]
    parts = list({(m.label, m.figure.value, _times(m)): m for m in named or parts}.values())
    parts.sort(key=lambda m: -_value(m.figure))
    distinct = len({(m.label, _times(m)) for m in parts}) == len(parts) > 1
    times = len({_times(m) for m in parts})
    one_time = times == max(1, len(years)) or (averages and not years and times == len(parts))
    has_a_total = any(_SUMS.search(m.sentence) or _AVERAGES.search(m.sentence) for m in parts)
    if distinct and one_time and _are_alike(parts) and not has_a_total:
        total = sum((_value(m.figure) for m in parts), Decimal())
        formula = " + ".join(m.written for m in parts)
        if averages:
            total, formula = total / len(parts), f"({formula}) ÷ {len(parts)}"
        yield parts, formula, replace(parts[0].figure, value=total)


def _is_named(stated: Mention, claim: str) -> bool:
    return bool(stated.label) and stated.label - ARITHMETIC <= set(terms(claim))


def _times(stated: Mention) -> tuple[tuple[int, ...], ...]:
    return tuple(date.date for date in stated.dates)


def _traits(stated: Mention) -> set[str]:
    return {*stated.label, *(str(date.date[0]) for date in stated.dates)}


def _are_alike(operands: Sequence[Mention]) -> bool:
    return len({(m.figure.kind, m.figure.unit, m.figure.per) for m in operands}) == 1


def _value(figure: Figure) -> Decimal:
    return figure.value or Decimal()
