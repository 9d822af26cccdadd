"""The tool calls in a conversation: OpenAI Chat Completions and Responses, Anthropic Messages."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import jiter

from correctover_ibex._model.request import VerificationRequest
from counterfoil_core import InputError

_LISTS = ("messages", "input", "output", "items")
_TEXT_BLOCKS = ("text", "input_text", "output_text")
# Tools that the provider runs, whose result is inside the call or is not kept.
_HOSTED = ("web_search_call", "file_search_call", "image_generation_call", "code_interpreter_call")
_UNREADABLE = "not a message of OpenAI's or Anthropic's, or its tool call lacks an ID or a name"


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "tool_name" in value or "messages" in value:
        return False
    kind = str(value.get("type"))
    return "role" in value or kind == "reasoning" or kind.endswith(("_call", "_call_output"))


def messages_in(value: Any) -> list[Any] | None:
    """The messages of a conversation, or None if the value is something else."""
    if isinstance(value, list):
        return value if any(map(is_message, value)) else None
    if not isinstance(value, dict) or "tool_name" in value:
        return None
    lists = [value[key] for key in _LISTS if isinstance(value.get(key), list)]
    return [item for items in lists for item in items] if lists and not is_message(value) else None


def _arguments(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return jiter.from_json(value.encode("utf-8", "backslashreplace") or b"{}")
    except ValueError:
        return value


def _content(value: Any) -> Any:
    """Text blocks as one text. Other content stays as it is, so that all of it is scanned."""
    if isinstance(value, list) and all(
        isinstance(block, dict)
        and block.get("type") in _TEXT_BLOCKS
        and isinstance(block.get("text"), str)
        for block in value
    ):
        return "\n".join(block["text"] for block in value)
    return "" if value is None else value


def _is_foreign(message: dict[str, Any]) -> bool:
    """No message, or one of Gemini's or Bedrock's: a result in it would be passed over unseen."""
    content = message.get("content")
    blocks = content if isinstance(content, list) else ()
    return (
        not ("role" in message or "type" in message)
        or "parts" in message
        or "tool_output" in message
        or any(isinstance(block, dict) and "toolResult" in block for block in blocks)
    )


def _parts(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A message's calls and results, each in the form that Anthropic gives them."""
    kind, role = str(message.get("type")), message.get("role")
    if _is_foreign(message):
        raise KeyError("role")
    if role in ("tool", "function") or kind == "tool":
        key = message.get("tool_call_id") or message.get("name")
        yield message | {"type": "tool_result", "tool_use_id": key}
    elif kind == "mcp_call":
        failure = message.get("error")
        yield message | {"type": "tool_use", "input": _arguments(message.get("arguments"))}
        result = {
            "type": "tool_result",
            "tool_use_id": message.get("id"),
            "is_error": bool(failure),
        }
        yield result | {"content": failure or message.get("output")}
    elif kind.endswith("_call") and kind not in _HOSTED:
        given = message.get("arguments", message.get("input", message.get("action")))
        name = message.get("name", kind.removesuffix("_call"))
        yield {
            "type": "tool_use",
            "id": message["call_id"],
            "name": name,
            "input": _arguments(given),
        }
    elif kind.endswith("_call_output"):
        key = message.get("call_id") or message["id"]
        result = {"type": "tool_result", "tool_use_id": key, "content": message.get("output")}
        yield result | {"is_error": message.get("status") in ("failed", "incomplete")}
    else:
        if isinstance(message.get("content"), list):
            yield from (block for block in message["content"] if isinstance(block, dict))
        calls = list(message.get("tool_calls") or ())
        if legacy := message.get("function_call"):
            calls.append({"id": legacy["name"], "function": legacy})
        for call in calls:
            tool = call.get("function") or call["custom"]
            given = _arguments(tool.get("arguments", tool.get("input")))
            yield {"type": "tool_use", "id": call["id"], "name": tool["name"], "input": given}


def calls_in(messages: list[Any]) -> list[tuple[int, VerificationRequest | InputError]]:
    """Each call with its result, by the number of its message. IDs pair them, in order."""
    found: list[tuple[int, VerificationRequest | InputError]] = []
    waiting: defaultdict[Any, deque[VerificationRequest]] = defaultdict(deque)
    asked_in: dict[Any, int] = {}
    for number, message in enumerate(messages, 1):
        try:
            for part in _parts(message):
                kind = str(part.get("type"))
                if kind.endswith("tool_use"):
                    call = VerificationRequest(
                        part["name"], part.get("input"), "", tool_call_id=part["id"], answered=False
                    )
                    if asked_in.setdefault(part["id"], number) != number:
                        waiting[part["id"]].clear()  # some servers number calls anew each turn
                        asked_in[part["id"]] = number
                    waiting[part["id"]].append(call)
                    found.append((number, call))
                elif kind.endswith("tool_result"):
                    if calls := waiting[part["tool_use_id"]]:
                        call = calls.popleft()
                    else:  # the conversation was trimmed; its result still reached the model
                        call = VerificationRequest(
                            "unknown", None, "", tool_call_id=part["tool_use_id"]
                        )
                        found.append((number, call))
                    call.tool_output, call.answered = _content(part.get("content")), True
                    call.is_error = bool(part.get("is_error")) or part.get("status") == "error"
        except (KeyError, TypeError, AttributeError):
            found.append((number, InputError(_UNREADABLE)))
    return found
