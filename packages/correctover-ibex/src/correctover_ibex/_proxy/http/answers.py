"""An HTTP response as a queue of parts, and the event stream format."""

import queue
import re
from collections.abc import Callable, Iterator
from typing import Final, Protocol

from msgspec import Struct

from correctover_ibex._proxy.messages import (
    MAX_BYTES,
    SERVER_FAILED,
    TOO_LARGE,
    Malformed,
    Message,
    encode,
    error,
    parse,
)

Headers = dict[str, str]
"""Names are in lower case."""

JSON: Final = "application/json"
EVENTS: Final = "text/event-stream"
_LINE_END = re.compile(rb"\r\n|\r|\n")
_BACKLOG = 256


class Head(Struct):
    status: int
    headers: Headers

    @property
    def streams(self) -> bool:
        return self.status == 200 and self.headers.get("content-type", "").lower().startswith(
            EVENTS
        )


class Event(Struct):
    """A server-sent event, or the whole of any other body."""

    data: bytes = b""
    id: bytes | None = None
    retry: int | None = None

    def encoded(self) -> bytes:
        head = b"" if self.id is None else b"id: %b\n" % self.id
        head += b"" if self.retry is None else b"retry: %d\n" % self.retry
        return b"%bevent: message\ndata: %b\n\n" % (head, self.data)


class Own(Struct):
    """A message of the proxy's to the host."""

    line: bytes


class End(Struct):
    fault: str | None = None


class Answer:
    """A head, events and an end, which one thread puts and another takes."""

    def __init__(self) -> None:
        self.parts: queue.SimpleQueue[Head | Event | Own | End] = queue.SimpleQueue()
        self.closed = False
        self._on_close: Callable[[], object] = lambda: None

    @property
    def full(self) -> bool:
        return self.parts.qsize() > _BACKLOG

    def whole(self, status: int, body: bytes = b"", headers: Headers | None = None) -> None:
        self.parts.put(Head(status, {"content-type": JSON, **(headers or {})}))
        self.parts.put(Event(body))
        self.parts.put(End())

    def on_close(self, stop: Callable[[], object]) -> None:
        """`stop` may be called twice."""
        self._on_close = stop
        if self.closed:
            stop()

    def close(self) -> None:
        """The reader wants no more, which cancels a stateless request."""
        self.closed = True
        self._on_close()
        self.parts.put(End())


class Endpoint(Protocol):
    """What answers MCP's HTTP requests: a server at a URL, or child processes."""

    def start(self, verb: str, headers: Headers, message: Message | None, answer: Answer) -> None:
        """Send a request without waiting. The answer always gets an end, unless it is closed."""

    def stop(self) -> None: ...


class EventReader:
    """Takes an event stream in pieces. Comments and events that are no messages are left out."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._fields: dict[bytes, bytes] = {}
        self._data = bytearray()
        self._after_return = False

    def feed(self, piece: bytes) -> Iterator[Event]:
        """Raises Malformed past the limit of size."""
        if self._after_return:
            piece = piece.removeprefix(b"\n")
        self._after_return = piece.endswith(b"\r")
        for index, part in enumerate(_LINE_END.split(piece)):
            if index and (event := self._end_line()):
                yield event
            self._line += part
            if len(self._line) + len(self._data) > MAX_BYTES:
                raise Malformed(TOO_LARGE)

    def _end_line(self) -> Event | None:
        line = bytes(self._line).removeprefix(b"\xef\xbb\xbf")
        self._line.clear()
        if line:
            name, _, value = line.partition(b":")
            if name == b"data":
                self._data += value + b"\n"
            elif name in (b"id", b"retry", b"event"):
                self._fields[name] = value.removeprefix(b" ")
            return None
        fields, data = self._fields, bytes(self._data).strip()
        self._fields, self._data = {}, bytearray()
        retry = fields.get(b"retry", b"")
        event = Event(
            data if fields.get(b"event") in (None, b"", b"message") else b"",
            fields.get(b"id"),
            int(retry) if retry.isdigit() and len(retry) < 10 else None,
        )
        return None if event == Event() else event


def message_in(body: bytes, head: Head, sent: Message | None) -> bytes:
    """The message that a response without events amounts to; empty if there is none.

    An error page is not passed on: hosts put its text before the model.
    """
    asked = sent.id if sent and sent.is_request else None
    try:
        found = parse(body)
        if "error" in found.body:  # Servers that refuse a request early do not know its ID.
            return found.line if found.id == asked else encode(found.body | {"id": asked})
        if head.status < 300 and found.method is None and found.id == asked:
            return found.line
        what = "a message that is not its answer"
    except Malformed as fault:
        what = str(fault) if body.strip() else "no message"
    if head.status >= 300:
        return encode(error(asked, SERVER_FAILED, f"The server answered HTTP {head.status}."))
    return b"" if asked is None else encode(error(asked, SERVER_FAILED, f"The server sent {what}."))
