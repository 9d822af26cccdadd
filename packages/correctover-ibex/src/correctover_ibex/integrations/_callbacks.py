"""The application's own functions, called from plain or from async code."""

import contextlib
from collections.abc import Awaitable, Callable, Mapping
from types import CoroutineType
from typing import Any, TypeVar

from msgspec import Struct

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._runs.notes import name_of
from correctover_ibex._runs.permit import Permit
from correctover_ibex.integrations._reading import Uncheckable, is_control_flow
from counterfoil_core import LedgerError

_T = TypeVar("_T")


class Approval(Struct, frozen=True):
    """A person's answer to a held call. `by` goes into the receipt."""

    approved: bool
    by: str


Approver = Callable[[Permit], bool | Approval | Awaitable[bool | Approval]]
Reviewer = Callable[[VerificationRequest, IbexVerdictResult], bool | Awaitable[bool]]
Observer = Callable[[VerificationRequest, IbexVerdictResult], object]


def approval_in(answer: object, anonymous: str) -> Approval:
    """Only a plain yes approves. `anonymous` stands for whoever gave no name."""
    approved, by = answer, None
    if isinstance(answer, Approval):
        approved, by = answer.approved, answer.by
    elif isinstance(answer, Mapping):
        approved, by = answer.get("approved"), answer.get("by")
    return Approval(approved is True, name_of(by or "").strip()[:256] or anonymous)


def logger() -> Any:
    import logging  # slow to import, and a hook's process seldom has anything to log

    return logging.getLogger("correctover_ibex")


def cause(error: Exception) -> str:
    """An error for the log. Others' messages and all tracebacks may quote the tool's output."""
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, LedgerError | Uncheckable) else name


def ask(name: str, function: Callable[..., object], *arguments: Any) -> object:
    """A callback's answer, or None if it raised."""
    try:
        answer = function(*arguments)
        if isinstance(answer, CoroutineType):
            import asyncio  # slow to import, and most programs never get here

            with contextlib.closing(answer):
                return asyncio.run(answer)
        return answer
    except Exception as error:
        _report(name, error)
        return None


async def aask(name: str, function: Callable[..., object], *arguments: Any) -> object:
    try:
        answer = await off_loop(function, *arguments)
        return await answer if isinstance(answer, Awaitable) else answer
    except Exception as error:
        _report(name, error)
        return None


def _report(name: str, error: Exception) -> None:
    if is_control_flow(error):
        raise error
    logger().error("%s raised %s", name, cause(error))


async def off_loop(function: Callable[..., _T], *arguments: Any) -> _T:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # another kind of loop, such as Trio's
    else:
        return await asyncio.to_thread(function, *arguments)
    return function(*arguments)
