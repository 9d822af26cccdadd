"""A plugin for Google's Agent Development Kit."""

from typing import Any, Unpack

try:
    from google.adk.plugins.base_plugin import BasePlugin
except ImportError as error:
    raise ImportError("the plugin needs the extra correctover-ibex[google-adk]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, is_control_flow
from correctover_ibex.integrations._callbacks import off_loop
from correctover_ibex.integrations._conversations import (
    Conversations,
    hear_once,
    is_new,
    recall_once,
    unseen,
)
from correctover_ibex.integrations._pauses import answer, pause

__all__ = ["IbexPlugin"]

_NOBODY = "google-adk"
_SLOT = "_ibex_calls"
_CONFIRMATION = "adk_request_confirmation"


class IbexPlugin(BasePlugin):
    """Guards every tool call: `App(..., plugins=[IbexPlugin(verifier)])`.

    A stopped call or result becomes `{"error": notice}`. Without `on_approval`, a held call asks
    for ADK's tool confirmation.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)
        self._conversations = Conversations(self._gate.verifier)
        super().__init__("ibex_observer" if self._gate.observe_only else "ibex")

    async def before_tool_callback(
        self, *, tool: Any, tool_args: dict[str, Any], tool_context: Any
    ) -> dict[str, Any] | None:
        gate, context, run = self._gate, tool_context, self._run_of(tool_context)
        is_new(run, f"call:{context.function_call_id}")
        call = await gate.abegin(tool.name, tool_args, context.function_call_id, run=run)
        if call.is_held and gate.on_approval is None:
            if (given := context.tool_confirmation) is None:
                question = pause(call)
                context.request_confirmation(hint=question["question"], payload=question)
                context.actions.skip_summarization = True
            else:
                by = given.payload.get("by") if isinstance(given.payload, dict) else None
                said = {"approved": given.confirmed, "by": by}
                await off_loop(answer, gate, call, said, _NOBODY, _asked_at(context))
        self._calls(context)[self.name] = call if call.stop is None else None
        return None if call.stop is None else {"error": call.stop.notice}

    async def after_tool_callback(
        self, *, tool: Any, tool_args: dict[str, Any], tool_context: Any, result: Any
    ) -> dict[str, Any] | None:
        return await self._finish(tool, tool_args, tool_context, result)

    async def on_tool_error_callback(
        self, *, tool: Any, tool_args: dict[str, Any], tool_context: Any, error: Exception
    ) -> dict[str, Any] | None:
        return await self._finish(tool, tool_args, tool_context, error)

    async def _finish(
        self, tool: Any, arguments: Any, context: Any, outcome: Any
    ) -> dict[str, Any] | None:
        calls, call_id = self._calls(context), context.function_call_id
        if self.name not in calls:  # an earlier plugin has answered in the tool's place
            calls[self.name] = self._gate.resume(
                tool.name, arguments, call_id, run=self._run_of(context)
            )
        call, calls[self.name] = calls[self.name], None
        if call is None:
            return None
        is_cancelled = isinstance(outcome, BaseException) and is_control_flow(outcome)
        if is_cancelled or call_id in context.actions.requested_tool_confirmations:
            self._gate.cancelled(call)
            return None
        if (stop := await self._gate.afinish(call, outcome)) is not None:
            return {"error": stop.notice}
        if not call.is_redacted:
            return None
        return call.output if isinstance(call.output, dict) else {"result": call.output}

    def _calls(self, context: Any) -> dict[str, Call | None]:
        """ADK makes a context for each call. None stands for a call that is dealt with."""
        calls: dict[str, Call | None] = vars(context).setdefault(_SLOT, {})
        return calls

    def _run_of(self, context: Any) -> Run:
        session = context.session
        key = session.app_name, session.user_id, session.id
        run = self._conversations.run_of(key, session.id, session.user_id)
        with self._conversations.lock:
            hear_once(run, getattr(context._invocation_context.agent, "instruction", None))
            asked: dict[str, Any] = {}
            for event in unseen(run, session.events, lambda event: event.id):
                asked |= {call.id: call.args for call in event.get_function_calls()}
                for reply in event.get_function_responses():
                    if reply.name != _CONFIRMATION:
                        recall_once(run, reply.id, reply.name, asked.get(reply.id), reply.response)
                if event.author == "user" and event.content:
                    for part in event.content.parts or ():
                        if part.text:
                            run.user_said(part.text)
        return run


def _asked_at(context: Any) -> float | None:
    for event in reversed(context.session.events):
        if context.function_call_id in event.actions.requested_tool_confirmations:
            return float(event.timestamp)
    return None
