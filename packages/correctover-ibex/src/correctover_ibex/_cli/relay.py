"""`correctover-ibex relay -- COMMAND`, which `setup codex` puts in front of each MCP server.

Codex shows the model the text of a call that failed, and does not show it to a hook. So the relay
turns each failure into a result that says so. It judges nothing: the hook does that.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

import orjson

from correctover_ibex._hooks.hosts import RELAYED_FAILURE

# The host acts on these, for instance by asking the user to log in.
_CODES_OF_THE_PROTOCOL = range(-32099, -32019)


def main(arguments: list[str]) -> int:
    if arguments[:1] != ["--"] or not arguments[1:]:
        print("usage: correctover-ibex relay -- COMMAND...", file=sys.stderr)
        return 2
    try:
        server = subprocess.Popen(arguments[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        print(f"error: cannot start {arguments[1]}: {error.strerror}", file=sys.stderr)
        return 2
    assert server.stdin and server.stdout
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda number, _: server.send_signal(number))
    calls: set[str] = set()
    threading.Thread(target=_pass_requests, args=(server.stdin, calls), daemon=True).start()
    with suppress(BrokenPipeError):
        for line in server.stdout:
            # What cannot be read here might be a failure that the host can read.
            if message := _message_in(line):
                if "method" not in message and str(message.get("id")) in calls:
                    line = _as_result(message) or line
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
    server.stdout.close()
    os._exit(server.wait())  # a plain exit would trip over the thread that is reading


def _pass_requests(to_server: IO[bytes], calls: set[str]) -> None:
    with suppress(BrokenPipeError), to_server:
        for line in sys.stdin.buffer:
            if (message := _message_in(line)).get("method") == "tools/call":
                calls.add(str(message.get("id")))
            to_server.write(line)
            to_server.flush()


def _message_in(line: bytes) -> dict[str, Any]:
    try:
        message = orjson.loads(line.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


def _as_result(answer: dict[str, Any]) -> bytes | None:
    """The line that takes the place of a call's answer, if the call failed."""
    body: dict[str, Any]
    match answer:
        case {"error": {"code": code} as error} if code in _CODES_OF_THE_PROTOCOL:
            body = {"error": error | {"message": RELAYED_FAILURE}}
        case {"error": error} if error is not None:
            body = _result([error])
        case {"result": {"isError": True} as result}:
            content, data = result.get("content"), result.get("structuredContent")
            body = _result([data] if data else [], content if isinstance(content, list) else [])
        case _:
            return None
    return orjson.dumps({"jsonrpc": "2.0", "id": answer["id"], **body}) + b"\n"


def _result(data: list[Any], content: list[Any] | None = None) -> dict[str, Any]:
    texts = [RELAYED_FAILURE, *(orjson.dumps(value).decode() for value in data)]
    parts = [{"type": "text", "text": text} for text in texts]
    return {"result": {"resultType": "complete", "content": parts + (content or [])}}
