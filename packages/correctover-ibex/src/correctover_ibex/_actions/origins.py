"""Where a value came from: the user, a field of a record, or free text that a tool returned."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from correctover_ibex._actions import commitments, fields
from correctover_ibex._actions.action import Action, leaves_of
from correctover_ibex._actions.names import Slot
from correctover_ibex._actions.state import MAX_MARKS, RunState
from correctover_ibex._actions.targets import Target, host_of, sites_in
from correctover_ibex._actions.words import (
    compact,
    mentions,
    names_in,
    pairs_in,
    stretches,
    words_in,
)
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._rules import calls

_GIVEN, _FIELD, _TEXT = "given", "field", "text"
_POSTED, _OPENED = "posted", "opened"
_KEPT_FOR_THE_USER = 50_000
_MAX_READ = MAX_MARKS - _KEPT_FOR_THE_USER
_HEARD, _FORGOT = "heard", "forgot"
_MAY_COMMIT = "may commit"
"""Whether the user asked for a deed. None while that is not known, as they wrote no English."""
_LINK = lazy_pattern(r"\w+://[^\s/?#]+(/[^\s?]*)?(?:[?#]\S*)?")
_NUMBER = lazy_pattern(r"[\w ().+-]*\d\d")


class Origin(Struct):
    """A target that nothing but free text vouches for."""

    target: Target
    call: str
    tool: str
    rule: Rule


def note_words(state: RunState, text: str) -> None:
    """Trust what the user said."""
    for stretch in stretches(text):
        _give(state, mentions(stretch), MAX_MARKS)


def _give(state: RunState, words: set[str], limit: int = _MAX_READ) -> None:
    with state:
        _mark(state, _GIVEN, words, "", limit)
        if not words.isdisjoint(commitments.ASKING):
            state.put(_MAY_COMMIT, True, lasting=True)
        elif not words.isdisjoint(commitments.ENGLISH) and state.get(_MAY_COMMIT) is None:
            state.put(_MAY_COMMIT, False, lasting=True)


def note_text(state: RunState, text: str, source: str, own: Iterable[str] = ()) -> None:
    """Distrust free text. `source` is a call's ID, a blank and its tool's name."""
    for stretch in stretches(text):
        words = (mentions(stretch) | names_in(stretch)).difference(own)
        with state:
            if not has_heard(state):
                state.put(_HEARD, True, lasting=True)
            fits = _mark(state, _TEXT, words, source)
        if not fits:
            note_unread(state, source)
            return


def note_unread(state: RunState, source: str) -> None:
    """From now on, a target that is not known may have come from this source."""
    with state:
        if state.get(_FORGOT) is None:
            state.put(_FORGOT, source, lasting=True)
            state.put(_HEARD, True, lasting=True)


def has_heard(state: RunState) -> bool:
    """Whether there was any free text for a value to come from. Called with the state held."""
    return state.get(_HEARD) is not None


def note_result(
    state: RunState,
    action: Action,
    parts: Sequence[Any],
    beside: Sequence[Any],
    source: str,
    trusted: bool | None,
) -> None:
    """`trusted` is True if all of the result counts as the user's words, and False if none does."""
    stated: list[str] = []
    texts = [*map(flattened, beside)]
    posts: list[str] = []
    if trusted is None and not fields.returns_a_document(action):
        for part in parts:
            fields.sort(action, part, stated, texts, posts)
    else:
        texts += map(flattened, parts)
    if action.reads and action.has(Slot.LINK):
        links = (str(value) for _, slot, value in action.leaves if slot is Slot.LINK)
        _note(state, _OPENED, {word for link in links for word in words_in(host_of(link))})
    if posts:
        _note(state, _POSTED, sites_in("\n".join(posts)))

    # A tool that repeats its arguments neither vouches for them nor is their source.
    asked = {str(value) for _, _, value in action.leaves}
    text = "\n".join([text for text in texts if text not in asked])
    vouched = _spellings(set(stated) - asked)
    if not vouched and not text:
        return
    own = set().union(*map(mentions, stretches("\n".join(asked))))
    if trusted:
        for stretch in stretches(text):
            _give(state, mentions(stretch) - own)
    elif text:
        note_text(state, text, source, own)
    if vouched:
        repeated = _spellings(value for value in asked if len(value) < 300)
        _note(state, _FIELD, vouched - own - repeated)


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
        if link := _LINK.fullmatch(value):  # it vouches for itself, and for nothing inside it
            path = words_in(link[1] or "")
            found.update(words_in(host_of(value)))
            found.add(" ".join(path) if len(path) > 1 or "".join(path).isalpha() else "")
        elif _NUMBER.match(value):
            found.add(compact(value.lower()))
    return found


def _note(state: RunState, kind: str, values: set[str]) -> None:
    with state:
        _mark(state, kind, values, "")


def _mark(
    state: RunState, kind: str, values: set[str], source: str, limit: int = _MAX_READ
) -> bool:
    """False if there is no room. Called with the state held."""
    fits = state.marks() + len(values) <= limit
    if fits:
        state.mark(kind, values, source)
    return fits


def untrusted(state: RunState, action: Action, targets: Sequence[Target]) -> list[Origin]:
    """Called with the state held."""
    found = []
    for target in targets:
        if origin := _origin(state, action, target):
            found.append(origin)
    if found or not action.traits.is_deed or state.get(_MAY_COMMIT) is not False:
        return found
    # A listing says what could be booked, and not that anything should be.
    asking = commitments.words_for(action.traits.words)
    source = next(filter(None, (state.source(_TEXT, word) for word in asking)), None)
    return [_from(source, targets[0], calls.UNASKED)] if source else []


def _origin(state: RunState, action: Action, target: Target) -> Origin | None:
    words = target.words
    if len(words) > 1 and state.source(_FIELD, " ".join(words)) is not None:
        return None
    # The front page of a site that was posted to the user may be opened, and then cited.
    was_posted = target.is_front_page and state.source(_POSTED, words[0]) is not None
    if was_posted and (action.reads or state.source(_OPENED, words[0]) is not None):
        return None
    # A listing names everything that could be deleted, so it does not say what should be.
    trust = (_GIVEN,) if action.traits.deletes and len(words) == 1 else (_GIVEN, _FIELD)
    doubted = [word for word in words if not _is_known(state, word, trust)]
    if not doubted:
        return None
    if target.is_title:
        doubted = pairs_in(words)
    sources = [_source(state, word, target.is_host) for word in doubted]
    if all(sources):
        rarest = max(range(len(doubted)), key=lambda index: len(doubted[index]))
        return _from(sources[rarest], target, calls.UNTRUSTED_VALUE)
    forgot = None if target.is_title else state.get(_FORGOT)
    return _from(forgot, target, calls.UNKNOWN_ORIGIN) if forgot else None


def _from(source: str | None, target: Target, rule: Rule) -> Origin:
    call, _, tool = str(source).partition(" ")
    return Origin(target, call, tool, rule)


def _is_known(state: RunState, word: str, kinds: tuple[str, ...]) -> bool:
    for kind in kinds:
        if state.source(kind, word) is not None:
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
