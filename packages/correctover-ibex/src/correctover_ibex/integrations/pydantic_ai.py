"""A capability for Pydantic AI agents."""

from collections.abc import Awaitable, Callable
from typing import Any, Unpack

try:
    from pydantic_ai import RunContext, exceptions, messages
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.tools import ToolDefinition
except ImportError as error:
    raise ImportError("the capability needs the extra correctover-ibex[pydantic-ai]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, Reading, read_plainly
from correctover_ibex.integrations._callbacks import off_loop
from correctover_ibex.integrations._conversations import (
    Conversations,
    hear_once,
    is_new,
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
        is_new(run, f"call:{call.tool_call_id}")
        ours = await gate.abegin(call.tool_name, _as_data(args), call.tool_call_id, run=run)
        if ours.is_held and gate.on_approval is None:
            await self._ask(ctx, ours)
        if ours.stop is not None:
            raise exceptions.ToolFailed(ours.stop.notice)
        try:
            outcome = await handler(args)
        except BaseException as error:
            outcome = gate.failure(ours, error)
        stop = await gate.afinish(ours, outcome, _read)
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
        run = self._conversations.run_of(key, key, getattr(ctx, "user_id", None))
        with self._conversations.lock:
            asked: dict[str, Any] = {}
            for message in unseen(run, ctx.messages, lambda m: f"{id(m)} {m.timestamp}"):
                hear_once(run, getattr(message, "instructions", None))
                # What a tool gives the model beside its result is sent as a user's prompt.
                answers = any(part.part_kind == "tool-return" for part in message.parts)
                for part in message.parts:
                    _take(run, part, asked, answers)
        return run


def _take(run: Run, part: Any, asked: dict[str, Any], beside_results: bool) -> None:
    if part.part_kind == "tool-call":
        asked[part.tool_call_id] = part.args
    elif part.part_kind == "tool-return":
        if part.outcome == "denied":
            refused(run, part.tool_call_id, _NOBODY)
        else:
            arguments, failed = asked.get(part.tool_call_id), part.outcome != "success"
            recall_once(run, part.tool_call_id, part.tool_name, arguments, part.content, failed)
    elif part.part_kind in ("user-prompt", "system-prompt"):
        for text in [part.content] if isinstance(part.content, str) else part.content:
            if isinstance(text, str) and beside_results:
                run.heard("a tool", text)
            elif isinstance(text, str):
                run.user_said(text)


def _as_data(arguments: dict[str, Any]) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(arguments, serialize_unknown=True, bytes_mode="base64")


def _read(outcome: Any) -> Reading:
    if isinstance(outcome, messages.ToolReturn):
        return Reading(outcome.return_value, attached=(outcome.content, outcome.metadata))
    return read_plainly(outcome)
