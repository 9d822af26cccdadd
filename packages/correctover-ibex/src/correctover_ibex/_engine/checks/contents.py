"""Reads inward through the members that most APIs put around their data."""

from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._engine.checks import envelopes
from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.members import MEANINGS, Meaning, known_in
from correctover_ibex._reading.output import Unread
from correctover_ibex._reading.part import Part, part_of
from correctover_ibex._reading.places import member
from correctover_ibex._reading.wrappers import MAX_NESTING, Unwrapped, holding

_REPLY_NAMES = ("result", "output", "response", "observation")
_NAMES_AN_ITEM = frozenset({"id", "name", "path", "url", "title"})


class Contents:
    """The failures that some data reports, its messages, and the record at its heart."""

    def __init__(self, call: Call, path: str, data: Any) -> None:
        self._call = call
        self.hits: list[Hit] = []
        self.innermost: tuple[str, Any] = (path, data)
        self.messages: list[Part] = []
        """Each string that is the tool's own word."""
        self._read_data(path, data, 0)

    def _read(self, path: str, value: Any, quoted: int) -> None:
        """`quoted` counts the strings that the value is inside."""
        if isinstance(value, str):
            if quoted > MAX_NESTING:
                raise Unread(f"its data is quoted over {MAX_NESTING} times")
            part, quoted = part_of(path, value), quoted + 1
        else:
            part = Part(path, b"", value, is_whole=True)
        parts = [part]
        if (members := holding(part.data)) is not None:
            inside = Unwrapped(part, members)
            parts, self.hits = inside.parts, self.hits + envelopes.of_wrappers(inside)
        for part in parts:
            if part.data is NOT_JSON:
                self.messages.append(part)
            else:
                self._read_data(part.path, part.data, quoted)

    def _read_data(self, path: str, data: Any, quoted: int) -> None:
        if isinstance(data, dict):
            self.innermost = (path, data)
            self._read_object(path, data, quoted)
        elif isinstance(data, list):
            self.innermost = (path, data)
            if data and _are_replies(data):
                for index, item in enumerate(data):
                    self._read(member(path, index), item, quoted)

    def _read_object(self, path: str, data: dict[Any, Any], quoted: int) -> None:
        known = known_in(data)
        for key in data if len(data) == 1 else known:
            # Some APIs report one level down: under `meta`, or under the name of the operation.
            if known.get(key) in (None, "meta", "status") and isinstance(value := data[key], dict):
                self.hits += envelopes.check(self._call, member(path, key), value, known_in(value))
        if not known:
            return
        if failures := envelopes.check(self._call, path, data, known):
            self.hits += failures
            return
        went_well = any(_is_success(meaning, data[key]) for key, meaning in known.items())
        if len(known) < len(data) and "stream" not in known.values():
            # Beside members of the tool's own, only these names still mean its reply.
            known = {key: known[key] for key in _REPLY_NAMES if isinstance(data.get(key), str)}
        is_item = not _NAMES_AN_ITEM.isdisjoint(data)
        has_payload = any(meaning == "payload" and data[key] for key, meaning in known.items())
        for key, meaning in known.items():
            value = data[key]
            if meaning == "stream":
                opens = not went_well
                if went_well and key == "stdout" and isinstance(value, str):
                    printed = part_of(member(path, key), value)
                    self.innermost = (printed.path, printed.data)
            elif meaning in ("message", "note"):
                opens = isinstance(value, str) and not (went_well or is_item or has_payload)
            elif meaning in ("payload", "result"):
                opens = not (isinstance(value, str) and (is_item or went_well))
            else:
                opens = False
            if opens and value:
                self._read(member(path, key), value, quoted)


def _are_replies(items: list[Any]) -> bool:
    """A lone message or envelope, or the outputs of commands. Other lists hold records."""
    first = items[0]
    if not isinstance(first, dict):
        return len(items) == 1 and isinstance(first, str)
    if "stdout" in first and "id" not in first:
        return True
    return len(items) == 1 < len(first) and first.keys() <= MEANINGS.keys() and "id" not in first


def _is_success(meaning: Meaning, value: Any) -> bool:
    if meaning == "result" and isinstance(value, dict):
        return value.get("type") == "exit" and value.get("exit_code") == 0
    return (meaning == "exit" and value == 0) or (meaning == "success" and value is True)
