"""One conversation between a host and a server. Every message of either passes through here."""

import math
import queue
import threading
from time import monotonic
from typing import Final

from correctover_ibex._proxy import approvals
from correctover_ibex._proxy.calls import Ask, Go
from correctover_ibex._proxy.guard import Guard
from correctover_ibex._proxy.messages import (
    CALL,
    CANCELLED,
    CAPABILITIES,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PROXY_FAILED,
    SERVER_FAILED,
    STOPPED,
    VERSION,
    Id,
    Malformed,
    Message,
    Object,
    cancellation,
    encode,
    error,
    is_id,
    log,
    meant_as_message,
    member,
    message_of,
    parse,
    request,
    resembles,
)
from correctover_ibex._proxy.replies import JUDGED_METHODS
from correctover_ibex._proxy.screen import ASKED_FOR, Withheld
from correctover_ibex._proxy.tools import LIST
from correctover_ibex._proxy.waiting import MAX_WAITING, Route, Table, Waiting
from correctover_ibex.integrations._call import Call
from counterfoil_core import CounterfoilError

TICK: Final = 0.1
"""Seconds between calls of `expire`."""
_JUDGED = JUDGED_METHODS.union(ASKED_FOR)
_UNHURRIED = ("subscriptions/listen", "tasks/result")
_ENVELOPE = (VERSION, CAPABILITIES, "io.modelcontextprotocol/clientInfo")
_FOR_THE_LIST = 10.0
_AFTER_JUNK = 5.0
_FOR_A_PERSON = 900.0


def _failure(id: Id | None, fault: Exception) -> Object:
    # Others' messages may quote what was being checked.
    cause = fault if isinstance(fault, CounterfoilError) else type(fault).__name__
    log(f"A message was not passed on, because checking or recording it failed: {cause}")
    return error(id, PROXY_FAILED, "Counterfoil could not check or record this.")


