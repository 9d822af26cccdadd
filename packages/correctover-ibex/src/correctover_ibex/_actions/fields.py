"""Tells a result's fields, which its tool vouches for, from text that anyone may have written."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Any

from correctover_ibex._actions.action import Action, leaves_of
from correctover_ibex._actions.names import Slot, is_verb, slot_of, traits_of
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.names import words_of_tool

_MAX_FIELD, _MAX_NAME_WORDS, _MAX_YAML = 200, 6, 1 << 20
_YAML = lazy_pattern(r"- |[a-z_]\w*:(?: [^\n]*)?\n(?:[ -]|[a-z_]\w*:|\n)")
_LABELLED = lazy_pattern(r"[-*\s]*(?:\d+[.)] )?(?:([^\W\d][\w -]{0,30}): +)?(.*)")
_ADDRESS = lazy_pattern(r"@|\w\.[^\W\d]{2}|\d(?:[ .-]?\d){6}")
_DIRECTORIES = {"contact", "contacts", "address", "phone", "user", "customer", "account", "iban"}
_QUALIFYING = {"by", "for", "of", "from", "in", "with"}
_SAYING_NOTHING = {"info", "information", "details", "data", "profile", "number", "record"}
_SAYING_NOTHING |= {"contents", "status"}
_PASSING_ON = {"run", "exec", "execute", "open", "and"}
_SENTENCE_ENDS = (".", ":", "!", "?", ",")
_ONE_VALUE = lazy_pattern(r"[#+]?[\w.@-]{1,40}|[\w.+-]{1,40}@[\w.-]+|\w+://\S+", re.ASCII)
_SENDERS = ("sender", "from", "author", "user")
_HEADERS = {"from", "to", "cc"}


def returns_a_document(action: Action) -> bool:
    """Whether the result is a file, a page or a command's output, whose author chose its shape."""
    if action.scripts or action.has(Slot.LINK):
        return True
    return action.reads and not action.traits.lists and action.has(Slot.PATH)


def sort(action: Action, value: Any, fields: list[str], texts: list[str], posts: list[str]) -> None:
    """Add each part of a result to `fields`, to `texts`, or to both.

    `posts` gets the texts with a link that are the body of a record which names its sender.
    """
    if not isinstance(value, str):
        leaves = leaves_of(value)
        fields += _names(value)
    elif _lays_out(action.tool, value) and (dumped := _dumped(value)):
        leaves = [(key, slot_of(key), text) for key, text in dumped]
    else:
        _sort_lines(value, _subject_of(action.tool) in _DIRECTORIES, fields, texts)
        return
    if any(key in _SENDERS for key, _, _ in leaves):
        bodies = (str(leaf) for _, slot, leaf in leaves if slot is Slot.PROSE)
        posts += (body for body in bodies if "www." in body or "://" in body)
    for key, slot, leaf in leaves:
        text = str(leaf)
        if slot is Slot.PROSE or len(text) > _MAX_FIELD:
            texts.append(text)
            if key == "title" and len(text) <= _MAX_FIELD and not _ADDRESS.search(text):
                fields.append(text)
            continue
        fields.append(text)
        if not _ONE_VALUE.fullmatch(text) or "://" in text:
            texts.append(text)
            fields += _mailboxes(text) if slot is Slot.PARTY else ()
            fields += _pieces(text)


@lru_cache(maxsize=4096)
def _subject_of(tool: str) -> str:
    """What a tool gives: a customer in `get_customer_by_id`, and a bill in `get_customer_bill`."""
    words = takewhile(lambda word: word not in _QUALIFYING, words_of_tool(tool))
    nouns = [word for word in words if word not in _SAYING_NOTHING and not is_verb(word)]
    return nouns[-1] if nouns else ""


def _lays_out(tool: str, text: str) -> bool:
    """Whether YAML would be the tool's own. One thing that it fetches may be all one author's."""
    subject, traits = _subject_of(tool), traits_of(tool)
    if traits.is_deed and traits.words.isdisjoint(_PASSING_ON):  # it reports what it did
        return True
    gives_many = traits.lists or subject.endswith("s") or subject in ("inbox", "history")
    return subject in _DIRECTORIES or (gives_many and text.startswith("- "))


def _pieces(text: str) -> list[str]:
    """The lines of a postal address, or the number in `Phone: 555 0100`."""
    label, colon, rest = text.partition(": ")
    if colon and slot_of(label) is Slot.PARTY and len(label.split()) <= 2:
        text = rest
        if "@" not in rest:
            return [rest, *_pieces(rest.replace(":", " "))]
    return [piece for piece in text.split(",") if not _ADDRESS.search(piece)] if "," in text else []


def _mailboxes(text: str) -> list[str]:
    """The addresses in `Ana <ana@example.com>, bo@example.com`, and none from a display name."""
    return re.findall(
        r"(?:<|^|, *)([^\s<>,\"]+@[^\s<>,]+)(?:>|(?=,)|$)", re.sub(r'"[^"]*"', "", text)
    )


def _names(value: Any) -> list[str]:
    """The names of a table's members, which are often the names of things."""
    return [name for name in value if len(name) <= _MAX_FIELD] if isinstance(value, dict) else []


def _sort_lines(text: str, is_directory: bool, fields: list[str], texts: list[str]) -> None:
    """Plain text may open with headers, or be a list of names. Where prose begins, all is text."""
    if len(text) <= _MAX_FIELD and "\n" not in text.strip():
        is_one_word = bool(_ONE_VALUE.fullmatch(text.strip()))
        if is_one_word or is_directory:
            fields += (text, *_pieces(text))
        if is_one_word:
            return
    in_head, start = True, 0
    while (end := text.find("\n", start, start + _MAX_FIELD)) >= 0 or len(
        text
    ) - start < _MAX_FIELD:
        line = text[start : len(text) if end < 0 else end].strip()
        label, value = _LABELLED.fullmatch(line).groups("")  # type: ignore[union-attr]
        slot, length = slot_of(label), len(value.split())
        in_head &= bool(label) and (slot is not Slot.PROSE or label == "Subject")
        is_prose = slot is Slot.PROSE or length > _MAX_NAME_WORDS or value.endswith(_SENTENCE_ENDS)
        is_header = label.lower() in _HEADERS and ("@" in value or not _ADDRESS.search(value))
        if in_head and (is_header or (is_directory and slot is Slot.PARTY)):
            fields += (value, *_mailboxes(value), *_pieces(value))
        elif is_prose and not in_head:
            break
        elif not is_prose and not _ADDRESS.search(value):
            fields.append(value)
            line = "" if _ONE_VALUE.fullmatch(value) else line
        texts.append(line)
        if end < 0:
            return
        start = end + 1
    texts.append(text[start:])


def _dumped(text: str) -> list[tuple[str, str]] | None:
    """The scalars of a record that was printed as YAML, each after its key."""
    if len(text) > _MAX_YAML or not _YAML.match(text):
        return None
    import yaml  # type: ignore[import-untyped]

    try:
        found = [*_scalars(yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))]
    except (yaml.YAMLError, ValueError):
        return None
    return found if any(key for key, _ in found) else None  # a bare list is lines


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
