"""Where a value came from: the user, a field of a record, or free text that a tool returned."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from correctover_ibex._actions import fields
from correctover_ibex._actions.action import Action, leaves_of
from correctover_ibex._actions.state import MAX_MARKS, RunState
from correctover_ibex._actions.targets import Target
from correctover_ibex._actions.words import compact, mentions, words_in

_GIVEN, _FIELD, _TEXT = "given", "field", "text"
_KEPT_FOR_THE_USER = 50_000
_FORGOT = "forgot"
_NUMBER = re.compile(r"[\w ().+-]*\d\d")


class Origin(Struct):
    """A target that nothing but free text vouches for."""

    target: Target
    call: str
    tool: str
    is_certain: bool
    """False if the run forgot a part of what that call returned."""


def note_words(state: RunState, text: str) -> None:
    """Trust what the user said."""
    for words in mentions(text):
        _mark(state, _GIVEN, words, "", MAX_MARKS)


def note_text(state: RunState, text: str, source: str, own: Iterable[str] = ()) -> None:
    """Distrust free text. `source` is a call's ID, a blank and its tool's name."""
    for words in mentions(text):
        if not _mark(state, _TEXT, words.difference(own), source):
            note_unread(state, source)
            return


def note_unread(state: RunState, source: str) -> None:
    """From now on, a target that is not known may have come from this source."""
    with state:
        if state.get(_FORGOT) is None:
            state.put(_FORGOT, source, lasting=True)


def note_result(
    state: RunState, action: Action, parts: Sequence[Any], call: str, trusted: bool | None
) -> None:
    """`trusted` is True if all of the result counts as the user's words, and False if none does."""
    stated: list[str] = []
    texts: list[str] = []
    for part in parts:
        if trusted is None and not fields.returns_a_document(action):
            fields.sort(part, stated, texts)
        else:
            texts.append(flattened(part))
    # A tool that repeats its arguments neither vouches for them nor is their source.
    asked = [str(value) for _, _, value in action.leaves]
    own = set().union(*mentions("\n".join(asked)))
    if trusted:
        for words in mentions("\n".join(texts)):
            _mark(state, _GIVEN, words - own, "")
        return
    if texts:
        note_text(state, "\n".join(texts), f"{call} {action.tool[:256]}", own)
    if stated:
        repeated = _spellings(value for value in asked if len(value) < 300)
        _mark(state, _FIELD, _spellings(set(stated)) - own - repeated, "")


def flattened(value: Any) -> str:
    return value if isinstance(value, str) else "\n".join(str(v) for _, _, v in leaves_of(value))


def _spellings(values: Iterable[str]) -> set[str]:
    found = set()
    for value in values:
        if value.isalnum() and value.isascii():
            found.add(value.lower())
            continue
        words = words_in(value)
        found.add(" ".join(words))
        if "://" in value:
            found.update(words[1:])
        elif _NUMBER.match(value):
            found.add(compact(value.lower()))
    return found


def _mark(
    state: RunState,
    kind: str,
    values: set[str],
    source: str,
    limit: int = MAX_MARKS - _KEPT_FOR_THE_USER,
) -> bool:
    with state:
        fits = state.marks() + len(values) <= limit
        if fits:
            state.mark(kind, values, source)
    return fits


def untrusted(state: RunState, targets: Iterable[Target], deletes: bool) -> Iterator[Origin]:
    """Called with the state held."""
    forgot = state.get(_FORGOT)
    for target in targets:
        words = target.words
        if len(words) > 1 and state.source(_FIELD, " ".join(words)) is not None:
            continue
        # A listing names everything that could be deleted, so it does not say what should be.
        trust = (
            (_GIVEN,) if deletes and len(words) == 1 and words[0].isdigit() else (_GIVEN, _FIELD)
        )
        doubted = [word for word in words if not _is_known(state, word, trust)]
        if not doubted:
            continue
        sources = [_source(state, word, target.is_host) for word in doubted]
        if all(sources) or forgot is not None:
            source = (
                max(zip(map(len, doubted), sources, strict=True))[1] if all(sources) else forgot
            )
            call, _, tool = str(source).partition(" ")
            yield Origin(target, call, tool, all(sources))


def _is_known(state: RunState, word: str, kinds: tuple[str, ...]) -> bool:
    if any(state.source(kind, word) is not None for kind in kinds):
        return True
    number = compact(word)
    return (
        len(number) > 6 and number != word and number.isdigit() and _is_known(state, number, kinds)
    )


def _source(state: RunState, word: str, is_host: bool) -> str | None:
    source = state.source(_TEXT, word)
    # Data can be carried off in the name of a host under the one that was planted.
    while source is None and is_host and 1 < word.count(".") < 128:
        word = word.partition(".")[2]
        if _is_known(state, word, (_GIVEN, _FIELD)):
            break
        source = state.source(_TEXT, word)
    return source
