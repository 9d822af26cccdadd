"""A plugin for Google's Agent Development Kit."""

from contextlib import ExitStack
from functools import partial
from typing import Any, Unpack

from msgspec import Struct, field

try:
    from google.adk.plugins.base_plugin import BasePlugin
except ImportError as error:
    raise ImportError("the plugin needs the extra correctover-ibex[google-adk]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, is_control_flow
from correctover_ibex.integrations._callbacks import off_loop
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._delegation import Running, callers
from correctover_ibex.integrations._history import (
    hear_once,
    note_asked,
    note_checked,
    recall_once,
    unseen,
)
from correctover_ibex.integrations._pauses import answer, pause

__all__ = ["IbexPlugin"]

_NOBODY = "google-adk"
_SLOT = "_ibex_calls"
_CONFIRMATION = "adk_request_confirmation"


class _Progress(Struct):
    """One plugin's part in one call."""

    gate: Gate
    call: Call
    body: ExitStack = field(default_factory=ExitStack)
    """Open from the callback before the tool to the one after it."""
    has_begun: bool = False
    is_over: bool = False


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
        note_asked(run, context.function_call_id)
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
        progress = _progress(context)[self.name] = _Progress(gate, call)
        if call.stop is not None:
            return {"error": call.stop.notice}
        progress.body.enter_context(Running(run, context.invocation_id))
        _watch(tool)
        return None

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
        guards, call_id = _progress(context), context.function_call_id
        if self.name not in guards:  # an earlier plugin has answered in the tool's place
            call = self._gate.resume(tool.name, arguments, call_id, run=self._run_of(context))
            guards[self.name] = _Progress(self._gate, call)
        progress = guards[self.name]
        progress.body.close()
        call, was_over, progress.is_over = progress.call, progress.is_over, True
        if was_over or call.stop is not None:
            return None
        is_cancelled = isinstance(outcome, BaseException) and is_control_flow(outcome)
        if is_cancelled or call_id in context.actions.requested_tool_confirmations:
            self._gate.cancelled(call)
            return None
        stop = await self._gate.afinish(call, outcome)
        if outcome or not tool.is_long_running:  # or else ADK sends no answer yet
            note_checked(call.run, call_id)
        if stop is not None:
            return {"error": stop.notice}
        if not call.is_redacted:
            return None
        return call.output if isinstance(call.output, dict) else {"result": call.output}

    def _run_of(self, context: Any) -> Run:
        session, turn = context.session, context.invocation_id
        key = session.app_name, session.user_id, session.id
        run = self._conversations.run_of(key, session.id, session.user_id, turn=turn)
        with self._conversations.lock:
            hear_once(run, getattr(context._invocation_context.agent, "instruction", None), turn)
            asked: dict[str, Any] = {}
            for event in unseen(run, session.events, lambda event: event.id):
                _take(run, event, asked, bool(callers(turn)))
        return run


def _progress(context: Any) -> dict[str, _Progress]:
    """By the plugin's name. ADK makes a context for each call."""
    guards: dict[str, _Progress] = vars(context).setdefault(_SLOT, {})
    return guards


def _watch(tool: Any) -> None:
    """See the arguments that later callbacks leave a tool."""
    if getattr(tool.run_async, "func", None) is not _run_as_authorized:
        vars(tool)["run_async"] = partial(_run_as_authorized, tool.run_async)


async def _run_as_authorized(run_async: Any, *, args: dict[str, Any], tool_context: Any) -> Any:
    for progress in getattr(tool_context, _SLOT, {}).values():
        if not progress.has_begun:  # a tool may hand its context to another
            progress.has_begun = True
            await progress.gate.arevise(progress.call, args)
            if progress.call.stop is not None:
                return {"error": progress.call.stop.notice}
    return await run_async(args=args, tool_context=tool_context)


def _take(run: Run, event: Any, asked: dict[str, Any], is_delegated: bool) -> None:
    if event.grounding_metadata:
        run.missed("google_search")
    for part in (event.content and event.content.parts) or ():
        if call := part.function_call:
            asked[call.id] = call.args
        elif (reply := part.function_response) and reply.name != _CONFIRMATION:
            recall_once(run, event.id, reply.id, reply.name, asked.get(reply.id), reply.response)
        elif part.code_execution_result:
            run.heard("code_execution", part.code_execution_result.output or "")
        elif part.text and event.author == "user" and not is_delegated:
            run.user_said(part.text)


def _asked_at(context: Any) -> float | None:
    for event in reversed(context.session.events):
        if context.function_call_id in event.actions.requested_tool_confirmations:
            return float(event.timestamp)
    return None
