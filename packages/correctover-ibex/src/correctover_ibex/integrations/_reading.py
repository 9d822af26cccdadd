"""What went into a tool, and all that came out of it."""

import sys
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from typing import Any

import orjson
from msgspec import Struct

from counterfoil_core import CounterfoilError

_ONLY_JSON_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_SUBCLASS
_PAUSES = {
    "asyncio": ("CancelledError",),  # the Agents SDK has one that is an Exception too
    "langgraph.errors": ("GraphBubbleUp",),
    "pydantic_ai.exceptions": ("ApprovalRequired", "CallDeferred"),
}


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
    import traceback

    # Whoever logs an exception prints its causes, notes and members too.
    logged = "".join(traceback.format_exception(outcome))
    return Reading(f"{type(outcome).__name__}: {outcome}", True, (logged, repr(outcome)))


def is_control_flow(error: BaseException) -> bool:
    """Whether an exception cancels or pauses the run, and so is no outcome of the tool."""
    if not isinstance(error, Exception):
        return True
    # These frameworks pause with ordinary exceptions, also through a tool that is only decorated.
    for name, kinds in _PAUSES.items():
        module = sys.modules.get(name)
        if module and isinstance(error, tuple(getattr(module, kind, ()) for kind in kinds)):
            return True
    is_invalid_resume = getattr(sys.modules.get("langgraph.errors"), "is_invalid_resume", None)
    return bool(is_invalid_resume and is_invalid_resume(error))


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
