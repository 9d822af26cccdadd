"""Puts a gate between CrewAI and its tools.

CrewAI caches, prints and emits a result, and may make it the final answer, before it asks the
after-hooks. So the before-hook only announces a call, the check runs inside the method by which
CrewAI calls the tool, and the after-hook checks whatever did not come that way.
"""

import functools
import inspect
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

try:
    from crewai import hooks
    from crewai.tools.base_tool import BaseTool, Tool
    from crewai.tools.structured_tool import CrewStructuredTool
    from crewai.tools.tool_failure import ToolFailure, ToolFailureReason
except ImportError as error:
    raise ImportError("the adapter needs the extra correctover-ibex[crewai]") from error

from correctover_ibex import hashed_identity
from correctover_ibex.integrations import Call, Gate, Reading, Stop, is_control_flow, read_plainly

_ENTRY_POINTS = (
    (BaseTool, "run"),
    (Tool, "run"),
    (CrewStructuredTool, "invoke"),
    (CrewStructuredTool, "ainvoke"),
)
# How CrewAI words a call that gave no result. The after-hook is told in no other way.
_REFUSALS = ("Error executing tool: ", "Tool execution blocked by hook.", "Tool not found")
_NOTHING = object()
_hashed = functools.lru_cache(maxsize=4096)(hashed_identity)


class _Announced(Struct):
    """A call between its two hooks."""

    context: Any
    checked: Any = _NOTHING
    """What was handed to CrewAI after the check: a value, or an exception that was raised."""


class Hooks:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._announced: ContextVar[_Announced | None] = ContextVar("call", default=None)
        self._wrappers: dict[tuple[type, str], Any] = {}

    def install(self) -> None:
        if self._before not in hooks.get_before_tool_call_hooks():
            hooks.register_before_tool_call_hook(self._before)
        if self._after not in hooks.get_after_tool_call_hooks():
            hooks.register_after_tool_call_hook(self._after)
        for owner, name in _ENTRY_POINTS:
            if (owner, name) not in self._wrappers:
                self._wrappers[owner, name] = self._wrap(vars(owner)[name])
                setattr(owner, name, self._wrappers[owner, name])

    def remove(self) -> None:
        hooks.unregister_before_tool_call_hook(self._before)
        hooks.unregister_after_tool_call_hook(self._after)
        for (owner, name), wrapper in list(self._wrappers.items()):
            # One that has been wrapped again stays, and is idle while no call is announced.
            if vars(owner)[name] is wrapper:
                setattr(owner, name, self._wrappers.pop((owner, name)).__wrapped__)

    def _before(self, context: Any) -> None:
        self._announced.set(_Announced(context))

    def _wrap(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def run(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (announced := self._claim(tool)) is None:
                return method(tool, *args, **kwargs)
            call = self._begin(announced.context, _arguments(tool, args, kwargs))
            try:
                outcome, raised = method(tool, *args, **kwargs), False
            except Exception as error:
                if is_control_flow(error):
                    raise
                outcome, raised = error, True
            finally:
                self._announced.set(announced)
            stop = self._gate.finish(call, outcome, lambda outcome: _read(tool, outcome))
            return _deliver(announced, outcome, raised, stop)

        async def arun(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (announced := self._claim(tool)) is None:
                return await method(tool, *args, **kwargs)
            call = self._begin(announced.context, _arguments(tool, args, kwargs))
            try:
                outcome, raised = await method(tool, *args, **kwargs), False
            except Exception as error:
                if is_control_flow(error):
                    raise
                outcome, raised = error, True
            finally:
                self._announced.set(announced)
            stop = await self._gate.afinish(call, outcome, lambda outcome: _read(tool, outcome))
            return _deliver(announced, outcome, raised, stop)

        return functools.wraps(method)(arun if inspect.iscoroutinefunction(method) else run)

    def _claim(self, tool: Any) -> _Announced | None:
        """The announced call, if it is of this tool. Tools that it calls in turn are its own."""
        announced = self._announced.get()
        if announced is None:
            return None
        expected = announced.context.tool
        if tool is not expected and tool is not _original(expected):
            return None
        self._announced.set(None)
        return announced

    def _after(self, context: Any) -> str | None:
        announced = self._announced.get()
        self._announced.set(None)
        if announced is not None and announced.context.tool_input is context.tool_input:
            checked = announced.checked
            if checked is context.raw_tool_result or isinstance(checked, Exception):
                return None
        call = self._begin(context, context.tool_input)
        call.started = None
        stop = self._gate.finish(call, context, _read_unseen)
        return None if stop is None else stop.notice

    def _begin(self, context: Any, arguments: Any) -> Call:
        """Begin a call under the identities that Ibex's own CrewAI adapter gives it."""
        name = getattr(context.tool, "name", None) or context.tool_name
        call = self._gate.begin(name, arguments)
        call.request.tool_identity = _hashed("crewai-tool", name)
        if agent_id := getattr(context.agent, "id", None):
            call.request.caller_identity = _hashed("crewai-agent-id", str(agent_id))
        elif role := getattr(context.agent, "role", None):
            call.request.caller_identity = _hashed("crewai-agent", role)
        else:
            call.request.caller_identity = "crewai-agent:anonymous"
        return call


def _original(tool: Any) -> Any:
    """The user's tool behind a structured one. Pydantic's own lookup is several times slower."""
    return (getattr(tool, "__pydantic_private__", None) or {}).get("_original_tool")


def _arguments(tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What the tool is really given, after every before-hook has had its say."""
    if CrewStructuredTool in type(tool).__mro__:
        return args[0] if args else kwargs.get("input")
    return kwargs


def _deliver(announced: _Announced, outcome: Any, raised: bool, stop: Stop | None) -> Any:
    if stop is None:
        announced.checked = outcome
        if raised:
            raise outcome
        return outcome
    # CrewAI neither caches a ToolFailure nor takes it as the final answer.
    if isinstance(outcome, ToolFailure) and stop.harmless:
        announced.checked = outcome.model_copy(update={"message": stop.notice})
    else:
        reason = ToolFailureReason.EXCEPTION if raised else ToolFailureReason.TOOL_REPORTED
        announced.checked = ToolFailure(message=stop.notice, reason=reason)
    return announced.checked


def _read(tool: Any, outcome: Any) -> Reading:
    if type(outcome) is not str:
        if isinstance(outcome, BaseException):
            return read_plainly(outcome)
        if isinstance(outcome, ToolFailure):
            return Reading(outcome.message, True, (outcome.model_dump(),))
    if tool is None or _prints_plainly(_original(tool) or tool):
        return Reading(outcome)
    return Reading(outcome, attached=(tool.format_output_for_agent(outcome),))


def _prints_plainly(tool: Any) -> bool:
    is_stock = type(tool).format_output_for_agent is BaseTool.format_output_for_agent
    return is_stock and tool.result_schema is None


def _read_unseen(context: Any) -> Reading:
    """A result from the cache, from a tool that overrides `run`, or from CrewAI itself."""
    outcome = context.raw_tool_result
    if outcome is None:
        outcome = context.tool_result
    if isinstance(outcome, str) and outcome.startswith(_REFUSALS):
        return Reading(outcome, True)
    return _read(context.tool, outcome)
