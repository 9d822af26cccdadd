"""One message of OpenAI, Anthropic, Gemini, Bedrock, LangChain, Inspect or OpenTelemetry."""

import re
from collections.abc import Iterator
from typing import Any

from correctover_ibex._transcripts.events import NotUnderstood, Reply, Step, Use
from correctover_ibex._transcripts.items import is_item, steps_in_item
from correctover_ibex._transcripts.provider_tools import read_unseen

_UNKNOWN = "not a message in a known format, so it is not checked"
_TRUSTED = ("user", "human", "system", "developer")
_SPEAKERS = (*_TRUSTED, "assistant", "ai", "model", "tool", "function", "AIMessageChunk")
_TEXTS = ("text", "input_text", "output_text")
# Items and blocks that are known to hold no call and no result.
_INERT = re.compile(
    r"(?:input_|output_)?(?:image|audio|video|file|document)(?:_url)?|(?:redacted_)?thinking"
    r"|reasoning(?:_deadline|Content|_content)?|refusal|compaction(?:_trigger)?|container_upload"
    r"|mcp_approval_re(?:quest|sponse)|additional_tools|configuration_update|ghost_snapshot"
    r"|current_time_reminder|search_?[rR]esult|text-plain|data|blob|uri|cachePoint|guardContent"
    r"|citationsContent|(?:inline|file)(?:Data|_data)|thought(?:Signature|_signature)?"
)


def is_message(value: Any) -> bool:
    if not isinstance(value, dict) or "tool_name" in value or "messages" in value:
        return False
    kind = str(value.get("type"))
    is_typed = kind in _SPEAKERS and ("content" in value or "data" in value)
    is_marked = "role" in value or "parts" in value or "lc" in value
    return is_marked or is_typed or is_item(kind) or bool(_INERT.fullmatch(kind))


def steps_in(message: dict[str, Any]) -> Iterator[Step]:
    """Raises NotUnderstood, or LookupError or TypeError for a message that lacks a part."""
    if "lc" in message:  # LangChain's `dumpd`
        message = message["kwargs"]
    elif message.get("type") in _SPEAKERS and isinstance(message.get("data"), dict):
        message = message["data"] | {"type": message["type"]}  # its `messages_to_dict`
    role = message.get("role") or message.get("type") or ("user" if "parts" in message else None)
    if role not in _SPEAKERS or "tool_output" in message:
        yield from _steps_in_block(message, False)
    elif role in ("tool", "function") and "parts" not in message:
        yield _tool_message(message)
    else:
        content = message.get("parts", message.get("content"))
        for block in content if isinstance(content, list) else [content or ""]:
            try:
                yield from _steps_in_block(block, role in _TRUSTED)
            except NotUnderstood as error:
                yield error
        yield from map(_use, _listed_calls(message))


def _tool_message(message: dict[str, Any]) -> Reply:
    name = message.get("name") or message.get("function") or message.get("tool_name")
    output, error = message.get("content"), message.get("error")
    if isinstance(error, dict):  # Inspect shows the model this in place of the content
        output = "\n".join(filter(None, [error.get("message"), output and str(output)]))
    failed = bool(error or message.get("is_error")) or message.get("status") == "error"
    return Reply(message.get("tool_call_id") or name, output, failed, name)


def _listed_calls(message: dict[str, Any]) -> list[dict[str, Any]]:
    calls = [*(message.get("tool_calls") or ()), *(message.get("invalid_tool_calls") or ())]
    if legacy := message.get("function_call"):
        calls.append({"id": legacy["name"], "function": legacy})
    return calls


def _use(call: dict[str, Any]) -> Use:
    tool = call.get("function") or call.get("custom") or call
    if isinstance(tool, str):  # Inspect
        return Use(call["id"], tool, call.get("arguments"))
    given = next((tool[key] for key in ("arguments", "input", "args") if key in tool), None)
    return Use(call.get("id") or call.get("toolUseId") or tool["name"], tool["name"], given)


def _steps_in_block(block: Any, trusted: bool) -> Iterator[Step]:
    if isinstance(block, str):
        block = {"text": block}
    if not isinstance(block, dict):
        raise NotUnderstood(_UNKNOWN)
    kind = block.get("type")
    if kind is None:
        yield from _steps_in_untyped(block, trusted)
    elif kind in _TEXTS:
        yield from [block.get("text") or block.get("content") or ""] if trusted else ()
    elif kind == "tool_use" and "result" in block:  # Inspect, for a tool that the provider ran
        yield _use(block)
        output, failed = block.get("error") or block["result"], bool(block.get("error"))
        yield Reply(block["id"], output, failed, is_partial=read_unseen(block["name"], output))
    elif kind.endswith(("tool_use", "tool_call")) and kind != "custom_tool_call":
        yield _use(block)
    elif kind.endswith(("tool_result", "tool_call_response")):
        key = block.get("tool_use_id") or block.get("tool_call_id") or block["id"]
        members = ("content", "output", "response", "result")
        output = next((block[member] for member in members if member in block), None)
        failed = bool(block.get("is_error")) or block.get("status") == "error"
        is_partial = kind.endswith("_tool_result") and read_unseen(kind, output)
        yield Reply(key, output, failed, is_partial=is_partial)
    elif is_item(kind):
        yield from steps_in_item(kind, block)
    elif not _INERT.fullmatch(kind):
        raise NotUnderstood(f"an item of the unknown type {kind[:60]!r} is not checked")


def _steps_in_untyped(block: dict[str, Any], trusted: bool) -> Iterator[Step]:
    """Gemini and Bedrock say what a block is by the name of its member."""
    for name, value in block.items():
        match name if value is not None else None:
            case "text":
                yield from [value] if trusted else ()
            case "toolUse" | "functionCall" | "function_call":
                yield _use(value)
            case "toolResult":
                yield Reply(value["toolUseId"], value)
            case "functionResponse" | "function_response":
                tool, output = value["name"], value.get("response")
                output = [output, *value["parts"]] if value.get("parts") else output
                yield Reply(value.get("id") or tool, output, name=tool)
            case "executableCode" | "executable_code":
                yield Use("code_execution", "code_execution", value)
            case "codeExecutionResult" | "code_execution_result":
                failed = value.get("outcome") != "OUTCOME_OK"
                yield Reply("code_execution", value.get("output"), failed)
            case str() if not _INERT.fullmatch(name):
                raise NotUnderstood(_UNKNOWN)
