"""Tool guardrails for the OpenAI Agents SDK."""

import copy
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, Unpack

import orjson
from msgspec import Struct

try:
    from agents import (
        Agent,
        FunctionTool,
        RunContextWrapper,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        ToolOutputGuardrail,
        ToolOutputGuardrailData,
        default_tool_error_function,
    )
    from agents.mcp import MCPServer
    from agents.tool_context import ToolContext
except ImportError as error:
    raise ImportError("the guardrails need the extra correctover-ibex[openai-agents]") from error

from correctover_ibex import CorrectoverIbexVerifier
from correctover_ibex.integrations import (
    Call,
    Gate,
    GateOptions,
    Reading,
    Stop,
    ToolCallStopped,
    is_control_flow,
)
from counterfoil_core import InputError

__all__ = ["IbexGuardrails"]

_Target = TypeVar("_Target", bound="Agent[Any] | FunctionTool | MCPServer")
_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]
_Guardrails = list[ToolOutputGuardrail[Any]]
_Answer = ToolGuardrailFunctionOutput
_log = logging.getLogger("correctover_ibex")
_NAME = "correctover-ibex"
_ALLOW = _Answer.allow()
# What the SDK puts in place of any exception. It looks at neither argument.
_STOCK_ERROR = default_tool_error_function(RunContextWrapper(None), Exception())


class _Progress(Struct):
    """What is known of a call by the time that the SDK asks the output guardrail."""

    call: Call
    failed: bool = False
    is_checked: bool = False
    stop: Stop | None = None


class IbexGuardrails:
    """Checks tool calls: `IbexGuardrails(verifier).protect(agent)`."""

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)
        # The SDK makes a context for each call. A call's progress is kept there, and goes with it.
        self._slot = f"_ibex_{id(self)}"

    def protect(self, target: _Target) -> _Target:
        """Guard an agent, a function tool or an MCP server in place, and return it.

        An agent's function tools, MCP servers and handoffs are guarded as they stand now.
        """
        if isinstance(target, Agent):
            self._protect_agent(target, set())
        elif isinstance(target, FunctionTool):
            if self._add_output_guardrail(target):
                self._watch(target)
        elif isinstance(target, MCPServer):
            if self._add_output_guardrail(target):
                start = ToolInputGuardrail[Any](self._start_clock, _NAME)
                target.tool_input_guardrails = [*(target.tool_input_guardrails or ()), start]
        else:
            kind = type(target).__name__
            raise InputError(f"protect takes an Agent, a FunctionTool or an MCPServer, not {kind}")
        return target

    def _protect_agent(self, agent: Agent[Any], seen: set[int]) -> None:
        seen.add(id(agent))
        tools = list(agent.tools)
        for index, tool in enumerate(tools):
            if isinstance(tool, FunctionTool):
                tools[index] = self.protect(copy.copy(tool))  # another agent may share the tool
            else:
                _log.warning("%r is no function tool, so its results are not checked", tool.name)
        agent.tools = tools
        for server in agent.mcp_servers:
            self.protect(server)
        for handoff in agent.handoffs:
            reference = getattr(handoff, "_agent_ref", None)
            other = reference() if reference else handoff
            if not isinstance(other, Agent):
                _log.warning("the agent behind a handoff of %r needs its own protect", agent.name)
            elif id(other) not in seen:
                self._protect_agent(other, seen)

    def _add_output_guardrail(self, target: FunctionTool | MCPServer) -> bool:
        """Put ours first, since a rejection skips the rest. False if it is there already."""
        guardrails = list(target.tool_output_guardrails or ())
        if any(_owner(guardrail) is self for guardrail in guardrails):
            return False
        guardrails.insert(0, ToolOutputGuardrail(partial(self._check, peers=guardrails), _NAME))
        target.tool_output_guardrails = guardrails
        return True

    def _watch(self, tool: FunctionTool) -> None:
        """See the tool's exceptions, which the SDK logs, traces or raises before any guardrail."""
        # Replacing the SDK's own invoker would lose its error policy and its check of approvals.
        inner: _Invoke | None = getattr(tool.on_invoke_tool, "_invoke_tool_impl", None)
        invoke = inner or tool.on_invoke_tool

        async def watched(context: ToolContext[Any], arguments: str) -> Any:
            progress = self._begin(context, arguments)
            progress.failed = True  # so it stays if the SDK cancels the tool for its timeout
            try:
                output = await invoke(context, arguments)
            except Exception as error:
                if is_control_flow(error):
                    raise
                raised = [error]
            else:
                progress.failed = False
                return output
            stop = progress.stop = await self._gate.afinish(progress.call, raised[0])
            progress.is_checked = True
            if stop is None or stop.harmless:
                raise raised.pop()
            raised.clear()
            raise ToolCallStopped(stop.notice, stop.result)

        if inner is None:
            tool.on_invoke_tool = watched
        else:
            vars(watched).update(getattr(inner, "__dict__", {}))
            vars(tool.on_invoke_tool)["_invoke_tool_impl"] = watched

    def _start_clock(self, data: ToolInputGuardrailData) -> _Answer:
        self._begin(data.context, data.context.tool_arguments)
        return _ALLOW

    def _begin(self, context: ToolContext[Any], text: str) -> _Progress:
        try:
            arguments = orjson.loads(text or "{}")
        except ValueError:
            arguments = text
        name = context.qualified_tool_name if context.tool_namespace else context.tool_name
        progress = _Progress(self._gate.begin(name, arguments, context.tool_call_id))
        setattr(context, self._slot, progress)
        return progress

    async def _check(self, data: ToolOutputGuardrailData, peers: _Guardrails) -> _Answer:
        context, output = data.context, data.output
        progress: _Progress | None = getattr(context, self._slot, None)
        if progress is None:  # the tool's invoker was replaced after `protect`
            progress = self._begin(context, context.tool_arguments)
            progress.call.started = None
        is_stock_error = type(output) is str and output == _STOCK_ERROR
        stop = progress.stop
        if not progress.is_checked:
            read = _read_failure if progress.failed or is_stock_error else None
            stop = await self._gate.afinish(progress.call, output, read)
        elif not (is_stock_error or self._gate.observe_only):
            # The application worded the error itself, perhaps to keep the exception from the model.
            notice = self._gate.notice_of_failure(progress.call, output)
            stop = Stop(notice or _STOCK_ERROR, stop.result if stop else None)
        return _ALLOW if stop is None else await _rejection(data, stop, peers)


def _read_failure(output: Any) -> Reading:
    return Reading(output, failed=True)


def _owner(guardrail: ToolOutputGuardrail[Any]) -> object:
    """The IbexGuardrails that a guardrail comes from, if any."""
    method = getattr(guardrail.guardrail_function, "func", None)
    return getattr(method, "__self__", None)


async def _rejection(data: ToolOutputGuardrailData, stop: Stop, peers: _Guardrails) -> _Answer:
    # A notice may quote the tool's error, and the guardrails that a rejection skips must see that.
    for guardrail in peers:
        if not isinstance(_owner(guardrail), IbexGuardrails):
            answer = await guardrail.run(replace(data, output=stop.notice))
            if answer.behavior["type"] != "allow":
                return answer
    return _Answer.reject_content(stop.notice, stop.result)
