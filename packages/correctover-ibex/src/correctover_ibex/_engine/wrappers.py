"""Finds a result inside the wrappers that MCP, JSON-RPC and most APIs put around it."""

import re
from typing import Any

from correctover_ibex._engine.call import Call
from correctover_ibex._reading.members import MEANINGS, Meaning
from correctover_ibex._reading.output import NOT_JSON, parse_json, parse_python
from correctover_ibex._reading.places import member
from correctover_ibex._rules import envelopes

Layer = tuple[str, Any]

_MAX_DEPTH, _MAX_BLOCKS = 6, 64
_JSON_OPENING = re.compile(r"\s*[\[{]")
_REPLY_NAMES = ("result", "output", "response", "observation")
_BLOCKS = ("text", "image")
_NAMES_AN_ITEM = frozenset({"id", "name", "path", "url", "title"})


class Contents:
    """Reads inward from the output, and raises the failures that each wrapper reports."""

    def __init__(self, call: Call, data: Any) -> None:
        self._call = call
        self.innermost: Layer = ("$", data)
        self.messages: list[tuple[str, bytes]] = []
        """The path and text of each string that is the tool's own word."""
        self._read("$", data, 0)

    def _read(self, path: str, value: Any, depth: int) -> None:
        if isinstance(value, str):
            value = self._read_text(path, value)
        if depth > _MAX_DEPTH or not isinstance(value, (dict, list)):
            return
        self.innermost = (path, value)
        if isinstance(value, dict):
            self._read_object(path, value, depth)
        elif value and _holds_blocks(value):
            for index, item in enumerate(value[:_MAX_BLOCKS]):
                self._read(member(path, index), item, depth + 1)

    def _read_text(self, path: str, value: str) -> Any:
        text, data = value.encode("utf-8", "backslashreplace"), NOT_JSON
        if _JSON_OPENING.match(value) and (data := parse_json(text)[0]) is NOT_JSON:
            data = parse_python(text)
        if data is NOT_JSON:
            self.messages.append((path, text))
        return data

    def _read_object(self, path: str, data: dict[Any, Any], depth: int) -> None:
        known = _known(data)
        for key in data if len(data) == 1 else known:
            # Some APIs report one level down: under `meta`, or under the name of the operation.
            is_report = known.get(key) in (None, "meta", "status")
            if is_report and isinstance(value := data[key], dict):
                envelopes.check(self._call, member(path, key), value, _known(value))
        if not known or envelopes.check(self._call, path, data, known):
            return
        went_well = any(_is_success(meaning, data[key]) for key, meaning in known.items())
        if len(known) < len(data) and "stream" not in known.values():
            # Beside members of the tool's own, only these names still mean its reply.
            known = {key: known[key] for key in _REPLY_NAMES if isinstance(data.get(key), str)}
        is_item = "jsonrpc" not in data and not _NAMES_AN_ITEM.isdisjoint(data)
        has_payload = any(meaning == "payload" and data[key] for key, meaning in known.items())
        for key, meaning in known.items():
            value = data[key]
            if meaning == "stream":
                opens = not went_well
            elif meaning in ("message", "note"):
                opens = isinstance(value, str) and not (went_well or is_item or has_payload)
            elif meaning in ("payload", "result"):
                opens = not (isinstance(value, str) and (is_item or went_well))
            else:
                opens = False
            if opens and value:
                self._read(member(path, key), value, depth + 1)


def _holds_blocks(items: list[Any]) -> bool:
    """Content blocks, or a lone message or wrapper. Other lists hold records."""
    first = items[0]
    if not isinstance(first, dict):
        return len(items) == 1 and isinstance(first, str)
    is_wrapper = len(items) == 1 and len(first) > 1 and first.keys() <= MEANINGS.keys()
    is_row = "id" in first and "jsonrpc" not in first
    return (is_wrapper and not is_row) or first.get("type") in _BLOCKS


def _known(data: dict[Any, Any]) -> dict[Any, Meaning]:
    return {key: MEANINGS[key] for key in data if key in MEANINGS}


def _is_success(meaning: Meaning, value: Any) -> bool:
    return (meaning == "exit" and value == 0) or (meaning == "success" and value is True)
