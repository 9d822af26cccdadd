"""Pairs each call in a conversation with its result."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._reading.json_text import NOT_JSON, parse_json
from correctover_ibex._transcripts.events import (
    Answered,
    Asked,
    Conversation,
    Event,
    Missed,
    NotUnderstood,
    Reply,
    Said,
    Step,
    Unusable,
    Use,
)
from correctover_ibex._transcripts.logs import Line
from correctover_ibex._transcripts.messages import steps_in

_FRAME = r"Wall time: [\d.]+ seconds\nOutput:\n|<untrusted_context>\n"
_MALFORMED = "not a message in a known format, or its tool call lacks an ID or a name"


class Pairing:
    """Takes a conversation's steps in order. IDs pair them."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self._waiting: defaultdict[Any, deque[Asked]] = defaultdict(deque)

    def add(self, line: Line, step: Step) -> None:
        if isinstance(step, Use):
            self._ask(line, step)
        elif isinstance(step, Reply):
            self._answer(line, step)
        elif isinstance(step, NotUnderstood):
            self.refuse(line.place, step)
        elif step and line.is_typed:
            self._events.append(Said(line.place, str(step)))

    def refuse(self, place: str, error: NotUnderstood) -> None:
        self._events.append(Unusable(place, error))

    def events(self) -> list[Event]:
        asked = (event for event in self._events if isinstance(event, Asked))
        return self._events + [
            Answered(call.place, call.request, call.time)
            for call in asked
            if not call.request.answered
        ]

    def _ask(self, line: Line, use: Use) -> None:
        waiting = self._waiting[use.id]
        if waiting and waiting[-1].place != line.place:
            waiting.clear()  # some servers number calls anew each turn
        arguments = _parsed(use.arguments)
        if waiting and use.id != use.name:
            last = waiting[-1].request
            if (last.tool_name, last.tool_input) == (use.name, arguments):
                return  # LangChain lists a call both as a block and under `tool_calls`
        request = VerificationRequest(use.name, arguments, "", answered=False)
        request.tool_call_id = use.id
        waiting.append(Asked(line.place, request, line.time))
        self._events.append(waiting[-1])

    def _answer(self, line: Line, reply: Reply) -> None:
        if waiting := self._waiting[reply.id]:
            asked = waiting.popleft()
            place, request = asked.place, asked.request
        else:  # the conversation was trimmed; its result still reached the model
            place, request = line.place, VerificationRequest(reply.name or "unknown", None, "")
            request.tool_call_id = reply.id
        request.tool_output = _unframed(reply.output)
        request.answered, request.is_error = True, reply.failed
        self._events.append(Answered(place, request, line.time))
        if reply.is_partial:
            self._events.append(Missed(place, request.tool_name))


def _unframed(output: Any) -> Any:
    """A result without the lines that Codex and Gemini's CLI put around it."""
    match output:
        case {"output": str(text)} if len(output) == 1 and re.match(_FRAME, text):
            return _unframed(text)
        case str() if framed := re.match(_FRAME, output):
            return output[framed.end() :].removesuffix("\n</untrusted_context>")
    return "" if output is None else output


def _parsed(arguments: Any) -> Any:
    if not isinstance(arguments, str):
        return arguments
    data = parse_json(arguments.encode("utf-8", "backslashreplace") or b"{}")[0]
    return arguments if data is NOT_JSON else data


def conversation_of(lines: Iterable[Line], name: str | None = None) -> Conversation:
    pairing = Pairing()
    for line in lines:
        name = name or line.session
        try:
            for step in () if line.message is None else steps_in(line.message):
                pairing.add(line, step)
        except NotUnderstood as error:
            pairing.refuse(line.place, error)
        except (LookupError, TypeError, AttributeError):
            pairing.refuse(line.place, NotUnderstood(_MALFORMED))
    return Conversation(name, pairing.events())
