"""One HTTP request of a host's, from its arrival to the end of its response."""

import queue
import threading
from hashlib import sha256
from time import monotonic
from typing import Protocol

from correctover_ibex._proxy.http.answers import (
    EVENTS,
    JSON,
    Answer,
    End,
    Endpoint,
    Event,
    Head,
    Headers,
    Own,
    message_in,
)
from correctover_ibex._proxy.http.headers import RESUME, aside_headers
from correctover_ibex._proxy.messages import (
    CANCELLED,
    SERVER_FAILED,
    Message,
    encode,
    error,
    log,
    parse,
)
from correctover_ibex._proxy.relay import TICK, Relay
from correctover_ibex._proxy.waiting import Route

_PASSED_BACK = ("mcp-", "www-authenticate", "retry-after", "allow")
_REPLAYS = 64


class Connection(Protocol):
    def begin(self, status: int, headers: Headers, body: bytes | None) -> None:
        """Without a body, a stream follows."""

    def more(self, data: bytes) -> None: ...
    def is_closed(self) -> bool: ...


class Conversation:
    """A session, or one request that has none."""

    def __init__(self, relay: Relay) -> None:
        self.relay = relay
        self.listeners: list[Answer] = []
        """The open GETs, the newest last."""
        self.replays: dict[bytes, bytes | None] = {}
        """What became of recent events that a host may ask for again; None if they passed."""


class Exchange:
    def __init__(
        self,
        endpoint: Endpoint,
        conversation: Conversation,
        connection: Connection,
        request: tuple[str, Headers, Message | None],
        timeout: float,
    ) -> None:
        self._endpoint, self._conversation, self._connection = endpoint, conversation, connection
        self._verb, self._headers, self._message = request
        self._relay, self._timeout = conversation.relay, timeout
        self._answer = Answer()
        self._route = Route(self._to_host, self._to_server, self._aside)
        self._asks = self._message is not None and self._message.is_request
        self._sent = self._streaming = self._resumable = False
        self._head = Head(0, {})

    def run(self) -> None:
        try:
            if self._message is None:
                self._conversation.listeners.append(self._answer)
                self._to_server(None)
            else:
                self._relay.from_host(self._message, self._route)
            if self._asks or self._sent:
                self._follow()
            else:
                self._connection.begin(202, {}, b"")
        finally:
            self._answer.close()
            if self._message is None:
                self._conversation.listeners.remove(self._answer)
            waiting = self._message and self._relay.awaits(self._message)
            if waiting and not self._resumable:
                self._relay.drop(waiting)

    def _to_server(self, message: Message | None) -> None:
        self._sent = True
        self._endpoint.start(self._verb, self._headers, message, self._answer)

    def _to_host(self, line: bytes) -> None:
        for answer in (self._answer, *reversed(self._conversation.listeners)):
            if not answer.closed:
                return answer.parts.put(Own(line))
        return None

    def _aside(self, message: Message) -> None:
        if message.method == CANCELLED and self._message and self._message.stateless:
            return  # Closing the response has said it.
        headers = aside_headers(self._headers, message) | {"accept": f"{JSON}, {EVENTS}"}
        headers.pop(RESUME, None)
        answer = Answer()
        self._endpoint.start("POST", headers, message, answer)
        threading.Thread(target=self._read_aside, args=(message, answer), daemon=True).start()

    def _read_aside(self, message: Message, answer: Answer) -> None:
        head = Head(0, {})
        try:
            while not isinstance(part := answer.parts.get(timeout=self._timeout), End):
                if isinstance(part, Head):
                    head = part
                elif isinstance(part, Event):
                    line = part.data if head.streams else message_in(part.data, head, message)
                    if line and (checked := self._relay.from_server(line, self._route)):
                        self._to_host(checked)
            if self._relay.awaits(message):
                failure = error(message.id, SERVER_FAILED, "The server did not answer.")
                self._relay.from_server(encode(failure), self._route)
        except queue.Empty:
            answer.close()

    def _follow(self) -> None:
        began, quiet = monotonic(), 0
        while True:
            try:
                part = self._answer.parts.get(timeout=TICK)
            except queue.Empty:
                waits = self._message is not None and self._relay.awaits(self._message)
                quiet = 0 if waits or not self._asks else quiet + 1
                if self._connection.is_closed():
                    return None
                if (
                    quiet * TICK > 2
                ):  # It is answered or cancelled, and the server has not ended it.
                    return self._end(None)
                if not (self._asks or self._streaming) and monotonic() - began > self._timeout:
                    return self._end("The server did not answer in time.")
                continue
            if isinstance(part, End):
                return self._end(part.fault)
            if isinstance(part, Head):
                self._head = part
                if part.streams:
                    self._stream()
            elif isinstance(part, Own):
                is_answer = self._asks and parse(part.line).method is None
                self._write(200, part.line, whole=is_answer)
                if is_answer:
                    return None
            elif self._head.streams:
                self._event(part)
            else:
                line = message_in(part.data, self._head, self._message)
                checked = self._relay.from_server(line, self._route) if line else None
                # A redirect would lead the host past the proxy.
                status = 502 if 300 <= self._head.status < 400 else self._head.status
                return self._write(status, checked or b"", whole=True)

    def _end(self, fault: str | None) -> None:
        waiting = self._message and self._relay.awaits(self._message)
        if waiting and self._resumable:
            return
        fault = fault or "The server ended its response without an answer."
        if waiting or not (self._streaming or self._asks):
            log(fault)
            id = self._message.id if self._message and waiting else None
            self._write(
                200 if waiting else 502, encode(error(id, SERVER_FAILED, fault)), whole=True
            )
        else:
            self._stream()

    def _event(self, event: Event) -> None:
        in_session = self._relay.session is not None
        self._resumable |= in_session and bool(event.id)
        if event.data:
            replays = self._conversation.replays
            key = sha256(event.encoded()).digest() if in_session and event.id else b""
            if RESUME in self._headers and key in replays:
                checked = replays[key]
                event.data = parse(event.data).line if checked is None else checked
            else:
                checked = self._relay.from_server(event.data, self._route) or b""
                if key:
                    replays[key] = None if checked == event.data else checked
                    for old in list(replays)[:-_REPLAYS]:
                        replays.pop(old, None)
                event.data = checked
        if event != Event():
            self._connection.more(event.encoded())

    def _passed_back(self, kind: str) -> Headers:
        kept = {k: v for k, v in self._head.headers.items() if k.startswith(_PASSED_BACK)}
        return kept | {"content-type": kind, "cache-control": "no-cache"}

    def _stream(self) -> None:
        if not self._streaming:
            self._streaming = True
            self._connection.begin(200, self._passed_back(EVENTS), None)

    def _write(self, status: int, line: bytes, *, whole: bool) -> None:
        if whole and not self._streaming:
            return self._connection.begin(status, self._passed_back(JSON), line)
        self._stream()
        return self._connection.more(Event(line).encoded()) if line else None