class Relay:
    """`session` tells this conversation's tasks from those of others."""

    def __init__(self, guard: Guard, session: object = None) -> None:
        self._guard, self.session = guard, session
        self._table = Table()
        self._capabilities: Object = {}
        self._questions: dict[Id | None, tuple[Waiting, Call]] = {}
        self._servers_requests: set[Id | None] = set()
        self._excused_until = 0.0
        self._closed: str | None = None

    @property
    def busy(self) -> bool:
        return bool(self._table)

    def awaits(self, message: Message) -> Waiting | None:
        waiting = self._table.get(message.id)
        return waiting if waiting and waiting.request is message else None

    def from_host(self, message: Message, route: Route) -> None:
        """Send it on, or answer it. Raises Malformed."""
        method = message.method
        if method is None:
            return self._hosts_response(message, route)
        if (method in _JUDGED and message.id is None) or resembles([method], _JUDGED):
            raise Malformed("a request without an ID, or a misspelled method", message.body)
        if message.id is None:
            target = message.params.get("requestId") if method == CANCELLED else None
            if is_id(target) and (cancelled := self._table.get(target)):
                self.drop(cancelled)
            return route.server(message)
        waiting = Waiting(message, route)
        if problem := self._table.add(waiting):
            return route.host(encode(error(message.id, INVALID_REQUEST, problem)))
        if self._closed:
            return self.fail(waiting, self._closed)
        if method == "initialize":
            self._capabilities = member(message.params, "capabilities")
        try:
            return self._proceed(waiting, self._admit(waiting))
        except Exception as fault:
            return self._proceed(waiting, _failure(message.id, fault))

    def from_server(self, line: bytes, route: Route) -> bytes | None:
        """What the host gets in its place, if anything. Never raises."""
        try:
            message = parse(line)
        except Malformed as fault:
            self._unreadable(line, fault)
            return None
        if message.method is not None or message.id is None:
            return self._unasked(message, route)
        if not (waiting := self._table.answered(message.id)):
            return None
        try:
            body = self._guard.replies.response(
                message.body, waiting.request, waiting.call, self.session
            )
        except Exception as fault:
            body = _failure(message.id, fault)
        if waiting.taker:
            return waiting.taker(message_of(body))
        return message.line if body is message.body else encode(body)

    def expire(self) -> None:
        """Give up on what has waited too long. A server that waits for the host is not late."""
        now = monotonic()
        for waiting in self._table.all():
            if waiting.sent and self._servers_requests and now < self._excused_until:
                waiting.deadline = max(waiting.deadline, now + self._guard.timeout)
            elif now > waiting.deadline and waiting.question:
                self._hosts_response(message_of({"id": waiting.question}), waiting.route)
            elif now > waiting.deadline:
                late = f"The server did not answer within {self._guard.timeout:g} s."
                self.fail(waiting, waiting.late or late, tell_server=True)

    def fail(self, waiting: Waiting, why: str, *, tell_server: bool = False) -> None:
        """Answer a request with an error in the server's place."""
        if not self.drop(waiting) or waiting.taker:
            return
        log(f"{waiting.request.method} failed. {why}")
        if waiting.call:
            why += " The tool may have run."
        waiting.route.host(encode(error(waiting.request.id, SERVER_FAILED, why)))
        if tell_server:
            told = cancellation(waiting.request.id, "It timed out.")
            threading.Thread(target=waiting.route.aside, args=(told,), daemon=True).start()

    def drop(self, waiting: Waiting) -> bool:
        """Wait for it no more. False if it has been answered."""
        if not self._table.abandon(waiting):
            return False
        if waiting.taker:
            waiting.taker(None)
        if self._questions.pop(waiting.question, None):
            waiting.route.host(cancellation(waiting.question, "The call has ended.").line)
        if waiting.call:
            self._guard.gate.cancelled(waiting.call)
        return True

    def close(self, why: str) -> None:
        self._closed = self._closed or why
        for waiting in self._table.all():
            self.fail(waiting, self._closed)

    def _admit(self, waiting: Waiting) -> Go | Ask | Object:
        message = waiting.request
        if message.method != CALL:
            refusal = self._guard.refusal_of(message)
            return error(message.id, STOPPED, refusal) if refusal else Go(None, message)
        if self._guard.tools.should_list(message):
            self._list_tools(waiting)
        return self._guard.calls.admit(message, self._capabilities)

    def _send(self, waiting: Waiting, message: Message, call: Call | None) -> None:
        patience = math.inf if message.method in _UNHURRIED else self._guard.timeout
        if self._table.sending(waiting, call, patience):
            waiting.route.server(message)
        elif call:
            self._guard.gate.cancelled(call)

    def _proceed(self, waiting: Waiting, step: Go | Ask | Object) -> None:
        if isinstance(step, Go):
            self._send(waiting, step.message, step.call)
        elif isinstance(step, Ask):
            id = waiting.question = approvals.new_token()
            asking = encode(request(id, approvals.ELICIT, approvals.question(step.call)))
            self._questions[id] = waiting, step.call
            waiting.deadline = monotonic() + _FOR_A_PERSON
            waiting.route.host(asking)
        elif self._table.abandon(waiting):
            waiting.route.host(encode(step))

    def _hosts_response(self, message: Message, route: Route) -> None:
        if not approvals.is_ours(message.id):
            self._servers_requests.discard(message.id)
            route.server(message)
        elif asked := self._questions.pop(message.id, None):
            waiting, call = asked
            waiting.question, waiting.deadline = None, math.inf
            try:
                answer = message.body.get("result")
                self._proceed(waiting, self._guard.calls.answered(call, waiting.request, answer))
            except Exception as fault:
                self._proceed(waiting, _failure(waiting.request.id, fault))

    def _list_tools(self, cause: Waiting) -> None:
        """Hosts cache the list, so a call may come for a tool whose definition was never seen."""
        meta = {key: value for key, value in cause.request.meta.items() if key in _ENVELOPE}
        params: Object = {"_meta": meta} if meta else {}
        until = monotonic() + min(_FOR_THE_LIST, self._guard.timeout)
        answers: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
        while (left := until - monotonic()) > 0:
            message = message_of(request(approvals.new_token(), LIST, params))
            own = Waiting(message, cause.route, taker=answers.put)
            if self._table.add(own) or not self._table.sending(own, None, left) or self._closed:
                return
            cause.route.aside(message)
            try:
                answer = answers.get(timeout=left)
            except queue.Empty:
                break
            if answer and member(answer.body, "error").get("code") not in (None, METHOD_NOT_FOUND):
                return  # The fault may be this host's, such as a missing token.
            if not answer or not (cursor := member(answer.body, "result").get("nextCursor")):
                break
            params = params | {"cursor": cursor}
        self._guard.tools.listed = True

    def _unasked(self, message: Message, route: Route) -> bytes | None:
        params = message.params
        if message.method == "notifications/progress":
            later, token = monotonic() + self._guard.timeout, params.get("progressToken")
            for waiting in self._table.all():
                if waiting.sent and waiting.request.meta.get("progressToken", ()) == token:
                    waiting.deadline = max(waiting.deadline, later)
        elif message.method == CANCELLED and is_id(params.get("requestId")):
            self._servers_requests.discard(params["requestId"])
        try:
            if approvals.is_ours(message.id):
                raise Withheld("This ID is reserved.")
            body = self._guard.replies.unasked(message, self.session)
        except Exception as fault:
            if isinstance(fault, Withheld):
                refusal = error(message.id, STOPPED, str(fault))
            else:
                refusal = _failure(message.id, fault)
            if message.is_request:
                route.aside(message_of(refusal))
            return encode(refusal) if message.method is None else None
        if message.is_request and len(self._servers_requests) < MAX_WAITING:
            self._servers_requests.add(message.id)
            self._excused_until = monotonic() + _FOR_A_PERSON
        return message.line if body is message.body else encode(body)

    def _unreadable(self, line: bytes, fault: Malformed) -> None:
        why = f"The server sent {fault}."
        log(why)
        sent = [waiting for waiting in self._table.all() if waiting.sent]
        if meant_as_message(line):
            answered = [waiting for waiting in sent if waiting.request.id == fault.id]
            for waiting in answered or sent:
                if answered or waiting.request.method not in _UNHURRIED:
                    self.fail(waiting, why)
            return
        for waiting in sent:
            if waiting.call:
                waiting.deadline = monotonic() + min(_AFTER_JUNK, self._guard.timeout)
                waiting.late = f"The server sent {fault}, and then no answer."
