"""The processes that the proxy's benchmark starts: `proxy_worker.py ROLE [ARGUMENT...]`."""

import json
import os
import subprocess
import sys
import threading
from functools import cache

TEXT = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
SIZE = {"type": "object", "properties": {"size": {"type": "integer"}}, "required": ["size"]}
MAIL = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
TOOLS = [
    {"name": "echo", "description": "Returns its text.", "inputSchema": TEXT},
    {"name": "get_page", "description": "Returns the next page.", "inputSchema": SIZE},
    {"name": "send_mail", "description": "Sends a greeting.", "inputSchema": MAIL},
]
ME = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "e", "version": "1"}}
FIXED = {
    "ping": {},
    "tools/list": {"tools": TOOLS},
    "initialize": ME | {"capabilities": {"tools": {}}},
}


@cache
def book():
    """Python's language reference, as many times over as the longest page needs."""
    from pydoc_data.topics import topics

    return "\n".join(dict.fromkeys(topics.values())) * 5


def answer(request):
    if request["method"] == "tools/call":
        arguments = request["params"]["arguments"]
        text = arguments.get("text") or f"Greeting {request['id']} is on its way."
        if size := arguments.get("size"):
            start = hash(request["id"]) * 7919 % (len(book()) // 5)
            text = book()[start : start + size]
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    elif request["method"] in FIXED:
        reply = {"result": FIXED[request["method"]]}
    else:
        reply = {"error": {"code": -32601, "message": "Unknown method"}}
    return json.dumps(reply | {"jsonrpc": "2.0", "id": request["id"]}).encode()


def server():
    for line in sys.stdin.buffer:
        if "id" in (request := json.loads(line)):
            sys.stdout.buffer.write(answer(request) + b"\n")
            sys.stdout.buffer.flush()


def http_server(port):
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize, disable_nagle_algorithm = "HTTP/1.1", -1, True

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            body = answer(request) if "id" in request else b""
            self.send_response_only(200 if body else 202)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.send_error(405)

    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


def relay(journal, *command):
    """The least that a proxy does: it parses each line, and syncs it to a `journal` if named."""
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    file = journal and os.open(journal, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def pump(source, sink):
        for line in source:
            json.loads(line)
            if file:
                os.write(file, line)
                os.fsync(file)
            sink.write(line)
            sink.flush()
        sink.close()

    threading.Thread(target=pump, args=(child.stdout, sys.stdout.buffer)).start()
    pump(sys.stdin.buffer, child.stdin)


def fastmcp(entry, port=None):
    from fastmcp.server import create_proxy

    over_http = {"transport": "http", "host": "127.0.0.1", "port": int(port)} if port else {}
    create_proxy({"mcpServers": {"e": json.loads(entry)}}).run(show_banner=False, **over_http)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
