"""Before a tool runs: whether a call goes to the server, and what the host hears if not."""

import json
import threading
from hashlib import sha256
from typing import Any, Generic, TypeVar

from msgspec import Struct

from correctover_ibex._actions.action import finding
from correctover_ibex._proxy import approvals
from correctover_ibex._proxy.messages import (
    CAPABILITIES,
    INVALID_PARAMS,
    STOPPED,
    Message,
    Object,
    error,
    log,
    member,
    message_of,
    resembles,
    result,
)
from correctover_ibex._proxy.screen import Screen
from correctover_ibex._proxy.tools import Tools
from correctover_ibex._rules.calls import CHANGED_TOOL
from correctover_ibex.integrations._call import Call

MAX_OPEN = 10_000
_T = TypeVar("_T")
_ROUND = ("inputResponses", "requestState")
_PARAMS = frozenset({"name", "arguments", "task", "_meta", *_ROUND})
_APPROVAL = "counterfoil-approval"
_NOBODY_TO_ASK = (
    "\nBut this host cannot ask for approval, and what the user types does not reach the guard. "
    "So do not retry: tell the user, who can do it themselves or change the proxy's policy."
)


class Go(Struct):
    """The request goes to the server. It has a `call` if it is one."""

    call: Call | None
    message: Message


class Ask(Struct):
    """The call is held, and the person can be asked with a request to the host."""

    call: Call


class Shelf(Generic[_T]):
    """What waits for a later request. Past the limit, the oldest is forgotten."""

    def __init__(self) -> None:
        self._items: dict[object, _T] = {}
        self._lock = threading.Lock()

    def put(self, key: object, item: _T) -> _T | None:
        """Returns what had to make room."""
        with self._lock:
            old = self._items.pop(key, None)
            self._items[key] = item
            full = len(self._items) > MAX_OPEN
            return self._items.pop(next(iter(self._items))) if full else old

    def get(self, key: object) -> _T | None:
        return self._items.get(key)

    def take(self, key: object) -> _T | None:
        with self._lock:
            return self._items.pop(key, None)

    def take_all(self) -> list[_T]:
        with self._lock:
            items, self._items = self._items, {}
        return list(items.values())


def digest(*values: Any) -> bytes:
    return sha256(json.dumps(values, sort_keys=True).encode()).digest()


def _action(message: Message, state: Any) -> bytes:
    return digest(message.params["name"], message.params.get("arguments") or {}, state)


def failed_result(notice: str, receipt: Any, *, typed: bool) -> Object:
    """A tool's result that holds only a notice. Clients check no error against a schema."""
    made: Object = {"content": [{"type": "text", "text": notice}], "isError": True}
    if receipt is not None:
        made["_meta"] = {"dev.counterfoil/receipt": receipt.id}
    return made | {"resultType": "complete"} if typed else made


def stopped(request: Message, notice: str, receipt: Any = None) -> Object:
    """The response to a call that has no result."""
    if "task" in request.params and not request.stateless:  # Only a task or an error will do.
        return error(request.id, STOPPED, notice)
    return result(request.id, failed_result(notice, receipt, typed=request.stateless))


class Calls:
    def __init__(self, screen: Screen, tools: Tools) -> None:
        self._screen, self._gate, self._tools = screen, screen.gate, tools
        self._rounds: Shelf[Call] = Shelf()
        self._asked: Shelf[tuple[Call, Object]] = Shelf()

    def admit(self, request: Message, capabilities: Object) -> Go | Ask | Object:
        """Authorize a `tools/call`. An object is the response that the host gets instead."""
        params = request.params
        name, arguments = params.get("name"), params.get("arguments")
        arguments = {} if arguments is None else arguments
        if type(name) is not str or type(arguments) is not dict:
            return error(
                request.id, INVALID_PARAMS, "A call needs a name, and an object of arguments."
            )
        tool = self._tools.named(name)
        properties = member(member(tool.shown, "inputSchema"), "properties")
        if (
            resembles(params, _PARAMS)
            or resembles(arguments, properties)
            or self._tools.is_misspelled(name)
        ) and not self._gate.observe_only:
            return stopped(request, "A name in this call differs from the tool's only in spelling.")

        if approvals.is_ours(state := params.get("requestState")):
            asked = self._asked.take(_action(request, state))
            answer = member(params, "inputResponses").get(_APPROVAL)
            own = {key: value for key, value in params.items() if key not in _ROUND}
            request = message_of(request.body | {"params": own | (asked[1] if asked else {})})
            if asked and not tool.held:
                return self.answered(asked[0], request, answer)
        elif "inputResponses" in params or state is not None:
            open_call = None if tool.held else self._rounds.take(_action(request, state))
            if open_call:
                return Go(open_call, request)

        call = self._gate.begin(
            self._screen.name_of(name),
            arguments,
            None,
            run=self._screen.run,
            tool_definition=tool.shown,
            findings=[finding(CHANGED_TOOL)]
            if tool.held
            else self._screen.own.reached_by(name, arguments),
        )
        if call.stop is None:
            return Go(call, request)
        if call.is_held:
            if request.stateless and approvals.can_ask(member(request.meta, CAPABILITIES)):
                return self._ask_in_a_round(call, request)
            if not request.stateless and approvals.can_ask(capabilities):
                return Ask(call)
            return self.denied(call, request, _NOBODY_TO_ASK)
        return self.denied(call, request)

    def answered(self, call: Call, request: Message, answer: Any) -> Go | Object:
        """Go on with a held call, given the result of the elicitation."""
        if isinstance(answer, dict) and answer.get("action") in ("accept", "decline"):
            self._gate.answer(call, approvals.approves(answer), by=approvals.BY)
        return Go(call, request) if call.stop is None else self.denied(call, request)

    def denied(self, call: Call, request: Message, more: str = "") -> Object:
        assert call.stop is not None
        rules = ", ".join(sorted({f.rule for f in call.permit.findings})) if call.permit else ""
        log(f"A call of {call.request.tool_name} did not run: {rules or 'it was not checked'}.")
        return stopped(request, call.stop.notice + more, call.permit and call.permit.receipt)

    def await_round(self, call: Call, request: Message, state: Any) -> None:
        """The server wants input. The permit serves the one retry that brings it."""
        if dropped := self._rounds.put(_action(request, state), call):
            self._gate.cancelled(dropped)

    def close(self) -> None:
        for call in self._rounds.take_all():
            self._gate.cancelled(call)

    def _ask_in_a_round(self, call: Call, request: Message) -> Object:
        token = approvals.new_token()
        servers_round = {key: request.params[key] for key in _ROUND if key in request.params}
        self._asked.put(_action(request, token), (call, servers_round))
        elicitation = {"method": approvals.ELICIT, "params": approvals.question(call)}
        return result(
            request.id,
            {
                "resultType": "input_required",
                "inputRequests": {_APPROVAL: elicitation},
                "requestState": token,
            },
        )
