"""Tool guardrails for the OpenAI Agents SDK."""

import copy
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeVar, Unpack

from msgspec import Struct

try:
    from agents import (
        Agent,
        FunctionTool,
        RunContextWrapper,
        RunState,
        ToolApprovalItem,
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

from correctover_ibex._reading.output import output_bytes
from correctover_ibex._runs.permit import Permit
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import (
    Call,
    Gate,
    GateOptions,
    Reading,
    Stop,
    ToolCallStopped,
    is_control_flow,
)
from correctover_ibex.integrations._agents_runs import (
    NOBODY,
    AgentRuns,
    TurnHooks,
    answer_to,
    arguments_in,
)
from correctover_ibex.integrations._agents_tools import LocalTool, LocalTools
from correctover_ibex.integrations._callbacks import cause, logger, off_loop
from correctover_ibex.integrations._delegation import Running
from correctover_ibex.integrations._history import hear_once, note_asked, note_checked
from counterfoil_core import InputError

__all__ = ["IbexGuardrails"]

_Target = TypeVar("_Target", bound="Agent[Any] | FunctionTool | LocalTool | MCPServer")
_Invoke = Callable[[ToolContext[Any], str], Awaitable[Any]]
_Guardrails = list[ToolOutputGuardrail[Any]]
_Answer = ToolGuardrailFunctionOutput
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
    """Guards tool calls: `IbexGuardrails(verifier).protect(agent)`.

    Without `on_approval`, a held call pauses the run and is one of its `interruptions`.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)
        self._runs = AgentRuns(self._gate.verifier)
        self._local_tools = LocalTools(self._gate, self._runs)
        self._pauses = self._gate.on_approval is None and not self._gate.observe_only
        # The SDK makes a context for each call. A call's progress is kept there, and goes with it.
        self._slot = f"_ibex_{id(self)}"

    def protect(self, target: _Target) -> _Target:
        """Guard an agent, a tool that runs here or an MCP server in place, and return it.

        An agent's tools, MCP servers and the agents behind them are guarded as they stand now.
        """
        if isinstance(target, Agent):
            self._protect_agent(target, set())
        elif isinstance(target, FunctionTool):
            if self._add_output_guardrail(target):
                self._watch(target)
        elif isinstance(target, LocalTool):
            self._local_tools.protect(target)
        elif isinstance(target, MCPServer):
            if self._add_output_guardrail(target):
                self._watch_server(target)
        else:
            kind = type(target).__name__
            raise InputError(f"protect takes an Agent, a local tool or an MCPServer, not {kind}")
        return target

    def held(self, state: RunState[Any], item: ToolApprovalItem) -> Permit | None:
        """Why a run paused at one of its `interruptions`; None if it was not for these rules."""
        paused = self._runs.paused(_context_of(state), item.call_id or "")
        return paused[1] if paused else None

    def answer(
        self, state: RunState[Any], item: ToolApprovalItem, *, approved: bool, by: str
    ) -> None:
        """`state.approve(item)` or `state.reject(item)`, with a receipt that names the person."""
        context, call_id = _context_of(state), item.call_id or ""
        run, permit = self._runs.paused(context, call_id) or (
            self._runs.run_of(context, state),
            None,
        )
        name, arguments = item.qualified_name or "", arguments_in(item.arguments or "")
        if (permit := permit or run.hold(name, arguments, call_id)) is None:
            (state.approve if approved is True else state.reject)(item)
        elif run.answer(permit.call, approved=approved, by=by):
            self._runs.pause(context, run, permit)
            state.approve(item)
        else:
            state.reject(item, rejection_message=run.refuse(permit, by=by).notice)

    def _protect_agent(self, agent: Agent[Any], seen: set[int]) -> None:
        seen.add(id(agent))
        tools = list(agent.tools)
        for index, tool in enumerate(tools):
            if isinstance(tool, FunctionTool | LocalTool):
                tools[index] = self.protect(copy.copy(tool))  # another agent may share the tool
            else:
                logger().warning("the calls of %r cannot be stopped or checked", tool.name)
            if (inner := getattr(tool, "_agent_instance", None)) and id(inner) not in seen:
                self._protect_agent(inner, seen)
        agent.tools = tools
        if not (isinstance(agent.hooks, TurnHooks) and agent.hooks.serves(self._runs)):
            agent.hooks = TurnHooks(agent.hooks, self._runs, self._pauses)
        for server in agent.mcp_servers:
            self.protect(server)
        for handoff in agent.handoffs:
            reference = getattr(handoff, "_agent_ref", None)
            other = reference() if reference else handoff
            if not isinstance(other, Agent):
                logger().warning(
                    "the agent behind a handoff of %r needs its own protect", agent.name
                )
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
            entered = perf_counter()
            setattr(
                context, self._slot, None
            )  # so it stays if the time is up before the tool starts
            progress = await self._begin(context, arguments)
            if progress.stop is not None:
                return progress.stop.notice
            progress.failed = True  # so it stays if the SDK cancels the tool for its timeout
            try:
                with Running(progress.call.run, id(context)):
                    output = await invoke(context, arguments)
            except BaseException as error:
                if is_control_flow(error):
                    if not _has_timed_out(tool, perf_counter() - entered):
                        self._gate.cancelled(progress.call)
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
        if self._pauses:
            if tool.needs_approval is False:
                # With this, the SDK would pause for any default or any 5 that stands for 5.0.
                vars(watched).pop("__agents_prepare_arguments__", None)
            tool.needs_approval = self._or_if_held(tool.needs_approval, tool.qualified_name)

    def _watch_server(self, server: MCPServer) -> None:
        admit = ToolInputGuardrail[Any](self._admit, _NAME)
        server.tool_input_guardrails = [*(server.tool_input_guardrails or ()), admit]
        server.custom_data_extractor = partial(self._note_error, server.custom_data_extractor)
        if self._pauses:
            own = server._get_needs_approval_for_tool
            vars(server)["_get_needs_approval_for_tool"] = lambda tool, agent: self._or_if_held(
                own(tool, agent), tool.name
            )

    def _note_error(self, own: Callable[..., Any] | None, result: Any) -> Any:
        """The SDK tells only this callback that a server marked its result as an error."""
        if result.is_error and (progress := getattr(result.run_context, self._slot, None)):
            progress.failed = True
        return own(result) if own else None

    def _or_if_held(self, own: Any, name: str) -> Callable[..., Awaitable[bool]]:
        async def needs_approval(
            context: RunContextWrapper[Any], arguments: Any, call_id: str
        ) -> bool:
            try:
                run = self._runs.run_of(context)
                if self._gate.verifier.ledger is None:
                    permit = run.hold(name, arguments, call_id)
                else:
                    permit = await off_loop(run.hold, name, arguments, call_id)
            except Exception as error:  # it is authorized again before it runs, and stopped then
                logger().error("authorizing a call of %r raised %s", name, cause(error))
                permit = None
            if permit is not None:
                self._runs.pause(context, run, permit)
                return True
            answer = own(context, arguments, call_id) if callable(own) else own
            return bool(await answer if inspect.isawaitable(answer) else answer)

        return needs_approval

    async def _admit(self, data: ToolInputGuardrailData) -> _Answer:
        context, call_id = data.context, data.context.tool_call_id
        execution = getattr(context.run_config, "tool_execution", None)
        if getattr(execution, "pre_approval_tool_input_guardrails", False):
            is_unanswered = context.is_tool_approved(context.tool_name, call_id) is None
            if is_unanswered and self._runs.paused(context, call_id):
                return _ALLOW  # the SDK now pauses, and asks again before the call runs
        stop = (await self._begin(context, context.tool_arguments)).stop
        return _ALLOW if stop is None else _Answer.reject_content(stop.notice, stop.permit)

    async def _begin(self, context: ToolContext[Any], text: str) -> _Progress:
        call_id = context.tool_call_id
        run, asked = self._runs.unpause(context, call_id) or (self._runs.run_of(context), None)
        note_asked(run, call_id)
        note_checked(run, call_id)
        hear_once(run, getattr(context.agent, "instructions", None), id(context))
        call = await self._gate.abegin(_name_in(context), arguments_in(text), call_id, run=run)
        if call.permit and call.is_held and self._pauses and answer_to(context, call_id):
            is_stale = asked is not None and asked.call != call.permit.call
            await off_loop(partial(self._gate.answer, call, True, by=NOBODY, is_stale=is_stale))
        progress = _Progress(call, stop=call.stop)
        setattr(context, self._slot, progress)
        return progress

    async def _check(self, data: ToolOutputGuardrailData, peers: _Guardrails) -> _Answer:
        context, output = data.context, data.output
        progress: _Progress | None = getattr(context, self._slot, None)
        if progress is None:  # it timed out at once, or its invoker was replaced after `protect`
            arguments, run = arguments_in(context.tool_arguments), self._runs.run_of(context)
            call = self._gate.resume(_name_in(context), arguments, context.tool_call_id, run=run)
            progress = _Progress(call, failed=hasattr(context, self._slot))
        if progress.call.stop is not None:
            return _Answer.reject_content(progress.call.stop.notice, progress.call.permit)
        is_stock_error = type(output) is str and output == _STOCK_ERROR
        stop = progress.stop
        if not progress.is_checked:
            read = _read_failure if progress.failed or is_stock_error else None
            stop = await self._gate.afinish(progress.call, output, read)
            if stop is None and progress.call.is_redacted:  # a guardrail can only replace by text
                stop = Stop(output_bytes(progress.call.output).decode(), progress.call.result)
        elif not (is_stock_error or self._gate.observe_only):
            # The application worded the error itself, perhaps to keep the exception from the model.
            notice = self._gate.notice_of_failure(progress.call, output)
            stop = Stop(notice or _STOCK_ERROR, stop.result if stop else None)
        return _ALLOW if stop is None else await _rejection(data, stop, peers)


def _context_of(state: RunState[Any]) -> RunContextWrapper[Any]:
    assert state._context is not None
    return state._context


def _name_in(context: ToolContext[Any]) -> str:
    return context.qualified_tool_name if context.tool_namespace else context.tool_name


def _has_timed_out(tool: FunctionTool, elapsed: float) -> bool:
    """If so, the SDK's own words for that come to the output guardrail as the call's result."""
    is_result = tool.timeout_seconds is not None and tool.timeout_behavior == "error_as_result"
    return is_result and elapsed > 0.9 * (tool.timeout_seconds or 0)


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
