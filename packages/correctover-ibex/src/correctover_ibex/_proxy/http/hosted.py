"""Answers HTTP requests from stdio servers: one for each session, and one for stateless hosts."""

import itertools
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from correctover_ibex._proxy.child import Child
from correctover_ibex._proxy.http.answers import EVENTS, Answer, End, Event, Head, Headers
from correctover_ibex._proxy.http.headers import PROTOCOL, SESSION
from correctover_ibex._proxy.messages import (
    CANCELLED,
    CAPABILITIES,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    SERVER_FAILED,
    Id,
    Malformed,
    Message,
    cancellation,
    encode,
    error,
    is_id,
    log,
    meant_as_message,
    member,
    message_of,
    parse,
)
from counterfoil_core import InputError

MAX_SESSIONS = 32
_FIRST_STATELESS = "2026-07-28"
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
_STATUS = {METHOD_NOT_FOUND: 404, -32020: 400, -32021: 400, -32022: 400}


class _Open(Struct):
    """A response that is not finished. That of a GET has no request."""

    request: Message | None
    answer: Answer
    streams: bool = False


class _Server:
    """One process. Stateless hosts choose their IDs apart, so theirs are exchanged for ours."""

    def __init__(self, child: Child, session: str | None) -> None:
        self.child, self.gone, self.used = child, False, time.monotonic()
        self.open: dict[Id, _Open] = {}
        self._headers = {SESSION: session} if session else {}
        self._shared = session is None
        self._numbers = itertools.count(1)
        self._listener: _Open | None = None
        self._unsent: deque[bytes] = deque(maxlen=100)
        self._lock = threading.RLock()
        child.listen(self._receive, self._ended)

    def post(self, message: Message, answer: Answer) -> None:
        self.used = time.monotonic()
        if message.id is None or message.method is None:
            # A stateless host cancels by closing, and the ID that it names could be another's.
            if not (self._shared and message.method == CANCELLED):
                self.child.send(message)
            return answer.whole(202)
        key, entry = next(self._numbers) if self._shared else message.id, _Open(message, answer)
        if self._shared:
            meta = message.meta | (
                {"progressToken": key} if "progressToken" in message.meta else {}
            )
            params = message.params | {"_meta": meta}
            message = message_of(message.body | {"id": key, "params": params})
        with self._lock:
            if self.gone:
                return answer.parts.put(End("The server is gone."))
            self.open[key] = entry
        self.child.send(message)
        return answer.on_close(lambda: self._left(key, entry))

    def get(self, answer: Answer) -> None:
        with self._lock:
            if self._listener:
                self._listener.answer.parts.put(End())
            self._listener = _Open(None, answer)
            self._stream(self._listener, b"")

    def _left(self, key: Id, entry: _Open) -> None:
        with self._lock:
            if self.open.get(key) is not entry:
                return
            del self.open[key]
        if self._shared:
            self.child.send(cancellation(key, "The host closed its connection."))

    def _stream(self, entry: _Open, line: bytes) -> None:
        parts = entry.answer.parts
        if not entry.streams:
            entry.streams = True
            parts.put(Head(200, {"content-type": EVENTS, **self._headers}))
        while self._unsent:
            parts.put(Event(self._unsent.popleft()))
        if entry.answer.full:
            time.sleep(0.01)
        if line:
            parts.put(Event(line))

    def _receive(self, line: bytes) -> None:
        try:
            message = parse(line)
        except Malformed as fault:
            log(f"The server sent {fault}.")
            if meant_as_message(line):
                self._fail(f"The server sent {fault}.", fault.id)
            return
        with self._lock:
            if message.method is None:
                if message.id is not None and (entry := self.open.pop(message.id, None)):
                    self._finish(entry, message)
            elif self._shared:
                self._notify_one(message)
            else:
                self._notify_session(message)

    def _finish(self, entry: _Open, response: Message) -> None:
        assert entry.request
        body = response.body | {"id": entry.request.id}
        if self._shared and "result" in body:
            body["result"] = _renamed(body["result"], entry.request)
        line = encode(body) if self._shared else response.line
        code = member(body, "error").get("code")
        if entry.streams:
            self._stream(entry, line)
            entry.answer.parts.put(End())
        else:
            status = _STATUS.get(code, 200) if self._shared and type(code) is int else 200
            entry.answer.whole(status, line, self._headers)

    def _notify_one(self, message: Message) -> None:
        key = message.params.get("progressToken", message.meta.get(_SUBSCRIPTION))
        # What names no request may be meant for another host, unless only one is waiting.
        key = next(iter(self.open)) if key is None and len(self.open) == 1 else key
        if is_id(key) and (entry := self.open.get(key)) and entry.request:
            params = _renamed(message.params, entry.request)
            self._stream(entry, encode(message.body | {"params": params}))

    def _notify_session(self, message: Message) -> None:
        token, waiting = message.params.get("progressToken"), list(self.open.values())[::-1]
        owners = [e for e in waiting if e.request and e.request.meta.get("progressToken") == token]
        listeners = [self._listener] if self._listener and not self._listener.answer.closed else []
        general = (message.method or "").endswith(("/list_changed", "/updated"))
        if entries := (listeners if general else []) + owners + waiting + listeners:
            self._stream(entries[0], message.line)
        else:
            self._unsent.append(message.line)

    def _fail(self, fault: str, only: Id | None = None) -> None:
        with self._lock:
            for key in [only] if only is not None and only in self.open else list(self.open):
                self.open.pop(key).answer.parts.put(End(fault))

    def _ended(self, how: str) -> None:
        with self._lock:
            self.gone = True
            self._fail(how)
            if self._listener:
                self._listener.answer.parts.put(End())


