"""An approver and a reviewer for Inspect, so that an eval runs under production's policy."""

from typing import Any, Unpack

try:
    from inspect_ai.approval import Approval, ApprovalPolicy, Approver, approver
    from inspect_ai.log._samples import sample_active
    from inspect_ai.model import ChatMessage, ChatMessageTool
    from inspect_ai.review import Review, Reviewer, ReviewPolicy, reviewer
    from inspect_ai.tool import ToolCall, ToolCallView, ToolResult
except ImportError as error:
    raise ImportError("the approver needs the extra correctover-ibex[inspect]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, Reading
from correctover_ibex.integrations._callbacks import off_loop
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._history import (
    is_new,
    note_checked,
    provider_ran,
    recall_once,
    unseen,
)

__all__ = ["IbexInspect"]


class IbexInspect:
    """Guards an eval's tool calls: `eval(task, approval=guard.approval, review=guard.review)`.

    Each sample is a run. Inspect lets no reviewer replace a result, so one that may not be shown
    ends its sample, and any other that fails goes on with an override in the ledger.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)
        self._conversations = Conversations(self._gate.verifier)

        # Inspect writes a factory's arguments to the log, so these take none.
        @approver(name="correctover_ibex_approver")
        def approving() -> Approver:
            async def approve(
                message: str, call: ToolCall, view: ToolCallView, history: list[ChatMessage]
            ) -> Approval:
                return await self._approve(call, history)

            return approve

        @reviewer(name="correctover_ibex_reviewer")
        def reviewing() -> Reviewer:
            async def review(
                message: str,
                call: ToolCall,
                result: ChatMessageTool,
                output: ToolResult,
                view: ToolCallView,
                history: list[ChatMessage],
            ) -> Review:
                return await self._review(call, result, output, history)

            return review

        self.approval = [ApprovalPolicy(approving(), "*")]
        self.review = [ReviewPolicy(reviewing(), "*")]

    async def _approve(self, asked: ToolCall, history: list[ChatMessage]) -> Approval:
        run = self._run_of(history)
        call = await self._gate.abegin(asked.function, asked.arguments, asked.id, run=run)
        metadata = _receipt_of(call.permit)
        if call.stop is None:
            return Approval(decision="approve", metadata=metadata)
        return Approval(decision="reject", explanation=call.stop.notice, metadata=metadata)

    async def _review(
        self, asked: ToolCall, result: ChatMessageTool, output: Any, history: list[ChatMessage]
    ) -> Review:
        run = self._run_of(history)
        note_checked(run, asked.id)
        call = self._gate.resume(asked.function, asked.arguments, asked.id, run=run)
        error = result.error
        reading = Reading(error.message, True, (output,)) if error else Reading(output)
        stop = await self._gate.afinish(call, output, lambda _: reading)
        metadata = _receipt_of(call.result)
        if stop is None and not call.is_redacted:
            return Review(decision="continue", metadata=metadata)
        if stop is None or call.result is None or not call.result.safe_to_show:
            explanation = stop.notice if stop else "The result cannot be redacted in an eval."
            return Review(decision="terminate", explanation=explanation, metadata=metadata)
        if not stop.harmless:
            await off_loop(_let_through, call)
        return Review(decision="continue", explanation=stop.notice, metadata=metadata)

    def _run_of(self, history: list[ChatMessage]) -> Run:
        sample, first = sample_active(), history[0].id if history else None
        key = sample.sample_uuid if sample else first
        run = self._conversations.run_of(key, key)
        with self._conversations.lock:
            # A sub-agent has a conversation of its own, whose "user" is another model.
            if is_new(run, f"sample:{key}"):
                is_new(run, f"main:{first}")
            is_main = run.noted(f"main:{first}")
            asked: dict[str | None, Any] = {}
            for message in unseen(run, history, lambda message: message.id):
                if message.role == "assistant":
                    asked |= {call.id: call.arguments for call in message.tool_calls or ()}
                    for block in message.content_list:
                        if block.type == "tool_use":
                            provider_ran(run, block.tool_type, block.result)
                elif message.role == "tool":
                    if message.error is None or message.error.type != "approval":
                        call_id, name = message.tool_call_id, message.function or ""
                        told = name, asked.get(call_id), message.text
                        recall_once(run, message.id, call_id, *told)
                elif is_main:
                    run.user_said(message.text)
        return run


def _let_through(call: Call) -> None:
    assert call.result is not None
    call.run.override(call.result, by="inspect")


def _receipt_of(decided: Any) -> dict[str, Any] | None:
    return {"receipt": decided.receipt.id} if decided and decided.receipt else None
