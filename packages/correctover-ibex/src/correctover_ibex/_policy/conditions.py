"""Conditions in CEL, compiled once."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from correctover_ibex._patterns.lazy import lazy_pattern
from counterfoil_core import InputError

Test = Callable[[Mapping[str, Any]], bool | None]
"""Takes the variables. None means that the condition could not be evaluated."""

_BOUND = lazy_pattern(r"args\.([a-z]\w*) *(<=?|>=?) *(\d{1,15}(?:\.\d+)?)", re.ASCII)
_LARGEST = 2**63
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@cache
def _environment() -> Any:
    from cel_expr_python import cel  # type: ignore[import-untyped]
    from cel_expr_python.ext import ext_strings  # type: ignore[import-untyped]

    text, anything = cel.Type.STRING, cel.Type.DYN
    variables = {"tool": text, "principal": text, "args": anything, "run": anything}
    return cel.NewEnv(variables=variables, extensions=[ext_strings.ExtStrings()])


@lru_cache(maxsize=1024)
def compiled_condition(source: str) -> Test:
    try:
        expression = _environment().compile(source)
    except RuntimeError as error:
        raise InputError(f"the condition {source!r} is not valid CEL: {error}") from None
    if expression.return_type().name() not in ("BOOL", "DYN"):
        raise InputError(f"the condition {source!r} must be true or false")

    def test(variables: Mapping[str, Any]) -> bool | None:
        try:
            value = expression.eval(None, variables).value()
        except RuntimeError:
            return None
        return value if isinstance(value, bool) else None

    return _with_shortcut(source, test)


def _with_shortcut(source: str, test: Test) -> Test:
    """The commonest condition bounds a number, and the engine would double what the call costs."""
    if not (bound := _BOUND.fullmatch(source)):
        return test
    name, compare, limit = bound[1], _COMPARISONS[bound[2]], float(bound[3])

    def shortcut(variables: Mapping[str, Any]) -> bool | None:
        arguments = variables["args"]
        value: Any = arguments.get(name) if type(arguments) is dict else None
        fits = type(value) in (int, float) and abs(value) < _LARGEST
        return compare(value, limit) if fits else test(variables)

    return shortcut
