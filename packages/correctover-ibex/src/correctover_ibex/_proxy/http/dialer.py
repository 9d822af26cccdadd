"""Speaks HTTP to a server on behalf of a host that speaks stdio."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from correctover_ibex._proxy.http.answers import (
    EVENTS,
    JSON,
    Answer,
    End,
    Endpoint,
    Event,
    Head,
    Headers,
    message_in,
)
from correctover_ibex._proxy.http.headers import PROTOCOL, RESUME, SESSION, headers_for
from correctover_ibex._proxy.messages import (
    CANCELLED,
    SERVER_FAILED,
    Id,
    Malformed,
    Message,
    Object,
    encode,
    error,
    is_id,
    member,
    parse,
)

_IN_ORDER = 10.0
"""Seconds for which later messages wait for the handshake or a notification to be taken."""
_FRUITLESS_TRIES = 3


class _Stream:
    """One request's response, through however many connections it takes."""

    def __init__(self, message: Message | None) -> None:
        self.message = message
        self.answer = Answer()
        self.last_event: bytes | None = None
        self.pause = 1.0
        self.done = False


class Dialer:
    def __init__(self, endpoint: Endpoint, definition_for: Callable[[Message], Object | None]):
        self._endpoint, self._definition_for = endpoint, definition_for
        self._session: Headers = {}
        self._open: dict[Id, _Stream] = {}

    def listen(self, receive: Callable[[bytes], None], ended: Callable[[str], None]) -> None:
        self._receive, self._ended = receive, ended

    def send(self, message: Message) -> None:
        target = message.params.get("requestId") if message.method == CANCELLED else None
        if is_id(target) and (cancelled := self._open.pop(target, None)):
            cancelled.done = True
            cancelled.answer.close()
            if cancelled.message and cancelled.message.stateless:
                return
        stream = _Stream(message)
        if message.method is not None and message.id is not None:
            self._open[message.id] = stream
        thread = self._follow(stream)
        if message.method == "initialize" or not message.is_request:
            thread.join(_IN_ORDER)
        if message.method == "notifications/initialized":
            self._follow(_Stream(None))

    def hang_up(self) -> None:
        """HTTP has nothing to close while answers are awaited."""

    def stop(self) -> None:
        if SESSION in self._session:
            answer = Answer()
            self._endpoint.start("DELETE", self._session, None, answer)
            with suppress(queue.Empty):
                answer.parts.get(timeout=2)
        self._ended("The proxy was stopped.")

    def _follow(self, stream: _Stream) -> threading.Thread:
        message, headers = stream.message, {"accept": f"{JSON}, {EVENTS}"}
        if message and message.stateless:
            headers |= headers_for(message, self._definition_for(message))
        elif not message or message.method != "initialize":
            headers |= self._session
        self._endpoint.start("POST" if message else "GET", headers, message, stream.answer)
        thread = threading.Thread(target=self._read_to_the_end, args=(stream,), daemon=True)
        thread.start()
        return thread

    def _read_to_the_end(self, stream: _Stream) -> None:
        message, fruitless = stream.message, 0
        while True:
            before, began = stream.last_event, time.monotonic()
            fault = self._read(stream)
            lasted = stream.last_event != before or time.monotonic() - began > _IN_ORDER
            fruitless = 0 if lasted else fruitless + 1
            resumable = not message or (stream.last_event and not message.stateless)
            if stream.done or not resumable or fruitless == _FRUITLESS_TRIES:
                break
            time.sleep(stream.pause)
            headers = {"accept": EVENTS, **self._session}
            if stream.last_event:
                headers[RESUME] = stream.last_event.decode("latin-1")
            stream.answer = Answer()
            self._endpoint.start("GET", headers, None, stream.answer)
        stream.answer.close()
        if message and message.is_request and not stream.done:
            text = fault or "The server ended its response without an answer."
            self._deliver(stream, encode(error(message.id, SERVER_FAILED, text)))

    def _read(self, stream: _Stream) -> str | None:
        head, message = Head(0, {}), stream.message
        while not isinstance(part := stream.answer.parts.get(), End):
            if isinstance(part, Head):
                head = part
                if message and message.method == "initialize" and SESSION in head.headers:
                    self._session = {SESSION: head.headers[SESSION]}
            elif isinstance(part, Event) and head.streams:
                stream.last_event = part.id or stream.last_event
                stream.pause = stream.pause if part.retry is None else min(part.retry / 1000, 30)
                if part.data:
                    self._deliver(stream, part.data)
                if stream.done:
                    break
            elif isinstance(part, Event):
                stream.done = True
                if message and message.is_request:
                    self._deliver(stream, message_in(part.data, head, message))
                    if head.status == 404 and SESSION in self._session and not message.stateless:
                        self._ended("The server has ended the session.")
        return part.fault if isinstance(part, End) else None

    def _deliver(self, stream: _Stream, line: bytes) -> None:
        with suppress(Malformed):  # The relay reports it.
            found, sent = parse(line), stream.message
            if sent and found.method is None and found.id is not None and found.id == sent.id:
                stream.done = True
                self._open.pop(found.id, None)
                version = member(found.body, "result").get("protocolVersion")
                if sent.method == "initialize" and isinstance(version, str):
                    self._session = self._session | {PROTOCOL: version}
        self._receive(line)
