"""An MCP server whose every answer to a call holds its argument."""

import json
import sys

TOOLS = ("works", "fails", "refuses")


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        tool = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"result": {"tools": [{"name": name, **tool} for name in TOOLS]}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "No such method"}}
    text = f"{params['name']}: {sys.argv[1]}"
    if params["name"] == "refuses":
        return {"error": {"code": params.get("code", -32000), "message": text}}
    content = [{"type": "text", "text": text}]
    return {"result": {"content": content, "isError": params["name"] == "fails"}}


for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        body = answer(message["method"], message.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}), flush=True)
