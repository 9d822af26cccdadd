"""Middleware for LangChain agents."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Unpack

try:
    from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
    from langchain_core.messages import BaseMessage, ToolMessage, convert_to_messages
    from langgraph.types import Command, Send
except ImportError as error:
    raise ImportError("the middleware needs the extra correctover-ibex[langchain]") from error

from correctover_ibex import CorrectoverIbexVerifier
from correctover_ibex.integrations import (
    Call,
    Gate,
    GateOptions,
    Reading,
    Stop,
    is_control_flow,
    read_plainly,
)

__all__ = ["IbexMiddleware"]

_Response = ToolMessage | Command[Any]


class IbexMiddleware(AgentMiddleware[Any, Any]):
    """Checks every tool call: `create_agent(..., middleware=[IbexMiddleware(verifier)])`.

    A stopped result, and an exception from the tool, become a ToolMessage with the status `error`.
    """

    def __init__(
        self, verifier: CorrectoverIbexVerifier | None = None, **options: Unpack[GateOptions]
    ) -> None:
        self._gate = Gate(verifier, **options)

    @property
    def name(self) -> str:
        # An agent refuses two middlewares of one name, and a trial runs beside the policy in force.
        return "IbexObserver" if self._gate.observe_only else "IbexMiddleware"

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Response]
    ) -> _Response:
        call = self._begin(request)
        try:
            outcome: Any = handler(request)
        except Exception as error:
            if is_control_flow(error):
                raise
            outcome = error
        stop = self._gate.finish(call, outcome, lambda outcome: _read(request, outcome))
        return _respond(request, outcome, stop)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Response]]
    ) -> _Response:
        call = self._begin(request)
        try:
            outcome: Any = await handler(request)
        except Exception as error:
            if is_control_flow(error):
                raise
            outcome = error
        stop = await self._gate.afinish(call, outcome, lambda outcome: _read(request, outcome))
        return _respond(request, outcome, stop)

    def _begin(self, request: ToolCallRequest) -> Call:
        asked = request.tool_call
        return self._gate.begin(asked["name"], asked["args"], asked["id"])


def _respond(
    request: ToolCallRequest, outcome: _Response | Exception, stop: Stop | None
) -> _Response:
    if stop is not None:
        asked = request.tool_call
        return ToolMessage(
            stop.notice, tool_call_id=asked["id"], name=asked["name"], status="error"
        )
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _read(request: ToolCallRequest, outcome: Any) -> Reading:
    if type(outcome) is ToolMessage:
        return _read_message(outcome, [])
    if isinstance(outcome, Exception):
        return read_plainly(outcome)
    # A handoff repeats the conversation, and what the user wrote there is not the tool's output.
    history = _messages_in(request.state)
    answer, others = None, []
    for part in _parts(outcome):
        if isinstance(part, BaseMessage) and part.id and history.get(part.id) == part:
            continue
        if isinstance(part, ToolMessage) and part.tool_call_id == request.tool_call["id"]:
            answer, part = part, answer  # of two answers, the later one stands
        if part is not None:
            others.append(part)
    return Reading(others) if answer is None else _read_message(answer, others)


def _read_message(message: ToolMessage, attached: list[Any]) -> Reading:
    if message.artifact is not None:
        attached.append(message.artifact)
    if message.additional_kwargs or message.response_metadata:
        attached.append([message.additional_kwargs, message.response_metadata])
    if not isinstance(message.content, str) and len(message.content) > 1:
        attached.append(str(message.text))  # some providers join the blocks
    return Reading(message.content, message.status == "error", attached)


def _messages_in(state: Any) -> dict[str | None, BaseMessage]:
    messages = state.get("messages", ()) if isinstance(state, dict) else ()
    return {message.id: message for message in messages if isinstance(message, BaseMessage)}


def _parts(value: Any) -> Iterator[Any]:
    """The messages and other values that commands would write to the graph's state."""
    match value:
        case Command():
            yield from _parts([value.update, value.goto, value.resume])
        case Send():
            yield from _parts([value.node, value.arg])
        case list() | tuple():
            for item in value:
                yield from _parts(item)
        case {"role": "tool", "tool_call_id": _} | {"type": "tool", "tool_call_id": _}:
            yield from convert_to_messages([value])
        case {"messages": messages, **rest}:
            yield from _parts(messages)
            yield rest or None
        case _:
            yield value
