"""A file of calls or conversations: one JSON value, or one a line."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._reading.output import NOT_JSON, parse_json
from correctover_ibex._transcripts.conversation import calls_in, is_message, messages_in
from counterfoil_core import InputError

Located = tuple[str, VerificationRequest | InputError]
"""A place in the file, and the call that is there or the reason that it is unusable."""

_FIELDS = [field.name for field in fields(VerificationRequest)]
_REQUIRED = _FIELDS[:3]


def _parsed(text: str) -> Any:
    data, complaint = parse_json(text.encode())
    if data is NOT_JSON and complaint and "escape" in complaint:
        try:  # half of a surrogate pair, as is left where a logger cuts text short
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    if data is NOT_JSON:
        return InputError(f"not JSON: {complaint}".replace(" line 1 column", " column"))
    if complaint and complaint.startswith("Detected dup"):
        return InputError("an object has one name twice, so a part of it would go unchecked")
    return data


def values_in(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value with its place, or an InputError in place of a line that holds none."""
    whole = _parsed(text)
    if not isinstance(whole, InputError):
        first = text[: len(text) - len(text.lstrip())].count("\n") + 1
        yield "file" if "\n" in text.strip() else f"line {first}", whole
        return
    if re.match(r"\s*[\[{]\s*?\n[ \t]", text):
        yield "file", whole  # one indented value, whose lines mean nothing alone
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
    if not isinstance(value, dict):
        return InputError("not a call or a conversation")
    if missing := [name for name in _REQUIRED if name not in value]:
        return InputError(f"a call needs {', '.join(missing)}")
    # Logs carry members of their own, but a misspelled one would turn a check off unseen.
    for name in value.keys() - _FIELDS:
        if (meant := _meant(name)) and meant[0] not in value:
            return InputError(f"unknown member {name!r}; did you mean {meant[0]}?")
    if not all(isinstance(value.get(name), bool | None) for name in ("is_error", "answered")):
        return InputError("is_error and answered must be true or false")
    optional = {name: value[name] for name in _FIELDS[3:] if value.get(name) is not None}
    return VerificationRequest(*(value[name] for name in _REQUIRED), **optional)


def _calls(place: str, value: Any) -> Iterator[Located]:
    prefix = "" if place == "file" else f"{place}, "
    if (messages := messages_in(value)) is not None:
        for number, call in calls_in(messages):
            yield f"{prefix}message {number}", call
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _calls(f"{prefix}item {number}", item)
    else:
        yield place, _request(value)


def calls_in_file(text: str) -> Iterator[Located]:
    """Every call in a file. Lines that are single messages count as one conversation."""
    places, messages = [], []
    for place, value in values_in(text):
        if is_message(value):
            places.append(place)
            messages.append(value)
        else:
            yield from _calls(place, value)
    for number, call in calls_in(messages):
        yield places[number - 1], call
