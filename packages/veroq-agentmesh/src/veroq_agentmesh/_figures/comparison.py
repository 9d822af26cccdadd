"""Compares a claimed figure with a stated one, exactly."""

import operator
from dataclasses import replace
from decimal import Decimal
from enum import IntEnum
from string import digits

from veroq_agentmesh._figures.rates import PERIODS
from veroq_agentmesh._figures.reading import Figure

# How far "about" and "nearly" stretch, as a share of the claimed figure.
_LEEWAY = Decimal("0.1")
_ORDER = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Fit(IntEnum):
    """How a stated figure bears on a claimed one. A greater value is a better fit."""

    UNRELATED = 0  # a figure of another kind
    DIFFERS = 1
    UNSETTLED = 2  # neither implies nor excludes it: "$2B" against "$2.1B"
    OPEN = 3  # the same as far as it goes, and the wording decides: "up 12%" against "12%"
    HOLDS = 4


def compare(claimed: Figure, stated: Figure) -> Fit:
    """Whether `stated` bears out `claimed`, if both speak of the same thing."""
    if {claimed.kind, stated.kind} == {"date", "count"}:
        # "2000" reads as a year, and may be a count.
        same = claimed.value == stated.value and not (claimed.bound or stated.bound)
        return Fit.OPEN if same else Fit.UNRELATED
    if claimed.is_age and stated.is_age and claimed.kind != stated.kind:
        return compare(_in_months(claimed), _in_months(stated))
    if claimed.kind != stated.kind:
        return Fit.UNRELATED
    if claimed.kind == "date":
        return _compare_dates(claimed, stated)
    if claimed.value is None or stated.value is None:
        if claimed.unit == stated.unit:
            return Fit.HOLDS
        siblings = claimed.unit.rstrip(digits) == stated.unit.rstrip(digits)  # A320 and A380
        return Fit.DIFFERS if siblings else Fit.UNRELATED
    if claimed.kind == "temperature" and claimed.unit != stated.unit:
        degrees = stated.value * 9 / 5 + 32 if claimed.unit == "F" else (stated.value - 32) * 5 / 9
        return compare(claimed, replace(stated, unit=claimed.unit, value=degrees))
    if claimed.unit != stated.unit:
        # Days do not convert to months, nor to business days, and no exchange rate is known.
        loose = claimed.value != stated.value or "business days" in (claimed.unit, stated.unit)
        return Fit.UNSETTLED if claimed.kind in ("duration", "money") and loose else Fit.DIFFERS
    if {claimed.direction, stated.direction} == {"up", "down"}:
        return Fit.DIFFERS
    if _measure_other_things(claimed, stated):
        return Fit.UNSETTLED
    value = stated.value
    if claimed.direction == "down" and not stated.direction:
        value = abs(value)  # "down 5%" against "-5%"
    fit = _compare_amounts(claimed, claimed.value, stated, value)
    return fit if claimed.direction == stated.direction else min(fit, Fit.OPEN)


def _in_months(age: Figure) -> Figure:
    """An age without a unit is in years."""
    if age.kind != "count" or age.value is None:
        return replace(age, is_age=False)
    return replace(age, kind="duration", unit="months", value=age.value * 12, step=age.step * 12)


def is_part_of(period: Figure, year: Figure) -> bool:
    """Whether `period` is a quarter or a month, whose amounts are not those of all of `year`."""
    _, quarter, month, day = period.date
    return bool(quarter or month) and not day and not any(year.date[1:])


def _measure_other_things(claimed: Figure, stated: Figure) -> bool:
    """Whether equal values would not agree, and unequal ones would not conflict."""
    if claimed.per and stated.per and (claimed.per ^ stated.per).intersection(PERIODS):
        return True  # "4 g per dose" and "4 g per day"
    if bool(claimed.direction) != bool(stated.direction):
        if claimed.is_level or stated.is_level:
            return True  # "rose 5%" and "rose to 5%"
        if claimed.kind == "money" and claimed.value != stated.value:
            return True  # "rose $1B" and "was $3B"
    if claimed.value != stated.value:
        return False
    versions = claimed.kind == "count" and claimed.step != stated.step  # 3.1 and 3.10
    return claimed.bracketed != stated.bracketed or (
        versions and max(claimed.step, stated.step) < 1
    )


def _compare_dates(claimed: Figure, stated: Figure) -> Fit:
    given = [(mine, theirs) for mine, theirs in zip(claimed.date, stated.date, strict=True) if mine]
    if not any(theirs for _, theirs in given):
        return Fit.UNRELATED
    if any(theirs and mine != theirs for mine, theirs in given):
        return Fit.DIFFERS
    if all(theirs for _, theirs in given):
        return Fit.HOLDS
    # A source often gives the year elsewhere, but a day or month that it lacks is made up.
    return Fit.OPEN if claimed.date[1:] == stated.date[1:] else Fit.UNSETTLED


def _compare_amounts(claimed: Figure, mine: Decimal, stated: Figure, theirs: Decimal) -> Fit:
    if mine == theirs and claimed.bound == stated.bound:
        return Fit.HOLDS
    close = abs(mine - theirs) <= abs(mine) * _LEEWAY
    if claimed.bound in _ORDER:
        inside = _ORDER[claimed.bound](theirs, mine)
        if stated.bound[:1] == claimed.bound[0]:
            # "Free on orders over $100" does not make it free on orders over $50.
            return Fit.OPEN if mine == theirs else Fit.UNSETTLED
        if inside:
            # "Take up to 20" sets a limit that "take 2" does not.
            sets_a_limit = claimed.bound in ("<=", ">=") and not close
            widens = sets_a_limit or claimed.is_condition or stated.bound in _ORDER
            return Fit.UNSETTLED if widens else Fit.HOLDS
        return Fit.UNSETTLED if mine == theirs and not stated.bound else Fit.DIFFERS
    if mine == theirs and stated.bound in ("<", "<="):
        return Fit.UNSETTLED  # "lasts up to 18 hours" does not promise 18
    if mine == theirs:
        return Fit.OPEN if stated.bound else Fit.HOLDS
    if stated.bound in _ORDER:
        return Fit.UNSETTLED if _ORDER[stated.bound](mine, theirs) else Fit.DIFFERS
    if claimed.bound and close:
        return Fit.UNSETTLED if claimed.bound == "nearly" and theirs > mine else Fit.HOLDS
    if not stated.bound and _is_rounded(claimed, mine, theirs):
        return Fit.HOLDS
    rounded = 2 * abs(mine - theirs) <= max(claimed.step, stated.step)
    if (rounded and close) or (stated.bound and close):
        return Fit.UNSETTLED
    return Fit.DIFFERS


def _is_rounded(claimed: Figure, mine: Decimal, theirs: Decimal) -> bool:
    """Whether `mine` is `theirs` to the digits shown, of which there are at least two."""
    is_version = claimed.kind == "count" and claimed.step < 1  # 3.1 is not 3.12, rounded
    shown = abs(mine) >= 10 * claimed.step and not is_version
    return shown and 2 * abs(mine - theirs) <= claimed.step
