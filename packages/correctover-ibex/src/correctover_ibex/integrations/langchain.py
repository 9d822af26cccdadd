"""Middleware for LangChain agents."""

import time
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, Unpack

try:
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import ensure_config
    from langgraph.func import task
    from langgraph.types import Command, interrupt
except ImportError as error:
    raise ImportError("the middleware needs the extra correctover-ibex[langchain]") from error

from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations import Call, Gate, GateOptions, Stop
from correctover_ibex.integrations._callbacks import approval_in, off_loop
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._delegation import Running, callers
from correctover_ibex.integrations._history import hear_once, note_asked, note_checked
from correctover_ibex.integrations._langchain_messages import catch_up, messages_in, read
from correctover_ibex.integrations._pauses import question_of

__all__ = ["IbexMiddleware"]

_Response = ToolMessage | Command[Any]


class IbexMiddleware(AgentMiddleware[Any, Any]):
    """Guards every tool call: `create_agent(..., middleware=[IbexMiddleware(verifier)])`.

    A stopped call or result, and an exception from the tool, become a ToolMessage with the status
    `error`. With a checkpointer and no `on_approval`, a held call interrupts the graph.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)
        self._conversations = Conversations(self._gate.verifier)

    @property
    def name(self) -> str:
        # An agent refuses two middlewares of one name, and a trial runs beside the policy in force.
        return "IbexObserver" if self._gate.observe_only else "IbexMiddleware"

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[..., Any]) -> Any:
        self._hear_the_prompt(request)
        return handler(request)

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[..., Any]
    ) -> Any:
        self._hear_the_prompt(request)
        return await handler(request)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Response]
    ) -> _Response:
        asked, run, config = request.tool_call, *self._run_of_call(request)
        call = self._gate.begin(asked["name"], asked["args"], asked["id"], run=run)
        if self._pauses(call, config):
            question = _remembered(question_of(call)).result()
            self._resume(call, question, interrupt(question))
        if call.stop is not None:
            return _error(request, call.stop)
        try:
            with Running(run, _turn_of(request.state)):
                outcome: Any = handler(self._watched(request, call))
        except BaseException as error:
            outcome = self._gate.failure(call, error)
        stop = call.stop or self._gate.finish(call, outcome, partial(read, run, request))
        return _respond(request, call, stop)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Response]]
    ) -> _Response:
        asked, run, config = request.tool_call, *self._run_of_call(request)
        call = await self._gate.abegin(asked["name"], asked["args"], asked["id"], run=run)
        if self._pauses(call, config):
            question = await _remembered(question_of(call))
            await off_loop(self._resume, call, question, interrupt(question))
        if call.stop is not None:
            return _error(request, call.stop)
        try:
            with Running(run, _turn_of(request.state)):
                outcome: Any = await handler(self._watched(request, call))
        except BaseException as error:
            outcome = self._gate.failure(call, error)
        stop = call.stop or await self._gate.afinish(call, outcome, partial(read, run, request))
        return _respond(request, call, stop)

    def _watched(self, request: ToolCallRequest, call: Call) -> ToolCallRequest:
        if request.tool is None:
            return request
        tool: Any = _WatchedTool(request, self._gate, call)
        return request.override(tool=tool)

    def _run_of(self, state: Any, config: Mapping[str, Any]) -> Run:
        """A thread is one run. Without a thread, a conversation is known by its first message."""
        messages, thread = messages_in(state), config.get("thread_id")
        first = getattr(messages[0], "id", None) if messages else None
        key = first if thread is None else ("thread", str(thread))
        turn = _turn_of(state)
        run = self._conversations.run_of(key, thread, config.get("principal"), turn=turn)
        if run.id is not None:
            with self._conversations.lock:
                catch_up(run, messages, bool(callers(turn)))
        return run

    def _run_of_call(self, request: ToolCallRequest) -> tuple[Run, Mapping[str, Any]]:
        config = ensure_config(getattr(request.runtime, "config", None)).get("configurable", {})
        run = self._run_of(request.state, config)
        note_asked(run, request.tool_call["id"])
        return run, config

    def _hear_the_prompt(self, request: ModelRequest[Any]) -> None:
        if request.system_message is not None:
            run = self._run_of(request.state, ensure_config().get("configurable", {}))
            hear_once(run, str(request.system_message.text), _turn_of(request.state))

    def _pauses(self, call: Call, config: Mapping[str, Any]) -> bool:
        if not call.is_held or self._gate.on_approval is not None:
            return False
        return config.get("__pregel_checkpointer") is not None  # or nobody could resume it

    def _resume(self, call: Call, question: dict[str, Any], answer: Any) -> None:
        if isinstance(answer, Mapping) and "decisions" in answer:  # as LangChain's own pause takes
            answer = {**answer, "approved": answer["decisions"] == [{"type": "approve"}]}
        approval = approval_in(answer, "langgraph")
        assert call.permit is not None
        # The checkpoint holds what was asked, since this process may not be the one that asked.
        holds = question["action_id"] == call.permit.action_id and time.time() < question["expires"]
        self._gate.answer(call, approval.approved, by=approval.by, is_stale=not holds)


class _WatchedTool:
    """Stands in for a tool, to see the arguments that later middleware leaves it."""

    def __init__(self, request: ToolCallRequest, gate: Gate, call: Call) -> None:
        self._request, self._gate, self._call = request, gate, call
        self._tool: Any = request.tool

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._tool.__class__

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_tool"), name)

    def invoke(self, asked: Any, *more: Any, **options: Any) -> Any:
        self._gate.revise(self._call, self._arguments_in(asked))
        if stop := self._call.stop:
            return _error(self._request, stop)
        return self._tool.invoke(asked, *more, **options)

    async def ainvoke(self, asked: Any, *more: Any, **options: Any) -> Any:
        await self._gate.arevise(self._call, self._arguments_in(asked))
        if stop := self._call.stop:
            return _error(self._request, stop)
        return await self._tool.ainvoke(asked, *more, **options)

    def _arguments_in(self, asked: Any) -> Any:
        """Without the state and the runtime, which LangGraph adds."""
        is_call = isinstance(asked, dict) and asked.get("type") == "tool_call"
        arguments = asked["args"] if is_call else asked
        if not isinstance(arguments, dict) or arguments == self._call.request.tool_input:
            return arguments
        return self._tool._filter_injected_args(arguments)


def ibex_question(question: dict[str, Any]) -> dict[str, Any]:
    return question


# LangGraph runs a task once, and gives its first result again when the node is resumed.
_remembered: Any = task(ibex_question)


def _error(request: ToolCallRequest, stop: Stop) -> ToolMessage:
    asked = request.tool_call
    return ToolMessage(stop.notice, tool_call_id=asked["id"], name=asked["name"], status="error")


def _turn_of(state: Any) -> object:
    messages = messages_in(state)
    return getattr(messages[-1], "id", None) if messages else None


def _respond(request: ToolCallRequest, call: Call, stop: Stop | None) -> _Response:
    note_checked(call.run, call.request.tool_call_id)
    if stop is not None:
        return _error(request, stop)
    if isinstance(call.output, Exception):
        raise call.output
    response: _Response = call.output
    return response
