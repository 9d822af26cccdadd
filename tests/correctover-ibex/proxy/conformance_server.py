"""The tools, resources and prompts that the MCP conformance suite asks for, on the official SDK.

With a port it serves HTTP on loopback, and otherwise stdio.
"""

import base64
import sys
import warnings
from typing import Annotated

import anyio
import mcp_types as types
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.shared.exceptions import MCPError
from pydantic import Field

warnings.simplefilter("ignore")
server = MCPServer("conformance", version="1", log_level="CRITICAL")
BYTES = base64.b64encode(bytes(range(200, 240))).decode()
IMAGE = {"type": "image", "data": BYTES, "mimeType": "image/png"}


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Hi."}}


def form(**properties):
    return {"type": "object", "properties": properties}


def elicit(field, kind="string"):
    schema = form(**{field: {"type": kind}}) | {"required": [field]}
    return {"method": "elicitation/create", "params": {"message": field, "requestedSchema": schema}}


def needs(state=None, **requests):
    return types.InputRequiredResult.model_validate(
        {"inputRequests": requests, "requestState": state}
    )


def tool(function, name=None):
    server.add_tool(function, name=name, description="A fixture.", structured_output=False)


SAMPLE = {
    "method": "sampling/createMessage",
    "params": {"messages": [{"role": "user", "content": text("A capital?")}], "maxTokens": 50},
}
ROOTS = {"method": "roots/list", "params": {}}
CONTENT = {
    "test_simple_text": [text("Some plain words.")],
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "data": BYTES, "mimeType": "audio/wav"}],
    "test_embedded_resource": [embedded("test://embedded-resource")],
    "test_multiple_content_types": [text("Three kinds."), IMAGE, embedded("test://mixed")],
    "test_streaming_elicitation": [text("Nothing was asked.")],
}
ROUNDS = {
    "elicitation": (None, {"user_name": elicit("name")}),
    "sampling": (None, {"capital_question": SAMPLE}),
    "list_roots": (None, {"client_roots": ROOTS}),
    "request_state": ("one", {"confirm": elicit("ok", "boolean")}),
    "tampered_state": ("one", {"confirm": elicit("ok", "boolean")}),
    "multiple_inputs": (
        "one",
        {"user_name": elicit("name"), "greeting": SAMPLE, "client_roots": ROOTS},
    ),
}
WORDS = {"type": "string", "enum": ["a", "b"]}
TITLED = [{"const": "a", "title": "A"}, {"const": "b", "title": "B"}]
FORMS = {
    "test_elicitation_sep1034_defaults": form(
        name={"type": "string", "default": "John Doe"},
        age={"type": "integer", "default": 30},
        score={"type": "number", "default": 95.5},
        status={"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        verified={"type": "boolean", "default": True},
    ),
    "test_elicitation_sep1330_enums": form(
        untitledSingle=WORDS,
        titledSingle={"type": "string", "oneOf": TITLED},
        legacyEnum=WORDS | {"enumNames": ["A", "B"]},
        untitledMulti={"type": "array", "items": WORDS},
        titledMulti={"type": "array", "items": {"anyOf": TITLED}},
    ),
}


def returning(content):
    return lambda: types.CallToolResult.model_validate({"content": content})


def asking_first(state, requests):
    async def call(ctx: Context):
        answered = requests.keys() <= (ctx.input_responses or {}).keys()
        return "Hello, state-ok." if answered else needs(state, **requests)

    return call


def filling(schema):
    async def call(ctx: Context):
        answer = await ctx.session.elicit_form("Fill it in.", schema, ctx.request_id)
        return f"Elicitation completed: action={answer.action}"

    return call


for name, content in CONTENT.items():
    tool(returning(content), name)
for name, (state, requests) in ROUNDS.items():
    tool(asking_first(state, requests), f"test_input_required_result_{name}")
for name, schema in FORMS.items():
    tool(filling(schema), name)


@tool
async def test_input_required_result_multi_round(ctx: Context):
    if ctx.request_state == "two":
        return "Both steps are done."
    if ctx.request_state == "one":
        return needs("two", step2=elicit("color"))
    return needs("one", step1=elicit("name"))


@tool
async def test_input_required_result_capabilities(ctx: Context):
    has = ctx.client_capabilities
    offered = {"sample": (has.sampling, SAMPLE), "name": (has.elicitation, elicit("name"))}
    return needs("one", **{key: ask for key, (can, ask) in offered.items() if can is not None})


@tool
async def test_missing_capability(ctx: Context):
    if ctx.client_capabilities.sampling is None:
        raise MCPError(-32021, "It needs sampling.", {"requiredCapabilities": {"sampling": {}}})
    return "It has sampling."


@tool
async def test_error_handling():
    return types.CallToolResult.model_validate({"content": [text("It broke.")], "isError": True})


async def logs(ctx: Context):
    for step in ("started", "working", "finished"):
        await ctx.info(step)
        await anyio.sleep(0.05)
    return "Logged."


tool(logs, "test_tool_with_logging")
tool(logs, "test_logging_tool")


@tool
async def test_tool_with_progress(ctx: Context):
    for done in (0, 50, 100):
        await ctx.report_progress(done, 100)
        await anyio.sleep(0.05)
    return "Done."


@tool
async def test_sampling(prompt: str, ctx: Context):
    message = types.SamplingMessage.model_validate({"role": "user", "content": text(prompt)})
    reply = await ctx.session.create_message(
        [message], max_tokens=100, related_request_id=ctx.request_id
    )
    return f"LLM response: {reply.content.text}"


@tool
async def test_elicitation(message: str, ctx: Context):
    return await filling(form(username={"type": "string"}, email={"type": "string"}))(ctx)


@tool
async def test_reconnection(ctx: Context):
    await ctx.close_sse_stream()
    await anyio.sleep(0.2)
    return "It came on another connection."


@tool
async def test_trigger_tool_change(ctx: Context):
    await ctx.notify_tools_changed()
    return "Told."


@tool
async def test_trigger_prompt_change(ctx: Context):
    await ctx.notify_prompts_changed()
    return "Told."


@tool
async def test_custom_headers(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
):
    return f"In {region}."


tool(returning([text("Taken.")]), "json_schema_2020_12_tool")
STRING = {"type": "string"}
server._tool_manager.get_tool("json_schema_2020_12_tool").parameters = form(
    address={"$ref": "#/$defs/address"}, phone=STRING, email=STRING
) | {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "$defs": {"address": form(city=STRING) | {"$anchor": "addressDef"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}


@server.resource("test://static-text", description="Text.", mime_type="text/plain")
def static_text():
    return "Some text."


@server.resource("test://static-binary", description="Bytes.", mime_type="image/png")
def static_binary():
    return base64.b64decode(BYTES)


@server.resource("test://template/{id}/data", description="A template.")
def templated(id: str):
    return f"Data for {id}."


@server.prompt(description="Plain.")
def test_simple_prompt():
    return "Say something."


@server.prompt(description="With arguments.")
def test_prompt_with_arguments(arg1: str, arg2: str):
    return f"{arg1} and {arg2}"


@server.prompt(description="With a resource.")
def test_prompt_with_embedded_resource(resourceUri: str):
    return [{"role": "user", "content": embedded(resourceUri)}]


@server.prompt(description="With an image.")
def test_prompt_with_image():
    return [{"role": "user", "content": IMAGE}, "Describe it."]


@server.prompt(description="Asks first.")
async def test_input_required_result_prompt(ctx: Context):
    return "Go on." if ctx.input_responses else needs(user_context=elicit("context"))


@server.completion()
async def complete(ref, argument, context):
    return types.Completion(values=["paris"])


async def accept(ctx, params):
    return types.EmptyResult()


for method, params in {
    "logging/setLevel": types.SetLevelRequestParams,
    "resources/subscribe": types.SubscribeRequestParams,
    "resources/unsubscribe": types.UnsubscribeRequestParams,
}.items():
    server._lowlevel_server.add_request_handler(method, params, accept)


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        last = int(last_event_id)
        stream = self.events[last - 1][0]
        for number, (of, message) in enumerate(self.events[last:], last + 1):
            if of == stream and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return stream


if __name__ == "__main__":
    if port := sys.argv[1:]:
        options = {"event_store": Events(), "retry_interval": 100}
        server.run("streamable-http", host="127.0.0.1", port=int(port[0]), **options)
    else:
        server.run()
