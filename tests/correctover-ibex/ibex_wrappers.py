"""Every supported wrapper, as a function of the text that it holds. Most use the real SDK."""

import base64
import json

from agents import ToolOutputText
from langchain_core.messages import ToolMessage
from langchain_core.messages.content import create_text_block
from mcp import types
from pydantic_ai import ToolReturn

PICTURE = {"type": "image", "data": "iVBORw0KGgo" + "A" * 900, "mimeType": "image/png"}
LINK = {"type": "resource_link", "uri": "file:///srv/a.csv", "name": "a.csv"}


def block(text, **members):
    return {"type": "text", "text": text, **members}


def result(text, **members):
    return {"content": [block(text)], **members}


def blocks_of(*texts, **members):
    return {"content": [*map(block, texts)], **members}


def sdk_result(text, **members):
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], **members)


def b64(text):
    return base64.b64encode(text.encode()).decode()


def embedded(text):
    resource = types.TextResourceContents(uri="log://1", text=text)
    return types.CallToolResult(
        content=[types.EmbeddedResource(type="resource", resource=resource)]
    )


WRAPPERS = {
    "2024-11-05": result,
    "2025-06-18": lambda t: result(t, isError=False, structuredContent={"result": t}),
    "2026-07-28": lambda t: result(t, isError=False, resultType="complete", _meta={"a/b": 1}),
    "unknown members": lambda t: {"content": [block(t, id="b1", hue=3)], "id": 5, "later": [1]},
    "unknown block": lambda t: {"content": [{"type": "hologram", "rays": 3}, block(t)]},
    "SDK object": sdk_result,
    "SDK dump": lambda t: sdk_result(t).model_dump(),
    "SDK JSON": lambda t: sdk_result(t).model_dump_json(by_alias=True),
    "SDK blocks": lambda t: sdk_result(t).content,
    "printed": lambda t: repr(result(t, isError=False)),
    "embedded resource": embedded,
    "blob": lambda t: {"contents": [{"uri": "a://b", "mimeType": "text/plain", "blob": b64(t)}]},
    "printed SDK object": lambda t: str(sdk_result(t)),
    "content and artifact": lambda t: ([block(t)], {"rows": 3}),
    "Bedrock blocks": lambda t: [{"text": t}],
    "resource": lambda t: {"contents": [{"uri": "a://b", "text": t}], "ttlMs": 5},
    "prompt": lambda t: {"messages": [{"role": "user", "content": block(t)}]},
    "JSON-RPC": lambda t: {"jsonrpc": "2.0", "id": 1, "result": result(t)},
    "batch": lambda t: [{"jsonrpc": "2.0", "id": 1, "result": result(t)}],
    "task": lambda t: {"taskId": "t1", "status": "completed", "result": result(t)},
    "twice": lambda t: result(json.dumps(result(t))),
    "LangChain blocks": lambda t: [create_text_block(t)],
    "LangChain message": lambda t: ToolMessage(t, tool_call_id="c1"),
    "LangChain artifact": lambda t: ToolMessage(
        [create_text_block(t)], tool_call_id="c1", artifact={"structured_content": {"result": t}}
    ),
    "Agents SDK": lambda t: ToolOutputText(text=t),
    "Responses": lambda t: [{"type": "input_text", "text": t}],
    "Anthropic": lambda t: {"type": "tool_result", "tool_use_id": "c1", "content": [block(t)]},
    "Bedrock": lambda t: {"toolUseId": "c1", "status": "success", "content": [{"text": t}]},
    "Pydantic AI": lambda t: ToolReturn(t),
}
WITH_MEDIA = {"picture": lambda t: {"content": [LINK, PICTURE, block(t)]}}
