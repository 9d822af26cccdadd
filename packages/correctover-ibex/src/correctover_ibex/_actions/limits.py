"""Limits on calls, rate, sums and order. The tools that one table matches share its counters."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.state import RunState
from correctover_ibex._model.verdict import Finding
from correctover_ibex._policy.call_rules import CallRules
from correctover_ibex._policy.compiled import matches
from correctover_ibex._rules import calls

MAX_TOOLS = 1000
CALLED, SUCCEEDED = "called", "succeeded"


def _amount(action: Action, name: str, scope: str) -> Decimal | None:
    """The sum of what a dotted name leads to. None unless it is all numbers of zero or more."""
    values: list[Any] = [action.arguments]
    for step in name.split("."):
        values = [value.get(step) if isinstance(value, dict) else None for value in values]
        values = [item for v in values for item in (v if isinstance(v, list) else [v])]
    if not scope and values == [None]:  # the general table also covers tools that move nothing
        return Decimal(0)
    try:
        amounts = [Decimal(str(value)) for value in values]
    except InvalidOperation:
        return None
    is_usable = all(amount.is_finite() and 0 <= amount < 10**300 for amount in amounts)
    return sum(amounts, Decimal(0)) if is_usable else None


def exceeded(
    state: RunState, action: Action, scope: str, rules: CallRules, now: float
) -> Iterator[Finding]:
    if rules.max_calls is not None and (state.get(f"calls:{scope}") or 0) >= rules.max_calls:
        yield finding(calls.TOO_MANY_CALLS, detail=f"It is {rules.max_calls}.")
    if rate := rules.rate:
        # A ring of the latest times, in which the next place holds the oldest.
        oldest = state.get(f"time:{scope}:{(state.get(f'calls:{scope}') or 0) % rate.calls}")
        if oldest is not None and now - oldest < rate.seconds:
            yield finding(calls.TOO_FAST, detail=f"It is {rate.calls} in {rate.seconds:g} s.")
    for name, limit in rules.max_total.items():
        if (amount := _amount(action, name, scope)) is None:
            yield finding(calls.CONDITION_FAILED, detail=f"{name} must be a number of 0 or more.")
        elif amount and amount + _total(state, scope, name) > Decimal(str(limit)):
            yield finding(calls.OVER_TOTAL, detail=f"It is {limit:.15g} for {name}.")
    for pattern in rules.only_after:
        if not any(matches(pattern, tool) for tool in state.get(SUCCEEDED) or ()):
            yield finding(calls.TOO_EARLY, detail=f"That is {pattern}.")
    for pattern in rules.never_after:
        called = state.get(CALLED) or ()
        if len(called) >= MAX_TOOLS or any(matches(pattern, tool) for tool in called):
            yield finding(calls.TOO_LATE, detail=f"That is {pattern}.")


def _total(state: RunState, scope: str, name: str) -> Decimal:
    return Decimal(state.get(f"total:{scope}:{name}") or 0)


def charge(state: RunState, action: Action, scope: str, rules: CallRules, now: float) -> None:
    """Count a call from when it is allowed, so that calls in parallel cannot share one place."""
    count = state.get(f"calls:{scope}") or 0
    state.put(f"calls:{scope}", count + 1, lasting=True)
    if rules.rate:
        state.put(f"time:{scope}:{count % rules.rate.calls}", now, lasting=True)
    for name in rules.max_total:
        total = _total(state, scope, name) + (_amount(action, name, scope) or 0)
        state.put(f"total:{scope}:{name}", str(total), lasting=True)


def count_tool(state: RunState, tally: str, tool: str) -> None:
    counts = state.get(tally) or {}
    if tool in counts or len(counts) < MAX_TOOLS:
        counts[tool] = counts.get(tool, 0) + 1
        state.put(tally, counts, lasting=True)