def _renamed(value: Any, request: Message) -> Any:
    """With the host's own names for its request, where the server used ours."""
    if _SUBSCRIPTION in (meta := member(value, "_meta")):
        return value | {"_meta": meta | {_SUBSCRIPTION: request.id}}
    if isinstance(value, dict) and "progressToken" in value:
        return value | {"progressToken": request.meta.get("progressToken")}
    return value


class _Refused(Exception):
    """Its arguments are a status, an error code and a sentence."""


class Hosted:
    def __init__(self, start_child: Callable[[], Child]) -> None:
        self._start_child = start_child
        self._spare = [start_child()]  # Now, so that a wrong command is an error at the start.
        self._servers: dict[str | None, _Server] = {}
        self._lock = threading.Lock()

    def start(self, verb: str, headers: Headers, message: Message | None, answer: Answer) -> None:
        try:
            with self._lock:
                server = self._server_for(headers, message)
        except _Refused as refusal:
            status, code, text = refusal.args
            return answer.whole(status, encode(error(None, code, text)))
        if message:
            return server.post(message, answer)
        if verb == "GET":
            return server.get(answer)
        _retire(server)
        return answer.whole(200)

    def stop(self) -> None:
        with self._lock:
            spare = [_Server(child, None) for child in self._spare]
            threads = [_retire(server) for server in [*spare, *self._servers.values()]]
        for thread in threads:
            thread.join()

    def _server_for(self, headers: Headers, message: Message | None) -> _Server:
        self._servers = {key: each for key, each in self._servers.items() if not each.gone}
        if (message and message.stateless) or headers.get(PROTOCOL, "") >= _FIRST_STATELESS:
            if not message:
                raise _Refused(405, INVALID_REQUEST, "This revision has only POST.")
            if message.is_request and not (message.stateless and CAPABILITIES in message.meta):
                raise _Refused(400, INVALID_PARAMS, "_meta lacks a version or capabilities.")
            if message.method == "initialize":
                raise _Refused(404, METHOD_NOT_FOUND, "This revision has no handshake.")
            return self._servers.get(None) or self._add(None)
        if message and message.method == "initialize":
            return self._add(secrets.token_hex(16))
        if SESSION not in headers:
            raise _Refused(400, INVALID_REQUEST, "Mcp-Session-Id is missing.")
        if headers[SESSION] not in self._servers:
            raise _Refused(404, INVALID_REQUEST, "The session has ended.")
        return self._servers[headers[SESSION]]

    def _add(self, session: str | None) -> _Server:
        sessions = [each for key, each in self._servers.items() if key]
        if session and len(sessions) >= MAX_SESSIONS:
            if not (idle := [each for each in sessions if not each.open]):
                raise _Refused(503, SERVER_FAILED, f"{MAX_SESSIONS} sessions are busy.")
            _retire(min(idle, key=lambda each: each.used))
        try:
            child = self._spare.pop() if self._spare else self._start_child()
        except InputError as fault:
            raise _Refused(502, SERVER_FAILED, str(fault)) from None
        server = self._servers[session] = _Server(child, session)
        return server


def _retire(server: _Server) -> threading.Thread:
    server.gone = True
    thread = threading.Thread(target=server.child.stop)
    thread.start()
    return thread
