"""Tool guardrails for the OpenAI Agents SDK."""

import copy
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar, Unpack
from weakref import WeakKeyDictionary

import orjson
from msgspec import Struct

try:
    from agents import (
        Agent,
        FunctionTool,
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
_log = logging.getLogger("correctover_ibex")
_NAME = "correctover-ibex"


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
        self._calls: WeakKeyDictionary[ToolContext[Any], _Progress] = WeakKeyDictionary()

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
        others = list(target.tool_output_guardrails or ())
        if any(isinstance(other, _Guardrail) and other.owner is self for other in others):
            return False
        others.insert(0, _Guardrail(self, others))
        target.tool_output_guardrails = others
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

    def _start_clock(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        self._begin(data.context, data.context.tool_arguments)
        return ToolGuardrailFunctionOutput.allow()

    def _begin(self, context: ToolContext[Any], text: str) -> _Progress:
        try:
            arguments = orjson.loads(text or "{}")
        except ValueError:
            arguments = text
        name = context.qualified_tool_name if context.tool_namespace else context.tool_name
        progress = _Progress(self._gate.begin(name, arguments, context.tool_call_id))
        self._calls[context] = progress
        return progress

    async def _stop_for(self, context: ToolContext[Any], output: Any) -> Stop | None:
        progress = self._calls.pop(context, None)
        if progress is None:  # the tool's invoker was replaced after `protect`
            progress = self._begin(context, context.tool_arguments)
            progress.call.started = None
        is_stock_error = type(output) is str and output == _stock_error(context)
        if not progress.is_checked:
            failed = progress.failed or is_stock_error
            return await self._gate.afinish(progress.call, output, lambda o: Reading(o, failed))
        stop = progress.stop
        if stop is None or is_stock_error or not stop.harmless:
            return stop
        # The application worded the error itself, perhaps to keep the exception from the model.
        notice = self._gate.notice_of_failure(progress.call, output)
        return Stop(notice or _stock_error(context), stop.result, notice is not None)


class _Guardrail(ToolOutputGuardrail[Any]):
    def __init__(self, owner: IbexGuardrails, peers: list[ToolOutputGuardrail[Any]]) -> None:
        super().__init__(self._check, _NAME)
        self.owner, self._peers = owner, peers

    async def _check(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        stop = await self.owner._stop_for(data.context, data.output)
        if stop is None:
            return ToolGuardrailFunctionOutput.allow()
        # A notice may quote the tool's error, and the guardrails that ours skips must see that.
        for guardrail in self._peers:
            if not isinstance(guardrail, _Guardrail):
                answer = await guardrail.run(replace(data, output=stop.notice))
                if answer.behavior["type"] != "allow":
                    return answer
        return ToolGuardrailFunctionOutput.reject_content(stop.notice, stop.result)


_NO_ERROR = Exception()


def _stock_error(context: ToolContext[Any]) -> str:
    """The fixed text that the SDK puts in place of a tool's exception."""
    return default_tool_error_function(context, _NO_ERROR)
