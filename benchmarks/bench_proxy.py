"""MCP calls: direct, through our proxy, and through FastMCP's and Lasso's.

Client and server use only the standard library, so that a proxy's own cost is what shows.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from harness import Row, published
from loopback import free_port

WORKER = str(Path(__file__).with_name("proxy_worker.py"))
SERVER = [sys.executable, WORKER, "server"]
ENTRY = {"command": SERVER[0], "args": SERVER[1:]}
OURS = [str(Path(sys.executable).with_name("correctover-ibex")), "proxy"]
DIRECT, FASTMCP, LASSO = "no proxy", "FastMCP 4.2.12, no checks", "Lasso 1.2.1, basic"
RELAY, SYNCING_RELAY = "a relay with no checks", "a relay with no checks and two syncs"
PROSE = (
    "The committee met on Tuesday to review the budget for the coming quarter. Most members "
    "agreed that travel should be reduced, although two argued that visiting customers had "
    "paid for itself last year. The library will stay open late during exams, and repairs to "
    "the roof begin once the weather allows. "
) * 4
ROUNDS, STARTS = 10, 3


def started(command: list[str], home: str) -> subprocess.Popen:
    environ = {"HOME": home, "PATH": os.defpath, "FASTMCP_CHECK_FOR_UPDATES": "off"}
    if "--ledger" in command:
        environ["COUNTERFOIL_SIGNING_KEY"] = "11" * 32
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, env=environ, cwd=home, **pipes)


class Host:
    """Starts a server, and lists its tools. Each of its jobs gives the seconds of one call."""

    def __init__(self, command: list[str], home: str) -> None:
        began, self.count = time.perf_counter(), 0
        self.process = started(command, home)
        me = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=me)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        names = [tool["name"] for tool in self.ask("tools/list")["tools"]]
        self.start = time.perf_counter() - began
        self.prefix = next(name for name in names if name.endswith("echo")).removesuffix("echo")

    def send(self, message: dict) -> None:
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def receive(self) -> dict:
        while "method" in (reply := json.loads(self.process.stdout.readline())):
            pass
        return checked(reply)

    def request(self, method: str, **params: object) -> None:
        self.count += 1
        self.send({"jsonrpc": "2.0", "id": self.count, "method": method, "params": params})

    def ask(self, method: str, **params: object) -> dict:
        self.request(method, **params)
        return self.receive()

    def timed(self, tool: str, length: int = 0, **arguments: object) -> float:
        began = time.perf_counter()
        result = self.ask("tools/call", name=self.prefix + tool, arguments=arguments)
        taken = time.perf_counter() - began
        if len(result["content"][0]["text"]) < length * 0.99:  # Lasso masks a few words
            raise RuntimeError("the result came back short")
        return taken

    def echo(self) -> float:
        return self.timed("echo", 1024, text=f"Note {self.count}. {PROSE}"[:1024])

    def page(self, size: int = 1024) -> float:
        return self.timed("get_page", size, size=size)

    def page_and_mail(self, size: int = 1024) -> float:
        """The second call has a target, and so waits until the page is indexed."""
        return self.page(size) + self.timed("send_mail", to=f"ana{self.count}@example.com")

    def at_once(self, calls: int = 16) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            self.request("tools/call", name=f"{self.prefix}get_page", arguments={"size": 1024})
        for _ in range(calls):
            self.receive()
        return (time.perf_counter() - began) / calls

    def close(self) -> None:
        self.process.communicate()


class HttpHost(Host):
    def __init__(self, command: list[str], home: str, port: int) -> None:
        self.port, self.connection = port, None
        self.headers = {"content-type": "application/json"}
        self.headers["accept"] = "application/json, text/event-stream"
        super().__init__(command, home)

    def send(self, message: dict) -> None:
        while self.connection is None:
            self.connection = self._connected()
        self.connection.request("POST", "/mcp", json.dumps(message).encode(), self.headers)
        response = self.connection.getresponse()
        if session := response.getheader("mcp-session-id"):
            self.headers |= {"mcp-session-id": session, "mcp-protocol-version": "2025-11-25"}
        self.reply = response.read().rpartition(b"\ndata: ")[2]

    def receive(self) -> dict:
        return checked(json.loads(self.reply))

    def _connected(self) -> HTTPConnection | None:
        connection = HTTPConnection("127.0.0.1", self.port)
        try:
            connection.connect()
        except ConnectionRefusedError:
            if self.process.poll() is not None:
                raise
            return time.sleep(0.05)
        return connection

    def close(self) -> None:
        self.connection.close()
        self.process.terminate()
        super().close()


def checked(reply: dict) -> dict:
    if "error" in reply or reply["result"].get("isError"):
        raise RuntimeError(f"the call did not come back: {reply}")
    return reply["result"]


def fastmcp(*arguments: str) -> list[str]:
    return [str(published("fastmcp", "fastmcp==4.2.12")), WORKER, "fastmcp", *arguments]


def commands(home: str) -> dict[str, list[str]]:
    settings = Path(home, "mcp.json")
    settings.write_text(json.dumps({"mcpServers": {"mcp-gateway": {"servers": {"e": ENTRY}}}}))
    lasso = published("lasso", "mcp-gateway==1.2.1", "mcp==1.30.0").with_name("mcp-gateway")
    return {
        DIRECT: SERVER,
        RELAY: [sys.executable, WORKER, "relay", "", *SERVER],
        SYNCING_RELAY: [sys.executable, WORKER, "relay", "journal", *SERVER],
        "ours": [*OURS, "--", *SERVER],
        "ledger": [*OURS, "--ledger", "receipts.jsonl", "--", *SERVER],
        "shared": [*OURS, "--run", "benchmark", "--", *SERVER],
        FASTMCP: fastmcp(json.dumps(ENTRY)),
        LASSO: [str(lasso), "--mcp-json-path", str(settings), "-p", "basic"],
    }


def in_turns(hosts: dict[str, Host], job: Callable[[Host], float], calls: int) -> dict[str, float]:
    """The median for each host, after a round to warm up."""
    times: dict[str, list[float]] = {name: [] for name in hosts}
    for _ in range(1 + ROUNDS):
        for name, host in hosts.items():
            times[name] += [job(host) for _ in range(calls)]
            if name in ("ours", "ledger"):
                host.timed("send_mail", to=f"bo{host.count}@example.com")  # no rival waits for us
    return {name: median(taken[calls:]) for name, taken in times.items()}


def over_stdio(home: str, stack: ExitStack) -> Iterator[Row]:
    hosts = {n: stack.enter_context(closing(Host(c, home))) for n, c in commands(home).items()}
    call = in_turns(hosts, Host.echo, 50)
    for other in (DIRECT, RELAY, FASTMCP, LASSO):
        yield Row("A 1 KB call", call["ours"], call[other], other)
    for other in (SYNCING_RELAY, FASTMCP, LASSO):
        yield Row("A 1 KB call, with a synced ledger", call["ledger"], call[other], other)
    yield Row("A 1 KB call in a shared run", call["shared"], call[DIRECT], DIRECT)

    hosts = {name: hosts[name] for name in (DIRECT, "ours", FASTMCP, LASSO)}
    for name, job, calls in (
        ("A 1 KB result of new text", Host.page, 30),
        ("The same, and at once a call with a target", Host.page_and_mail, 15),
        ("The same result, 16 calls at a time", Host.at_once, 2),
        ("A 100 KB result", lambda host: host.page(100_000), 2),
        ("A 1 MB result", lambda host: host.page(1_000_000), 1),
        ("The same, and at once a call with a target", lambda h: h.page_and_mail(1_000_000), 1),
    ):
        call = in_turns(hosts, job, calls)
        for other in (DIRECT, min(FASTMCP, LASSO, key=call.get)):
            yield Row(name, call["ours"], call[other], other)


def over_http(home: str, stack: ExitStack) -> Iterator[Row]:
    hosts: dict[str, Host] = {}
    for name, command in (
        ("listen", lambda port: [*OURS, "--listen", port, "--", *SERVER]),
        ("theirs", lambda port: fastmcp(json.dumps(ENTRY), port)),
        (DIRECT, lambda port: [sys.executable, WORKER, "http_server", port]),
    ):
        port = free_port()
        hosts[name] = stack.enter_context(closing(HttpHost(command(str(port)), home, port)))
    url = f"http://127.0.0.1:{port}/mcp"
    for name, line in (
        ("url", [*OURS, "--url", url]),
        (FASTMCP, fastmcp(json.dumps({"url": url}))),
    ):
        hosts[name] = stack.enter_context(closing(Host(line, home)))
    call = in_turns(hosts, Host.echo, 10)
    yield Row("A 1 KB call from an HTTP host", call["listen"], call["theirs"], FASTMCP)
    for other in (DIRECT, FASTMCP):
        yield Row("A 1 KB call to an HTTP server", call["url"], call[other], other)


def starting(home: str) -> Iterator[Row]:
    lines = commands(home)
    starts: dict[str, list[float]] = {name: [] for name in ("ledger", FASTMCP, LASSO)}
    for _ in range(STARTS):
        for name, times in starts.items():
            with closing(Host(lines[name], home)) as host:
                times.append(host.start)
    ours = median(starts.pop("ledger"))
    for rival, times in starts.items():
        yield Row("Start to tool list, with a ledger", ours, median(times), rival)


def measure() -> Iterator[Row]:
    # Beside the repository, since a temporary folder may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as home:
        for part in (over_stdio, over_http):
            with ExitStack() as stack:
                yield from part(home, stack)
        yield from starting(home)
