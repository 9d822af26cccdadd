"""Tells a result's fields, which its tool vouches for, from text that anyone may have written."""

import re
from collections.abc import Iterator
from typing import Any

from correctover_ibex._actions.action import Action, leaves_of
from correctover_ibex._actions.names import Slot, slot_of

_MAX_FIELD, _MAX_NAME_WORDS, _MAX_YAML = 200, 6, 1 << 20
_YAML = re.compile(r"- |[a-z_]\w*:(?: [^\n]*)?\n(?:[ -]|[a-z_]\w*:|\n)")
_LABELLED = re.compile(r"[-*\s]*(?:\d+[.)] )?(?:([^\W\d][\w -]{0,30}): +)?(.*)")
_ADDRESS = re.compile(r"@|\w\.[^\W\d]{2}|\d(?:[ .-]?\d){6}")
_HEADERS = {"from", "to", "cc"}


def returns_a_document(action: Action) -> bool:
    """Whether the result is a file, a page or a command's output, whose author chose its shape."""
    if action.scripts or action.has(Slot.LINK):
        return True
    return action.reads and not action.traits.lists and action.has(Slot.PATH)


def sort(value: Any, fields: list[str], texts: list[str]) -> None:
    """Add each part of a result to `fields`, to `texts`, or to both."""
    if not isinstance(value, str):
        leaves = leaves_of(value)
        fields += _names(value)
    elif (dumped := _dumped(value)) is not None:
        leaves = [(key, slot_of(key), text) for key, text in dumped]
    else:
        _sort_lines(value, fields, texts)
        return
    for key, slot, leaf in leaves:
        text = str(leaf)
        if slot is Slot.PROSE or len(text) > _MAX_FIELD:
            texts.append(text)
            if key == "title" and len(text) <= _MAX_FIELD and not _ADDRESS.search(text):
                fields.append(text)
            continue
        fields.append(text)
        if len(text.split(None, 1)) > 1:
            texts.append(text)
            if slot is Slot.PARTY:
                fields += _mailboxes(text)


def _mailboxes(text: str) -> list[str]:
    """The addresses in `Ana <ana@example.com>, bo@example.com`, and none from a display name."""
    return re.findall(
        r"(?:<|^|, *)([^\s<>,\"]+@[^\s<>,]+)(?:>|(?=,)|$)", re.sub(r'"[^"]*"', "", text)
    )


def _names(value: Any) -> list[str]:
    """The names of a table's members, which are often the names of things."""
    return [name for name in value if len(name) <= _MAX_FIELD] if isinstance(value, dict) else []


def _sort_lines(text: str, fields: list[str], texts: list[str]) -> None:
    if len(text) <= _MAX_FIELD and len(text.split()) == 1:
        fields.append(text)
        return
    texts.append(text)
    in_head = True
    for line in text.splitlines():
        if len(line) > _MAX_FIELD:
            return
        label, value = _LABELLED.fullmatch(line).groups("")  # type: ignore[union-attr]
        in_head &= bool(label) and (slot_of(label) is not Slot.PROSE or label == "Subject")
        if in_head and label.lower() in _HEADERS:
            fields += _mailboxes(value)
        elif slot_of(label) is Slot.PROSE and not in_head:
            return
        elif len(value.split()) > _MAX_NAME_WORDS or value.endswith((".", ":", "!", "?", ",")):
            if not in_head:
                return  # prose has begun, and all after it may be a part of it
        elif not _ADDRESS.search(value):
            fields.append(value)


def _dumped(text: str) -> list[tuple[str, str]] | None:
    """The scalars of a record that was printed as YAML, each after its key."""
    if len(text) > _MAX_YAML or not _YAML.match(text):
        return None
    import yaml  # type: ignore[import-untyped]

    try:
        return list(_scalars(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))))
    except (yaml.YAMLError, ValueError):
        return None


def _scalars(events: Iterator[Any]) -> Iterator[tuple[str, str]]:
    # For each open collection: the key in force and, in a mapping, whether a key comes next.
    stack: list[list[Any]] = [["", None]]
    for event in events:
        kind, top = type(event).__name__, stack[-1]
        if kind in ("MappingEndEvent", "SequenceEndEvent"):
            stack.pop()
        elif kind == "ScalarEvent" and top[1]:
            top[:] = event.value, False
            if _ADDRESS.search(event.value) or " " in event.value:
                yield "", event.value
        elif kind in ("ScalarEvent", "MappingStartEvent", "SequenceStartEvent"):
            top[1] = None if top[1] is None else True
            if kind == "ScalarEvent":
                yield top[0], event.value
            elif len(stack) > 50:
                raise ValueError("no record is nested this deeply")
            else:
                stack.append([top[0], True if kind == "MappingStartEvent" else None])
