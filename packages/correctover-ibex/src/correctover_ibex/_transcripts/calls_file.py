"""A file of calls or conversations: one JSON value, or one a line."""

import re
from collections.abc import Iterator
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._reading.json_text import NOT_JSON, Fault, parse_json
from correctover_ibex._reading.places import line_and_column
from correctover_ibex._transcripts.eval_logs import conversations_in_samples, is_eval_log
from correctover_ibex._transcripts.events import (
    Answered,
    Asked,
    Conversation,
    NotUnderstood,
    Unusable,
)
from correctover_ibex._transcripts.logs import Line, log_line
from correctover_ibex._transcripts.messages import is_message
from correctover_ibex._transcripts.pairing import conversation_of
from correctover_ibex._transcripts.spans import Span, conversations_in_spans, holds_spans, spans_in
from counterfoil_core import InputError

_LISTS = ("messages", "contents", "history", "input", "output", "items")
_PROMPTS = ("system", "instructions", "input")
_UNKNOWN_FORMAT = "this is not a file of calls, or a transcript in a known format"
_FIELDS = [field.name for field in fields(VerificationRequest)]
_REQUIRED = ("tool_name", "tool_input", "tool_output")
_OPTIONAL = [name for name in _FIELDS if name not in _REQUIRED]


def _parsed(text: str) -> Any:
    data, flaw = parse_json(encoded := text.encode())
    if flaw and data is NOT_JSON:
        where = "" if flaw.offset is None else f" at {line_and_column(encoded, flaw.offset)}"
        return NotUnderstood(f"not JSON: {flaw.fault.value}{where.replace('line 1, ', '')}")
    if flaw and flaw.fault is Fault.DUPLICATE_KEY:
        return InputError("an object has one name twice, so a part of it would go unchecked")
    return data


def values_in(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value with its place, or an InputError in place of a line that holds none."""
    # Two objects in a row are no one value, and it takes long to learn that from the parser.
    whole = InputError("JSON Lines") if re.match(r"\{.*\}\r?\n\{", text) else _parsed(text)
    if not isinstance(whole, InputError):
        first = text[: len(text) - len(text.lstrip())].count("\n") + 1
        yield "file" if "\n" in text.strip() else f"line {first}", whole
        return
    if re.match(r"\s*[\[{]\s*?\n[ \t]", text):
        # Indented values, whose lines mean nothing alone. Each begins at the start of a line.
        values = re.split(r"(?<=\n[\]}])\s*\n(?=[\[{]\s*\n)", text)
        for number, value in enumerate(values, 1):
            yield (f"value {number}", _parsed(value)) if len(values) > 1 else ("file", whole)
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"line {number}", _parsed(line)


@lru_cache(maxsize=1024)
def _meant(name: str) -> list[str]:
    return get_close_matches(name[:40].lower(), _FIELDS, n=1, cutoff=0.85)


def _request(value: Any) -> VerificationRequest | InputError:
    if isinstance(value, InputError):
        return value
    if not isinstance(value, dict) or value.keys().isdisjoint(_REQUIRED):
        return NotUnderstood("not a call or a conversation")
    if missing := [name for name in _REQUIRED if name not in value]:
        return InputError(f"a call needs {', '.join(missing)}")
    # Logs carry members of their own, but a misspelled one would turn a check off unseen.
    for name in value.keys() - _FIELDS:
        if (meant := _meant(name)) and meant[0] not in value:
            return InputError(f"unknown member {name!r}; did you mean {meant[0]}?")
    if not all(isinstance(value.get(name), bool | None) for name in ("is_error", "answered")):
        return InputError("is_error and answered must be true or false")
    optional = {name: value[name] for name in _OPTIONAL if value.get(name) is not None}
    return VerificationRequest(*(value[name] for name in _REQUIRED), **optional)


class _Sorter:
    """Sorts a file's values into conversations."""

    def __init__(self) -> None:
        self._conversations: list[Conversation] = []
        self._calls: Conversation | None = None
        self._lines: list[Line] = []
        self._spans: list[Span] = []
        self.understood = False

    def add(self, place: str, value: Any) -> None:
        prefix = "" if place == "file" else f"{place}, "
        if line := log_line(place, value) or (Line(place, value) if is_message(value) else None):
            self._lines.append(line)
        elif holds_spans(value):
            self._spans += spans_in(place, value)
        elif is_eval_log(value):
            self._conversations += conversations_in_samples(value["samples"])
        elif (messages := _messages_in(value)) is not None:
            lines = (_line(f"{prefix}message {n}", m) for n, m in enumerate(messages, 1))
            self._conversations.append(conversation_of([*_prompts_in(place, value), *lines]))
            self._calls = None
        elif isinstance(value, list):
            for number, item in enumerate(value, 1):
                self.add(f"{prefix}item {number}", item)
            return
        else:
            self.add_call(place, _request(value))
            return
        self.understood = True

    def add_call(self, place: str, call: VerificationRequest | InputError) -> None:
        if self._calls is None:
            self._conversations.append(calls := Conversation(None, []))
            self._calls = calls
        if isinstance(call, InputError):
            self._calls.events.append(Unusable(place, call))
        else:
            time = call.timestamp if isinstance(call.timestamp, str) else None
            self._calls.events += [Asked(place, call, time), Answered(place, call, time)]
        self.understood |= not isinstance(call, NotUnderstood)

    def conversations(self) -> list[Conversation]:
        sessions: dict[str | None, list[Line]] = {}
        session = next((line.session for line in self._lines if line.session), None)
        for line in {line.key or n: line for n, line in enumerate(self._lines)}.values():
            session = line.session or session
            sessions.setdefault(session, []).append(line)
        logged = map(conversation_of, sessions.values())
        return [*self._conversations, *logged, *conversations_in_spans(self._spans)]


def _line(place: str, value: Any) -> Line:
    return log_line(place, value) or Line(place, value)


def _messages_in(value: Any) -> list[Any] | None:
    """The messages of a conversation, or None if the value is something else."""
    if isinstance(value, list):
        return value if any(is_message(item) or log_line("", item) for item in value) else None
    if not isinstance(value, dict) or "tool_name" in value:
        return None
    lists = [value[key] for key in _LISTS if isinstance(value.get(key), list)]
    return [item for items in lists for item in items] if lists else None


def _prompts_in(place: str, value: Any) -> list[Line]:
    """What a request says outside its list of messages."""
    given = [value.get(key) for key in _PROMPTS] if isinstance(value, dict) else []
    return [Line(place, {"role": "system", "content": t}) for t in given if isinstance(t, str)]


def conversations_in_file(text: str) -> list[Conversation]:
    """Lines that are single messages form one conversation, and so does a row of plain calls."""
    sorter = _Sorter()
    for place, value in values_in(text):
        try:
            sorter.add(place, value)
        except (LookupError, TypeError, ValueError, AttributeError):
            sorter.add_call(place, InputError("a span or a sample lacks one of its parts"))
    found = sorter.conversations()
    if not sorter.understood and found and len(problems := found[0].events) > 1:
        first = problems[0]
        assert isinstance(first, Unusable)
        error = InputError(f"{_UNKNOWN_FORMAT} ({first.place}: {first.error})")
        return [Conversation(None, [Unusable("file", error)])]
    return found
