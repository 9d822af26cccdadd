"""Puts a gate between CrewAI and its tools.

CrewAI caches, prints and emits a result, and may make it the final answer, before it asks the
after-hooks. So the before-hook only announces a call, which is authorized and checked inside the
method by which CrewAI calls the tool. The hooks themselves deal with what does not come that way.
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

from correctover_crewai._runs import run_of, turn_of
from correctover_ibex import hashed_identity
from correctover_ibex.integrations import Call, Gate, Reading, Stop, read_plainly
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._delegation import Running

_ENTRY_POINTS = (
    (BaseTool, "run"),
    (Tool, "run"),
    (CrewStructuredTool, "invoke"),
    (CrewStructuredTool, "ainvoke"),
)
# How CrewAI words a call that gave no result. The after-hook is told in no other way.
_REFUSALS = ("Error executing tool: ", "Tool execution blocked by hook.", "Tool not found")
_NOTHING = object()
_DATA = (str, dict, list)
_FIXED = (str, ToolFailure)


class _Announced(Struct):
    """A call between its two hooks."""

    context: Any
    original: Any
    """The user's tool, where the context has only CrewAI's structured form of it."""
    early: Call | None = None
    """The call as the before-hook authorized it, for a tool whose own `run` is not wrapped."""
    is_claimed: bool = False
    checked: Any = _NOTHING
    """What was handed to CrewAI after the check: a value, or an exception that was raised."""


class Hooks:
    def __init__(self, gate: Gate) -> None:
        self._gate, self._conversations = gate, Conversations(gate.verifier)
        self._announced: ContextVar[_Announced | None] = ContextVar("call", default=None)
        self._wrappers: dict[tuple[type, str], Any] = {}

    def install(self) -> None:
        if self._before not in hooks.get_before_tool_call_hooks():
            hooks.register_before_tool_call_hook(self._before)
        if self._after not in hooks.get_after_tool_call_hooks():
            hooks.register_after_tool_call_hook(self._after)
        for owner, name in _ENTRY_POINTS:
            if (owner, name) not in self._wrappers:
                self._wrappers[owner, name] = self._wrap(vars(owner)[name], name != "run")
                setattr(owner, name, self._wrappers[owner, name])

    def remove(self) -> None:
        hooks.unregister_before_tool_call_hook(self._before)
        hooks.unregister_after_tool_call_hook(self._after)
        for (owner, name), wrapper in list(self._wrappers.items()):
            # One that has been wrapped again stays, and is idle while no call is announced.
            if vars(owner)[name] is wrapper:
                setattr(owner, name, self._wrappers.pop((owner, name)).__wrapped__)

    def _before(self, context: Any) -> bool | None:
        announced = _Announced(context, _original(context.tool))
        self._announced.set(announced)
        if not _overrides(announced.original.__class__, "run"):
            return None
        try:
            announced.early = self._gate.begin(**self._facts(context, context.tool_input))
        except Exception:  # CrewAI would swallow it, and run the tool
            return None if self._gate.observe_only else False
        return None if announced.early.stop is None else False

    def _wrap(self, method: Callable[..., Any], takes_input: bool) -> Callable[..., Any]:
        """The call is recorded with what the tool is given, after every before-hook's changes."""

        def run(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (announced := self._claim(tool)) is None:
                return method(tool, *args, **kwargs)
            arguments = _input(*args, **kwargs) if takes_input else kwargs
            call = self._still_good(announced, arguments) or self._gate.begin(
                **self._facts(announced.context, arguments)
            )
            if call.stop is not None:
                return self._deliver(announced, None, False, call.stop)
            try:
                with Running(call.run, turn_of(announced.context)):
                    outcome, raised = method(tool, *args, **kwargs), False
            except BaseException as error:
                outcome, raised = self._gate.failure(call, error), True
            stop = self._gate.finish(call, outcome, _reader(tool, outcome))
            return self._deliver(announced, call.output, raised, stop)

        async def arun(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (announced := self._claim(tool)) is None:
                return await method(tool, *args, **kwargs)
            arguments = _input(*args, **kwargs)
            call = self._still_good(announced, arguments) or await self._gate.abegin(
                **self._facts(announced.context, arguments)
            )
            if call.stop is not None:
                return self._deliver(announced, None, False, call.stop)
            try:
                with Running(call.run, turn_of(announced.context)):
                    outcome, raised = await method(tool, *args, **kwargs), False
            except BaseException as error:
                outcome, raised = self._gate.failure(call, error), True
            stop = await self._gate.afinish(call, outcome, _reader(tool, outcome))
            return self._deliver(announced, call.output, raised, stop)

        return functools.wraps(method)(arun if inspect.iscoroutinefunction(method) else run)

    def _still_good(self, announced: _Announced, arguments: Any) -> Call | None:
        """The call that the before-hook authorized, unless its arguments have changed since."""
        call, announced.early = announced.early, None
        if call is not None and call.request.tool_input != arguments:
            self._gate.cancelled(call)
            return None
        return call

    def _claim(self, tool: Any) -> _Announced | None:
        """The announced call, if it is of this tool. Tools that it calls in turn are its own."""
        announced = self._announced.get()
        if announced is None or announced.is_claimed:
            return None
        if tool is not announced.original and tool is not announced.context.tool:
            return None
        announced.is_claimed = True
        return announced

    def _deliver(self, announced: _Announced, outcome: Any, raised: bool, stop: Stop | None) -> Any:
        if self._announced.get() is not announced:  # the tool ran an agent, with calls of its own
            self._announced.set(announced)
        announced.is_claimed = False
        announced.checked = outcome if stop is None else _failure(outcome, raised, stop)
        if raised and stop is None:
            raise outcome
        return announced.checked

    def _after(self, context: Any) -> str | None:
        announced = self._announced.get()
        self._announced.set(None)
        if announced is not None and self._is_settled(announced, context):
            return None
        call = announced.early if announced is not None else None
        if call is not None and call.stop is not None:
            return call.stop.notice
        if call is None:
            call = self._gate.resume(**self._facts(context, context.tool_input))
        else:  # a later hook may have changed them, and the result is then not the one allowed
            call.request.tool_input = context.tool_input
        stop = self._gate.finish(call, context, _read_unseen)
        return None if stop is None else stop.notice

    def _is_settled(self, announced: _Announced, context: Any) -> bool:
        """Whether the result in the after-hook is the one that was checked inside the call."""
        checked = announced.checked
        if announced.context.tool_input is not context.tool_input:
            return False
        if checked is not context.raw_tool_result:
            return self._gate.observe_only and isinstance(checked, Exception)
        # A tool's own `run` may have changed the result in place since.
        return type(checked) in _FIXED or not _overrides(announced.original.__class__, "run")

    def _facts(self, context: Any, arguments: Any) -> dict[str, Any]:
        name, agent = getattr(context.tool, "name", None) or context.tool_name, context.agent
        tool, caller = _identities(name, getattr(agent, "id", None), getattr(agent, "role", None))
        return {
            "tool_name": name,
            "arguments": arguments,
            "run": run_of(self._conversations, context),
            "tool_identity": tool,
            "caller_identity": caller,
        }


@functools.lru_cache(maxsize=4096)
def _identities(name: str, agent_id: object, role: str | None) -> tuple[str, str]:
    """The tool and the caller, as Ibex's own CrewAI adapter names them."""
    tool = hashed_identity("crewai-tool", name)
    if agent_id:
        return tool, hashed_identity("crewai-agent-id", str(agent_id))
    return tool, hashed_identity("crewai-agent", role) if role else "crewai-agent:anonymous"


def _original(tool: Any) -> Any:
    """The user's tool behind a structured one. Pydantic's own lookup is several times slower."""
    return (getattr(tool, "__pydantic_private__", None) or {}).get("_original_tool")


@functools.lru_cache(maxsize=4096)
def _overrides(kind: type, method: str) -> bool:
    return any(method in vars(base) for base in kind.__mro__ if base not in (Tool, BaseTool))


def _input(input: Any = None, *_: Any, **__: Any) -> Any:
    return input


def _failure(outcome: Any, raised: bool, stop: Stop) -> Any:
    """CrewAI neither caches a ToolFailure nor takes it as the final answer."""
    if isinstance(outcome, ToolFailure) and stop.harmless:
        return outcome.model_copy(update={"message": stop.notice})
    reason = ToolFailureReason.EXCEPTION if raised else ToolFailureReason.TOOL_REPORTED
    return ToolFailure(message=stop.notice, reason=reason)


def _reader(tool: Any, outcome: Any) -> Callable[[Any], Reading] | None:
    """None in the usual case, where the model is given the outcome's own text."""
    is_usual = type(outcome) in _DATA and not _has_own_format(tool)
    return None if is_usual else functools.partial(_read, tool)


def _has_own_format(tool: Any) -> bool:
    if type(tool) is CrewStructuredTool:
        tool = _original(tool) or tool
    return _overrides(tool.__class__, "format_output_for_agent") or bool(tool.result_schema)


def _read(tool: Any, outcome: Any) -> Reading:
    if isinstance(outcome, BaseException):
        return read_plainly(outcome)
    if isinstance(outcome, ToolFailure):
        return Reading(outcome.message, True, (outcome.model_dump(),))
    if tool is None or not _has_own_format(tool):
        return Reading(outcome)
    return Reading(outcome, attached=(tool.format_output_for_agent(outcome),))


def _read_unseen(context: Any) -> Reading:
    """A result from the cache, from a tool that overrides `run`, or from CrewAI itself."""
    outcome = context.raw_tool_result
    if outcome is None:
        outcome = context.tool_result
    if isinstance(outcome, str) and outcome.startswith(_REFUSALS):
        return Reading(outcome, True)
    return _read(context.tool, outcome)
