"""What went into a tool, and all that came out of it."""

import asyncio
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
    if not isinstance(error, Exception) or isinstance(error, asyncio.CancelledError):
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
    if _is_json(arguments):
        copy = orjson.loads(orjson.dumps(arguments))
        if copy == arguments:
            return copy
    return lossless(arguments)


def _is_json(value: Any) -> bool:
    try:
        orjson.dumps(value, option=_ONLY_JSON_TYPES)
    except TypeError:
        return False
    return True


def unjudged_parts(reading: Reading) -> list[Any]:
    """All that may be passed on and that a verdict on the output does not cover."""
    if isinstance(reading.output, Iterator | AsyncIterator | Awaitable):
        kind = type(reading.output).__name__
        raise Uncheckable(f"the tool returned a {kind}, whose content does not exist yet")
    parts = list(reading.attached)
    # Frameworks print objects, and printing can show a field that the object's data leaves out.
    for value in (reading.output, *reading.attached):
        if not isinstance(value, bytes) and type(value) is not str and not _is_json(value):
            parts.extend(dict.fromkeys((str(value), repr(value))))
    return parts
