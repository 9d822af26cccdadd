"""A 1 KB call over stdio: direct, through our proxy, and through FastMCP's and Lasso's.

Client and server use only the standard library, so that a proxy's own cost is what shows.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from harness import Row, published

ECHO = """
import json, sys
TOOL = {"name": "echo", "description": "Returns its text.", "inputSchema":
        {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}}
FIXED = {"ping": {}, "tools/list": {"tools": [TOOL]}, "initialize": {"protocolVersion":
         "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "e", "version": "1"}}}
for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    if request["method"] == "tools/call":
        text = request["params"]["arguments"]["text"]
        text = text[7:] + text[:7] if text.startswith("Turn") else text
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    elif request["method"] in FIXED:
        reply = {"result": FIXED[request["method"]]}
    else:
        reply = {"error": {"code": -32601, "message": "Unknown method"}}
    reply |= {"jsonrpc": "2.0", "id": request["id"]}
    sys.stdout.buffer.write(json.dumps(reply).encode() + b"\\n")
    sys.stdout.buffer.flush()
"""
FASTMCP = """
import json, sys
from fastmcp.server import create_proxy
create_proxy({"mcpServers": {"echo": json.loads(sys.argv[1])}}).run(show_banner=False)
"""
PROSE = (
    "The committee met on Tuesday to review the budget for the coming quarter. Most members "
    "agreed that travel should be reduced, although two argued that visiting customers had "
    "paid for itself last year. The library will stay open late during exams, and repairs to "
    "the roof begin once the weather allows. "
) * 4
ROUNDS, CALLS, STARTS = 10, 50, 3


class Host:
    """Starts a server, lists its tools, and calls the first."""

    def __init__(self, command: list[str], home: str) -> None:
        environ = {"HOME": home, "PATH": os.defpath, "FASTMCP_CHECK_FOR_UPDATES": "off"}
        if "--ledger" in command:
            environ["COUNTERFOIL_SIGNING_KEY"] = "11" * 32
        began, self.count = time.perf_counter(), 0
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=environ, cwd=home, **pipes)
        me = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=me)
        self.process.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        names = [tool["name"] for tool in self.ask("tools/list")["tools"]]
        self.start = time.perf_counter() - began
        self.tool = next(name for name in names if name.endswith("echo"))

    def ask(self, method: str, **params: object) -> dict:
        self.count += 1
        request = {"jsonrpc": "2.0", "id": self.count, "method": method, "params": params}
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self.count:
            pass
        return reply["result"]

    def call(self, word: str = "Note") -> float:
        """The server repeats a text, unless it starts with `Turn`: then its answer is new text."""
        text = f"{word} {self.count}. {PROSE}"[:1024]
        began = time.perf_counter()
        result = self.ask("tools/call", name=self.tool, arguments={"text": text})
        taken = time.perf_counter() - began
        if result.get("isError") or len(result["content"][0]["text"]) != len(text):
            raise RuntimeError(f"the call did not come back: {result}")
        return taken

    def close(self) -> None:
        self.process.communicate()


def commands(home: str) -> dict[str, list[str]]:
    echo = [sys.executable, "-c", ECHO]
    entry = {"command": echo[0], "args": echo[1:]}
    settings = Path(home, "mcp.json")
    settings.write_text(json.dumps({"mcpServers": {"mcp-gateway": {"servers": {"e": entry}}}}))
    ours = [str(Path(sys.executable).with_name("correctover-ibex")), "proxy"]
    fastmcp = published("fastmcp", "fastmcp==4.2.12")
    lasso = published("lasso", "mcp-gateway==1.2.1", "mcp==1.30.0").with_name("mcp-gateway")
    return {
        "direct": echo,
        "ours": [*ours, "--", *echo],
        "ledger": [*ours, "--ledger", "receipts.jsonl", "--", *echo],
        "shared": [*ours, "--run", "benchmark", "--", *echo],
        "FastMCP 4.2.12, no checks": [str(fastmcp), "-c", FASTMCP, json.dumps(entry)],
        "Lasso 1.2.1, basic": [str(lasso), "--mcp-json-path", str(settings), "-p", "basic"],
    }


def measure() -> Iterator[Row]:
    # Beside the repository, since a temporary folder may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as home, ExitStack() as stack:
        lines = commands(home)
        hosts = {name: Host(line, home) for name, line in lines.items()}
        calls: dict[str, list[float]] = {name: [] for name in lines}
        starts: dict[str, list[float]] = {name: [] for name in lines}
        turned: dict[str, list[float]] = {"direct": [], "ours": []}
        for host in hosts.values():
            stack.callback(host.close)
        for _ in range(1 + ROUNDS):
            for name, host in hosts.items():
                calls[name] += [host.call() for _ in range(CALLS)]
            for name, times in turned.items():
                times += [hosts[name].call("Turn") for _ in range(CALLS)]
        stack.close()
        for _ in range(STARTS):
            for name, line in lines.items():
                starts[name].append((host := Host(line, home)).start)
                host.close()
    call = {name: statistics.median(times[CALLS:]) for name, times in calls.items()}
    start = {name: statistics.median(times) for name, times in starts.items()}
    yield Row("A 1 KB call", call["ours"], call["direct"], "no proxy")
    direct, ours = map(statistics.median, turned.values())
    yield Row("A 1 KB call whose result is new text", ours, direct, "no proxy")
    yield Row("A 1 KB call in a shared run", call["shared"], call["direct"], "no proxy")
    for rival in list(lines)[-2:]:
        yield Row("A 1 KB call", call["ours"], call[rival], rival)
        yield Row("A 1 KB call, with a synced ledger", call["ledger"], call[rival], rival)
        yield Row("Start to tool list, with a ledger", start["ledger"], start[rival], rival)
