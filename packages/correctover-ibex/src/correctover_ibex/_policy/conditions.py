"""Conditions in CEL, compiled once."""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from counterfoil_core import InputError

Test = Callable[[Mapping[str, Any]], bool | None]
"""Takes the variables. None means that the condition could not be evaluated."""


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
            value = expression.eval(data=variables).value()
        except RuntimeError:
            return None
        return value if isinstance(value, bool) else None

    return test
