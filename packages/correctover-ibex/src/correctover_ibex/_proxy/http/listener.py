"""Serving hosts over Streamable HTTP."""

import selectors
import socket
import socketserver
import threading
from collections.abc import Collection
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any

from correctover_ibex._proxy.guard import Guard
from correctover_ibex._proxy.http.answers import JSON, Endpoint, Headers
from correctover_ibex._proxy.http.exchange import Conversation, Exchange
from correctover_ibex._proxy.http.headers import HEADER_MISMATCH, SESSION, disagreement
from correctover_ibex._proxy.messages import (
    INVALID_REQUEST,
    MAX_BYTES,
    TOO_LARGE,
    Malformed,
    Message,
    encode,
    error,
    log,
    parse,
)
from correctover_ibex._proxy.relay import TICK, Relay
from counterfoil_core import InputError
from counterfoil_core.network import is_local, is_loopback

PATH = "/mcp"
MAX_SESSIONS = 10_000
_PASSED_ON = ("mcp-", "accept", "authorization", "last-event-id", "trace", "baggage", "x-")
_IDLE_SECONDS = 60


class Listener(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, address: str, origins: Collection[str], guard: Guard) -> None:
        host, _, port = address.rpartition(":")
        host = host or "127.0.0.1"
        if not (port.isascii() and port.isdigit() and int(port) < 1 << 16):
            raise InputError("--listen takes a port or HOST:PORT, such as 127.0.0.1:8000")
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host.strip("[]"), int(port)), _Handler)
        except OSError as fault:
            raise InputError(f"cannot listen on {address}: {fault.strerror}") from None
        self.url = f"http://{host}:{self.server_address[1]}{PATH}"
        self.is_local = is_loopback(str(self.server_address[0]))
        self.origins, self.guard = origins, guard
        self.sessions: dict[str, Conversation] = {}
        self.passing: set[Conversation] = set()
        self._lock = threading.Lock()

    def serve(self, endpoint: Endpoint) -> None:
        """Until the process is told to stop. The caller then stops the endpoint."""
        self.endpoint = endpoint
        log(f"Listening on {self.url}")
        if not self.is_local:
            log("Other machines can reach this address, and the proxy authenticates nobody.")
        try:
            self.serve_forever(TICK)
        finally:
            self.server_close()
            for relay in self._relays():
                relay.close("The proxy was stopped.")

    def service_actions(self) -> None:
        for relay in self._relays():
            if relay.busy:
                relay.expire()
        self.guard.catch_up()

    def _relays(self) -> list[Relay]:
        return [each.relay for each in [*self.sessions.copy().values(), *self.passing.copy()]]

    def keep(self, session: str, conversation: Conversation) -> Conversation:
        """The session's conversation, which is this one unless it has one."""
        with self._lock:
            conversation = self.sessions[session] = self.sessions.pop(session, conversation)
            conversation.relay.session = session
            oldest = next(iter(self.sessions)) if len(self.sessions) > MAX_SESSIONS else None
        if oldest is not None:
            self.forget(oldest)
        return conversation

    def forget(self, session: str) -> None:
        with self._lock:
            conversation = self.sessions.pop(session, None)
        if conversation:
            conversation.relay.close("The session has ended.")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = _IDLE_SECONDS
    server: Listener

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """What matters is logged where it happens."""

    def do_POST(self) -> None:
        self._conversation: Conversation | None = None
        self._is_stream = False
        headers = {name.lower(): ", ".join(self.headers.get_all(name, ())) for name in self.headers}
        headers = {name: value.strip() for name, value in headers.items()}
        if refusal := self._refusal(headers):
            return self._refuse(refusal[0], encode(error(None, INVALID_REQUEST, refusal[1])))
        try:
            body = self._body(headers)
            message = parse(body) if self.command == "POST" else None
            tools = self.server.guard.tools
            if message and (name := disagreement(headers, message, tools.definition_for(message))):
                text = f"The header {name} does not agree with the message."
                return self._refuse(400, encode(error(message.id, HEADER_MISMATCH, text)))
            return self._exchange(headers, message)
        except Malformed as fault:
            return self._refuse(413 if str(fault) == TOO_LARGE else 400, fault.refusal())

    do_GET = do_DELETE = do_POST

    def _refusal(self, headers: Headers) -> tuple[int, str] | None:
        origin = headers.get("origin")
        if not (origin is None or origin in self.server.origins or is_local(origin)):
            return 403, "This origin is not allowed. See --allow-origin."
        if self.server.is_local and not is_local(f"//{headers.get('host', '')}"):
            return 403, "The proxy answers only to a loopback name."
        if self.path.partition("?")[0].rstrip("/") != PATH:
            return 404, f"MCP is served at {PATH}."
        if self.command == "POST" and not headers.get("content-type", "").lower().startswith(JSON):
            return 415, f"A message must be sent as {JSON}."
        return None

    def _body(self, headers: Headers) -> bytes:
        chunked, body = headers.get("transfer-encoding", "").lower() == "chunked", bytearray()
        while True:
            length = self.rfile.readline(64) if chunked else headers.get("content-length", "0")
            try:
                size = int(length, 16 if chunked else 10)
            except ValueError:
                size = -1
            if size < 0 or len(body) + size > MAX_BYTES:
                raise Malformed("a body of unknown length" if size < 0 else TOO_LARGE)
            body += self.rfile.read(size)
            if not (chunked and self.rfile.readline(64) and size):
                return bytes(body)

    def _refuse(self, status: int, body: bytes) -> None:
        self.begin(status, {"content-type": JSON, "connection": "close"}, body)

    def _exchange(self, headers: Headers, message: Message | None) -> None:
        server = self.server
        self._session = None if message and message.stateless else headers.get(SESSION)
        conversation = Conversation(Relay(server.guard))
        if self._session:
            conversation = server.keep(self._session, conversation)
        else:
            server.passing.add(conversation)
        self._conversation = conversation
        passed = {name: value for name, value in headers.items() if name.startswith(_PASSED_ON)}
        request = (self.command, passed, message)
        try:
            Exchange(server.endpoint, conversation, self, request, server.guard.timeout).run()
        finally:
            server.passing.discard(conversation)
        if self._is_stream:
            self.wfile.write(b"0\r\n\r\n")

    def begin(self, status: int, headers: Headers, body: bytes | None) -> None:
        if self._conversation and not self._session and SESSION in headers:
            self.server.keep(headers[SESSION], self._conversation)
        elif self._conversation and self._session:
            ended = status == 404 or (self.command == "DELETE" and status < 300)
            if ended:
                self.server.forget(self._session)
        self._is_stream = body is None
        self.send_response_only(status)
        size = {"transfer-encoding": "chunked"} if body is None else {"content-length": len(body)}
        for name, value in (headers | size).items():
            self.send_header(name, str(value).encode("ascii", "replace").decode())
        self.end_headers()
        self.wfile.write(body or b"")

    def more(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def is_closed(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self.connection, selectors.EVENT_READ)
            closed = bool(selector.select(0)) and not self.connection.recv(1, socket.MSG_PEEK)
        self.close_connection |= closed
        return closed
