"""What went into a tool, and all that came out of it."""

import sys
import traceback
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from typing import Any

import orjson
from msgspec import Struct

from counterfoil_core import CounterfoilError, lossless

_SCALARS = frozenset({str, int, float, bool, type(None)})
_ONLY_JSON_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS


class Uncheckable(CounterfoilError):
    """A call that cannot be checked. The message holds nothing of the call."""


class Reading(Struct):
    """What a tool gave back, without the framework's wrapping."""

    output: Any
    failed: bool = False
    attached: Sequence[Any] = ()
    """What would be passed on with the output. It is scanned for hazards, and not judged."""


def read_plainly(outcome: Any) -> Reading:
    """The reading of a function's return value, or of the exception that it raised."""
    if not isinstance(outcome, BaseException):
        return Reading(outcome)
    # Whoever logs an exception prints its causes, notes and members too.
    logged = "".join(traceback.format_exception(outcome))
    return Reading(f"{type(outcome).__name__}: {outcome}", True, (logged, repr(outcome)))


def is_control_flow(error: BaseException) -> bool:
    """Whether an exception cancels or pauses the run, and so is no outcome of the tool."""
    from asyncio import CancelledError  # the Agents SDK has one that is an Exception too

    if not isinstance(error, Exception) or isinstance(error, CancelledError):
        return True
    # LangGraph pauses with ordinary exceptions, also through tools that only have the decorator.
    graph = sys.modules.get("langgraph.errors")
    if graph is None:
        return False
    is_invalid_resume = getattr(graph, "is_invalid_resume", lambda _: False)
    return isinstance(error, graph.GraphBubbleUp) or is_invalid_resume(error)


def frozen(arguments: Any) -> Any:
    """A copy of the arguments that the tool cannot change."""
    if type(arguments) is dict and _SCALARS.issuperset(map(type, arguments.values())):
        return arguments.copy()
    if is_json(arguments):
        copy = orjson.loads(orjson.dumps(arguments))
        if copy == arguments:
            return copy
    return lossless(arguments)


def is_json(value: Any) -> bool:
    """Whether a value is only JSON's types, so that every way to print it shows the same."""
    try:
        orjson.dumps(value, option=_ONLY_JSON_TYPES)
    except TypeError:
        return False
    return True


def unjudged_parts(output: Any, attached: Sequence[Any]) -> list[Any]:
    """All that may be passed on and that a verdict on the output does not cover."""
    parts = list(attached)
    for value in (output, *attached):
        if isinstance(value, bytes) or type(value) is str or is_json(value):
            continue
        if value is output and isinstance(value, Iterator | AsyncIterator | Awaitable):
            kind = type(value).__name__
            raise Uncheckable(f"the tool returned a {kind}, whose content does not exist yet")
        # Frameworks print objects, which can show a field that the object's data leaves out.
        parts.extend(dict.fromkeys((str(value), repr(value))))
    return parts
