"""A capability for Pydantic AI agents."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Unpack

try:
    from pydantic_ai import RunContext, exceptions, messages
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.tools import ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
except ImportError as error:
    raise ImportError("the capability needs the extra correctover-ibex[pydantic-ai]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, Reading, read_plainly
from correctover_ibex.integrations._callbacks import off_loop
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._delegation import Running, callers
from correctover_ibex.integrations._history import (
    hear_once,
    note_asked,
    note_checked,
    provider_ran,
    recall_once,
    unseen,
)
from correctover_ibex.integrations._pauses import answer, pause, refused

__all__ = ["IbexCapability"]

_NOBODY = "pydantic-ai"
_FOR_THE_MODEL = (
    exceptions.ModelRetry,
    exceptions.ToolFailed,
    exceptions.ToolRetryError,
    exceptions.ToolFailedError,
)


class IbexCapability(AbstractCapability[Any]):
    """Guards every tool call: `Agent(..., capabilities=[IbexCapability(verifier)])`.

    Without `on_approval`, a held call is deferred if the agent's output type allows that.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        super().__init__()
        self._gate = Gate(verifier, **options)
        self._conversations = Conversations(self._gate.verifier)
        self._call: ContextVar[Call | None] = ContextVar("call", default=None)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _WatchedTools(toolset, self._gate, self._call)

    async def before_model_request(self, ctx: RunContext[Any], request_context: Any) -> Any:
        self._run_of(ctx)  # a refusal shows only in the messages
        return request_context

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: messages.ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        gate, run = self._gate, self._run_of(ctx)
        note_asked(run, call.tool_call_id)
        ours = await gate.abegin(call.tool_name, _as_data(args), call.tool_call_id, run=run)
        if ours.is_held and gate.on_approval is None:
            await self._ask(ctx, ours)
        if ours.stop is not None:
            raise exceptions.ToolFailed(ours.stop.notice)
        outer = self._call.set(ours)
        try:
            with Running(run, ctx.run_id):
                outcome = await handler(args)
        except BaseException as error:
            outcome = gate.failure(ours, error)
        finally:
            self._call.reset(outer)
        if ours.stop is not None:  # its arguments were changed, and it did not run
            raise exceptions.ToolFailed(ours.stop.notice)
        stop = await gate.afinish(ours, outcome, _read)
        note_checked(run, call.tool_call_id)
        # A tool's request that the model try again keeps its meaning, if it is safe to show.
        if stop is not None and not (stop.harmless and isinstance(outcome, _FOR_THE_MODEL)):
            raise exceptions.ToolFailed(stop.notice)
        if isinstance(ours.output, BaseException):
            raise ours.output
        return ours.output

    async def _ask(self, ctx: RunContext[Any], call: Call) -> None:
        if ctx.tool_call_approved:
            by = (
                ctx.tool_call_metadata.get("by")
                if isinstance(ctx.tool_call_metadata, dict)
                else None
            )
            asked = (m.timestamp for m in reversed(ctx.messages) if m.kind == "response")
            when = next(asked, None)
            given = {"approved": True, "by": by}
            await off_loop(answer, self._gate, call, given, _NOBODY, when and when.timestamp())
        elif getattr(getattr(ctx.agent, "_output_schema", None), "allows_deferred_tools", False):
            raise exceptions.ApprovalRequired(pause(call))

    def _run_of(self, ctx: RunContext[Any]) -> Run:
        key = ctx.conversation_id
        run = self._conversations.run_of(key, key, getattr(ctx, "user_id", None), turn=ctx.run_id)
        with self._conversations.lock:
            asked: dict[str, Any] = {}
            for message in unseen(run, ctx.messages, _mark_of):
                hear_once(run, getattr(message, "instructions", None), ctx.run_id)
                # What a tool gives the model beside its result is sent as a user's prompt.
                answers = any(part.part_kind == "tool-return" for part in message.parts)
                for part in message.parts:
                    if part.part_kind not in ("user-prompt", "system-prompt"):
                        _take_step(run, part, asked)
                    elif answers:
                        run.heard("a tool", _text_in(part))
                    elif not callers(ctx.run_id):
                        run.user_said(_text_in(part))
        return run


@dataclass
class _WatchedTools(WrapperToolset[Any]):
    """Sees the arguments that every capability's `before_tool_execute` leaves a tool."""

    gate: Gate
    call: ContextVar[Call | None]

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if (call := self.call.get()) and call.request.tool_call_id == ctx.tool_call_id:
            await self.gate.arevise(call, _as_data(tool_args))
            if call.stop is not None:
                raise exceptions.ToolFailed(call.stop.notice)
        return await super().call_tool(name, tool_args, ctx, tool)


def _mark_of(message: Any) -> str:
    """The same for a message that was saved and read again."""
    return str([getattr(each, "timestamp", None) for each in (message, *message.parts)])


def _text_in(prompt: Any) -> str:
    pieces = [prompt.content] if isinstance(prompt.content, str) else prompt.content
    return "\n".join(piece for piece in pieces if isinstance(piece, str))


def _take_step(run: Run, part: Any, asked: dict[str, Any]) -> None:
    kind = part.part_kind
    if kind == "tool-call":
        asked[part.tool_call_id] = part.args_as_dict()
    elif kind == "builtin-tool-return":
        provider_ran(run, part.tool_name, part.content)
    elif kind == "tool-return" and part.outcome == "denied":
        refused(run, part.tool_call_id, _NOBODY)
    elif kind in ("tool-return", "retry-prompt") and part.tool_name:
        failed = kind == "retry-prompt" or part.outcome != "success"
        told = part.tool_name, asked.get(part.tool_call_id), part.content, failed
        recall_once(run, part.timestamp, part.tool_call_id, *told)


def _as_data(arguments: dict[str, Any]) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(arguments, serialize_unknown=True, bytes_mode="base64")


def _read(outcome: Any) -> Reading:
    if isinstance(outcome, messages.ToolReturn):
        return Reading(outcome.return_value, attached=(outcome.content, outcome.metadata))
    return read_plainly(outcome)
