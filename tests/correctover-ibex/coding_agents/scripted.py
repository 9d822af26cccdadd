"""A model on loopback that makes the calls it was given, in each vendor's streaming protocol."""

import json

from loopback import HttpServer, QuietHandler


def anthropic(number, call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "model": "scripted", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(number, call):
    if not call:
        text = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "content": text}
    elif isinstance(call[1], str):
        item = {"type": "custom_tool_call", "name": call[0], "input": call[1]}
    else:
        item = {"type": "function_call", "name": call[0], "arguments": json.dumps(call[1])}
    if call:
        namespace, _, item["name"] = call[0].rpartition(".")
        item |= {"call_id": f"call_{number}"} | ({"namespace": namespace} if namespace else {})
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google(number, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


PROTOCOLS = {"/v1/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class ScriptedModel(HttpServer):
    """Answers each request that offers tools with the next of `calls`, and then with text.

    A call is a tool's name and arguments, or a function from the request to those.
    """

    def __init__(self):
        super().__init__(Handler)
        self.calls = []
        self.requests = []

    @property
    def heard(self):
        """All that the agent has sent to the model."""
        return json.dumps(self.requests)


class Handler(QuietHandler):
    def do_POST(self):
        request = json.loads(self.read_body())
        model, path = self.server, self.path.partition("?")[0]
        model.requests.append(request)
        protocol = next((p for end, p in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            return self.send_error(404)
        call = model.calls.pop(0) if model.calls and request.get("tools") else None
        if callable(call):
            call = call(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(len(model.requests), call):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None
