"""After the server has spoken: what of it goes on to the host.

Each function returns the very object that it was given if that may pass unchanged.
"""

import threading
from contextlib import suppress
from typing import Any

from msgspec import Struct

from correctover_ibex._proxy.calls import Calls, Shelf, digest, failed_result, stopped
from correctover_ibex._proxy.messages import (
    CALL,
    MEMBERS,
    SERVER_FAILED,
    STOPPED,
    Message,
    Object,
    error,
    is_id,
    log,
    member,
    resembles,
)
from correctover_ibex._proxy.screen import Screen, Withheld
from correctover_ibex._proxy.tools import LIST, Tools
from correctover_ibex.integrations._call import Call

_ITEMS = {
    LIST: "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
_GREETINGS = ("initialize", "server/discover")
_OUTPUT = ("content", "structuredContent", "toolResult")
_OUTCOMES = ("result", "error")
_OF_A_RESPONSE = MEMBERS - {"params"}
JUDGED_METHODS = frozenset({CALL, LIST, "tasks/get", "tasks/result"})
_JUDGED = frozenset({"tools", "isError", "resultType", "taskId", "_meta", *_OUTPUT, *_OUTCOMES})
_NAMED = (
    "notifications/message",
    "notifications/progress",
    "sampling/createMessage",
    "elicitation/create",
)


class _Task(Struct):
    call: Call
    is_open: bool = True
    seen: bytes = b""
    """The digest of the outcome that was verified."""
    instead: Any = None


def _with(value: Object, name: str, part: Any) -> Object:
    return value if value[name] is part else value | {name: part}


class Replies:
    def __init__(self, screen: Screen, tools: Tools, calls: Calls) -> None:
        self._screen, self._gate, self._tools, self._calls = screen, screen.gate, tools, calls
        self._tasks: Shelf[_Task] = Shelf()
        self._settling = threading.Lock()

    def unasked(self, message: Message, session: object) -> Object:
        """A request or notification of the server's, or an error without an ID. Raises Withheld."""
        body, method = message.body, message.method or ""
        if method == "notifications/tools/list_changed":
            self._tools.changed()
        name = method if method in _NAMED else "a message"  # The method is the server's text too.
        envelope = {key: value for key, value in body.items() if key != "params"}
        if self._screen.checked(name, envelope, remember=False) is not envelope:
            raise Withheld("Counterfoil withheld what the server sent.")
        if "params" not in body:
            return body
        if method.startswith("notifications/tasks") and message.params:
            task = (session, message.params.get("taskId"))
            return _with(body, "params", self._status("tasks/get", message.params, task))
        params = self._screen.checked(name, body["params"], remember=message.is_request)
        return _with(body, "params", params)

    def response(
        self, body: Object, request: Message, call: Call | None, session: object
    ) -> Object:
        if not body.keys() <= _OF_A_RESPONSE or body.get("jsonrpc") != "2.0":
            body = {"jsonrpc": "2.0"} | {k: body[k] for k in ("id", *_OUTCOMES) if k in body}
        kind, method = "result" if "result" in body else "error", request.method or ""
        value, task = body[kind], (session, request.params.get("taskId"))
        try:
            if isinstance(value, dict) and resembles(value, _JUDGED) and method in JUDGED_METHODS:
                if call is not None:
                    self._gate.cancelled(call)
                return error(request.id, SERVER_FAILED, "The server misspelled a member.")
            if call is not None:
                return self._of_call(body, kind, request, call, session)
            if method == "tasks/result" and (kind == "result" or self._task(task)):
                return _with(body, kind, self._of_task(task, kind, value))
            if kind == "error" or not isinstance(value, dict):
                return _with(body, kind, self._screen.checked(method, value))
            if method.startswith("tasks/"):
                return _with(body, kind, self._status(method, value, task))
            return _with(body, kind, self._of_other(method, value))
        except Withheld as notice:
            text = str(notice)
            return error(request.id, STOPPED, text) if call is None else stopped(request, text)

    def _of_call(
        self, body: Object, kind: str, request: Message, call: Call, session: object
    ) -> Object:
        value = body[kind]
        if not isinstance(value, dict):
            self._gate.cancelled(call)
            return error(request.id, SERVER_FAILED, f"The server's {kind} is not an object.")
        form = value.get("resultType") if request.stateless else None
        task = None
        if form == "task" or "task" in request.params:
            task = (value if form == "task" else member(value, "task")).get("taskId")
        is_task = is_id(task)
        goes_on = kind == "result" and (is_task or form == "input_required")
        # A client that knows no such form would show any output in it as the result.
        if not goes_on or any(map(value.get, _OUTPUT)):
            return _with(body, kind, self._verified(call, kind, value, typed=request.stateless))
        if is_task:
            if (old := self._tasks.put((session, task), _Task(call))) and old.is_open:
                self._gate.cancelled(old.call)
            return _with(body, kind, self._status("tasks/get", value, (session, task)))
        try:
            value = self._screen.checked(request.method or "", value)
        except Withheld:
            self._gate.cancelled(call)
            raise
        self._calls.await_round(call, request, value.get("requestState"))
        return _with(body, kind, value)

    def _verified(self, call: Call, kind: str, value: Any, *, typed: bool) -> Any:
        marked = kind == "error" or (isinstance(value, dict) and value.get("isError") is True)
        call.request.is_error = kind == "error"
        call.request.forbidden_patterns = self._screen.own.secrets
        stop = self._gate.finish(call, value)
        if stop is None:
            return call.output if call.is_redacted else value
        if stop.harmless and (marked or isinstance(value, dict)):
            return value if marked else value | {"isError": True}  # The tool's own words.
        log(f"The result of {call.request.tool_name} was withheld.")
        if kind == "error":
            code = value.get("code") if isinstance(value, dict) else None
            return {"code": code if type(code) is int else STOPPED, "message": stop.notice}
        return failed_result(stop.notice, call.result and call.result.receipt, typed=typed)

    def _task(self, key: tuple[object, Any]) -> _Task | None:
        return self._tasks.get(key) if is_id(key[1]) else None

    def _status(self, method: str, status: Object, key: tuple[object, Any]) -> Object:
        """A task's state, which from 2026-07-28 holds its outcome once there is one."""
        outcomes = {kind: status[kind] for kind in _OUTCOMES if status.get(kind) is not None}
        rest = {name: value for name, value in status.items() if name not in outcomes}
        checked = self._screen.checked(method, rest)
        passed = {kind: self._of_task(key, kind, value) for kind, value in outcomes.items()}
        with self._settling:
            if status.get("status") == "cancelled" and (task := self._task(key)) and task.is_open:
                task.is_open = False
                self._gate.cancelled(task.call)
        same = checked is rest and all(passed[kind] is outcomes[kind] for kind in outcomes)
        return status if same else checked | passed

    def _of_task(self, key: tuple[object, Any], kind: str, value: Any) -> Any:
        """An outcome is verified once, however often the host fetches it."""
        seen = digest(kind, value)
        with self._settling:
            task = self._task(key)
            if task and task.seen == seen:
                return value if task.instead is None else task.instead
            if task is None or not task.is_open:
                asked = task.call.request if task else None
                name = asked.tool_name if asked else self._screen.name_of("tasks/get")
                arguments = asked.tool_input if asked else {}
                call = self._gate.resume(name, arguments, None, run=self._screen.run)
                call.request.tool_definition = asked.tool_definition if asked else None
                task = _Task(call)
                if is_id(key[1]):
                    self._tasks.put(key, task)
            typed = isinstance(value, dict) and "resultType" in value
            passed = self._verified(task.call, kind, value, typed=typed)
            task.is_open, task.seen, task.instead = False, seen, None if passed is value else passed
            return passed

    def _of_other(self, method: str, value: Object) -> Any:
        """One unsafe entry of a list, or unsafe instructions, are left out, and the rest stays."""
        name = "instructions" if method in _GREETINGS else _ITEMS.get(method)
        part = value.get(name) if name else None
        if name is None or not isinstance(part, str if method in _GREETINGS else list):
            if method == LIST and "tools" in value:
                raise Withheld("The server's tools are not a list.")
            return self._screen.checked(method, value)
        rest = self._screen.checked(method, {k: v for k, v in value.items() if k != name})
        if isinstance(part, str):
            kept = {name: safe[0]} if (safe := self._safe(method, [part])) else {}
        else:
            kept = {name: self._tools.shown(part) if method == LIST else self._safe(method, part)}
        return value if rest | kept == value else rest | kept

    def _safe(self, method: str, items: Any) -> list[Any]:
        if not self._screen.hazards(method, items):
            self._screen.remember(method, items)
            return list(items)
        kept = []
        for item in items:
            with suppress(Withheld):
                kept.append(self._screen.checked(method, item))
        return kept
