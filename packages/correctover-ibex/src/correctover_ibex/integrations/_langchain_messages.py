"""LangChain's messages: what a tool gave back, and what a run must learn from a conversation."""

import uuid
from collections.abc import Iterator
from typing import Any

from langchain.agents.middleware import ToolCallRequest
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.types import Command, Send

from correctover_ibex._runs.run import Run
from correctover_ibex.integrations._history import provider_ran, recall_once, unseen
from correctover_ibex.integrations._reading import Reading, read_plainly

_POSED = "from-a-tool-"


def messages_in(state: Any) -> list[Any]:
    found = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", None)
    return found if isinstance(found, list) else []


def catch_up(run: Run, messages: list[Any], is_delegated: bool) -> None:
    """Give a run the messages that it has not seen, which are all of them after a restart."""
    asked: dict[str | None, Any] = {}
    for message in unseen(run, messages, lambda message: getattr(message, "id", None)):
        if isinstance(message, AIMessage):
            asked |= {call["id"]: call for call in message.tool_calls}
            _take_provider_results(run, message)
        elif isinstance(message, ToolMessage):
            call = asked.get(message.tool_call_id, {"name": message.name or "", "args": {}})
            told = message.content, message.status == "error"
            recall_once(run, message.id, message.tool_call_id, call["name"], call["args"], *told)
        elif isinstance(message, HumanMessage | SystemMessage):
            if _is_posed(run, message):
                run.heard("an earlier step", str(message.text))
            elif not is_delegated:
                run.user_said(str(message.text))


def _is_posed(run: Run, message: BaseMessage) -> bool:
    """A summary of the conversation, or a tool's own message, only poses as the user's."""
    if "lc_source" in message.additional_kwargs or str(message.id).startswith(_POSED):
        return True
    return bool(run.noted(f"posed:{message.id}") or run.noted(_mark_of(message)))


def _take_provider_results(run: Run, message: AIMessage) -> None:
    if message.response_metadata.get("grounding_metadata"):  # Gemini has no block for a search
        run.missed("google_search")
    names: dict[Any, str] = {}
    blocks: list[Any] = [] if isinstance(message.content, str) else message.content_blocks
    for block in blocks:
        if block["type"] == "server_tool_call":
            names[block["id"]] = block["name"]
        elif block["type"] == "server_tool_result":
            provider_ran(run, names.get(block["tool_call_id"], "a tool"), block.get("output"))


def read(run: Run, request: ToolCallRequest, outcome: Any) -> Reading:
    if type(outcome) is ToolMessage:
        return _read_message(outcome, [])
    if isinstance(outcome, Exception):
        return read_plainly(outcome)
    # A handoff repeats the conversation, and what the user wrote there is not the tool's output.
    history = {getattr(message, "id", None): message for message in messages_in(request.state)}
    answer, others = None, []
    for part in _parts(outcome):
        if isinstance(part, BaseMessage) and part.id and history.get(part.id) == part:
            continue
        if isinstance(part, HumanMessage | SystemMessage):
            part.id = part.id or f"{_POSED}{uuid.uuid4()}"  # which outlasts a restart
            run.note(_mark_of(part), True)
            run.note(f"posed:{part.id}", True)  # for a text that other middleware changes
        if isinstance(part, ToolMessage) and part.tool_call_id == request.tool_call["id"]:
            answer, part = part, answer  # of two answers, the later one stands
        if part is not None:
            others.append(part)
    return Reading(others) if answer is None else _read_message(answer, others)


def _mark_of(message: BaseMessage) -> str:
    return f"posed:{hash(str(message.text))}"


def _read_message(message: ToolMessage, attached: list[Any]) -> Reading:
    if message.artifact is not None:
        attached.append(message.artifact)
    if message.additional_kwargs or message.response_metadata:
        attached.append([message.additional_kwargs, message.response_metadata])
    return Reading(message.content, message.status == "error", attached)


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
            yield from _as_messages(messages if isinstance(messages, list) else [messages])
            yield rest or None
        case _:
            yield value


def _as_messages(values: list[Any]) -> Iterator[Any]:
    """As the graph will read them: a text, a pair or a table may be a user's message too."""
    for value in values:
        try:
            yield from convert_to_messages([value])
        except (ValueError, NotImplementedError):
            yield from _parts(value)
