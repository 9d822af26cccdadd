"""A JSON settings file that is edited in place, so that its layout and comments stay."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from counterfoil_core import InputError

_TEXT_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_TEXT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()
_KINDS: dict[type, str] = {list: "a list", dict: "an object", str: "text"}

Step = str | int


class _Child(NamedTuple):
    name: Step
    start: int
    value: int
    end: int


class JsonFile:
    """`data` is what `text` says. A place is the names and indexes that lead to a value."""

    def __init__(self, path: Path, text: str, *, comments: bool, last_commas: bool = False) -> None:
        """The options say what the file's host allows beyond JSON."""
        self.path, self._comments, self._last_commas = path, comments, last_commas
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indent = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indent[1] if indent else "  "
        self._load(text if text.strip() else "{}\n")

    def get(self, *place: Step, kind: type) -> Any:
        """The value at a place, or an empty one of its kind."""
        value: Any = self.data
        for depth, step in enumerate(place, 1):
            wanted = kind if depth == len(place) else list if type(place[depth]) is int else dict
            value = value[step] if type(step) is int else value.get(step, wanted())
            if not isinstance(value, wanted):
                name = ".".join(map(str, place[:depth]))
                raise InputError(
                    f"{self.path}: `{name}` is not {_KINDS[wanted]}; nothing was changed"
                )
        return value

    def set(self, *place: Step, to: Any) -> None:
        """Replace or add a value. An index one past the end appends."""
        children, opening, closing = self._children(place[:-1])
        text, end = self.text, len(self.text[:closing].rstrip())
        rest, margin = text[end:], self._newline + self._indent * len(place)
        value = json.dumps(to, indent=self._indent, ensure_ascii=False).replace("\n", margin)
        if children and "\n" not in text[end:closing]:  # it is all on one line
            margin, value = " ", json.dumps(to, ensure_ascii=False)
        if old := next((child for child in children if child.name == place[-1]), None):
            return self._load(text[: old.value] + value + text[old.end :])
        if isinstance(place[-1], str):
            value = f"{json.dumps(place[-1])}: {value}"
        if closing == opening + 1:
            rest = margin.removesuffix(self._indent) + rest
        comma = children[-1].end if children else end
        if "," in self._plain[comma:closing]:
            return self._load(f"{text[:end]}{margin}{value},{rest}")
        head = text[:comma] + "," * bool(children) + text[comma:end]
        return self._load(head + margin + value + rest)

    def remove(self, *place: Step) -> None:
        children, opening, closing = self._children(place[:-1])
        child = next(child for child in children if child.name == place[-1])
        before, after = self.text[: child.start], self.text[child.end :]
        if "," in self._plain[child.end : closing]:
            comma = self._plain.index(",", child.end)
            after = self.text[child.end : comma] + self.text[comma + 1 :]
        elif len(children) > 1:
            comma = self._bare.index(",", children[-2].end)
            before = before[:comma] + before[comma + 1 :]
        elif not (before[opening + 1 :] + self.text[child.end : closing]).strip():
            before, after = before[: opening + 1], self.text[closing:]
        # The line break after a comment has to stay unless another follows.
        self._load(before.rstrip(None if re.match(r"[ \t]*\r?\n", after) else " ") + after)

    def _load(self, text: str) -> None:
        self.text = text
        if self._comments:
            text = _TEXT_OR_COMMENT.sub(lambda m: m[1] or re.sub(r".", " ", m[0]), text)
        self._plain = self._bare = text  # without comments; and without last commas too
        if self._last_commas:
            self._bare = _TEXT_OR_LAST_COMMA.sub(lambda m: m[1] or " ", text)
        try:
            self.data = json.loads(self._bare, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.path} is not JSON: {error}; nothing was changed") from None
        if not isinstance(self.data, dict):
            raise InputError(f"{self.path} does not hold a JSON object; nothing was changed")

    def _children(self, place: tuple[Step, ...]) -> tuple[list[_Child], int, int]:
        """What the object or list at a place holds, and where its brackets are."""
        if place:
            opening = next(c.value for c in self._children(place[:-1])[0] if c.name == place[-1])
        else:
            opening = self._skip(0)
        children: list[_Child] = []
        start = self._skip(opening + 1)
        while self._bare[start] not in "]}":
            name, value = len(children), start
            if self._bare[opening] == "{":
                name, value = _DECODER.raw_decode(self._bare, start)
                value = self._skip(value)
            end = _DECODER.raw_decode(self._bare, value)[1]
            children.append(_Child(name, start, value, end))
            start = self._skip(end)
        return children, opening, start

    def _skip(self, index: int) -> int:
        gap = _GAP.match(self._bare, index)
        return gap.end() if gap else index


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in members:
        if name in found:
            raise ValueError(f"the name {name!r} occurs twice in one object")
        found[name] = value
    return found
