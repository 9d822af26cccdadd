"""What came out of a tool: a result, an error, or a pause."""

import sys
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from counterfoil_core import CounterfoilError

_PAUSES = {
    "asyncio": ("CancelledError",),  # the Agents SDK has one that is an Exception too
    "langgraph.errors": ("GraphBubbleUp",),
    "pydantic_ai.exceptions": ("ApprovalRequired", "CallDeferred", "SkipToolExecution"),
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
