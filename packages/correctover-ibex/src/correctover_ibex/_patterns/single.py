"""One pattern, in RE2, which takes time linear in the text whatever the pattern.

RE2 is imported on use, since a short result with no keyword needs none of it.
"""

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from counterfoil_core import CounterfoilError, InputError

MAX_MATCHES = 20_000
_MAX_KEPT = 4096
_FOREIGN_BOUNDARY = r"(?<!\\)\\b[^\W\x00-\x7f]|[^\W\x00-\x7f]\\b"

automata: dict[Any, Any] = {}
"""All that RE2 has compiled."""
_inherited: list[Any] = []


class TooManyMatches(CounterfoilError):
    """A text has more matches of one pattern than are looked at."""


def _start_anew() -> None:
    # A thread of the parent may have held an automaton's lock, so none is used or even freed.
    _inherited.append(automata.copy())
    automata.clear()
    if "re2" in sys.modules:
        sys.modules["re2"].purge()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_anew)


def _options(capture: bool = False) -> Any:
    import re2

    chosen = re2.Options()
    chosen.log_errors = False
    chosen.never_capture = not capture
    chosen.max_mem = 64 << 20
    return chosen


def _kept(key: Any, automaton: Any) -> Any:
    if len(automata) > _MAX_KEPT:
        automata.clear()
    return automata.setdefault(key, automaton)


def compiled(pattern: str, capture: bool = False) -> Any:
    key = (pattern,) if capture else pattern
    if (found := automata.get(key)) is None:
        import re2

        found = _kept(key, re2.compile(f"(?m){pattern}".encode(), _options(capture)))
    return found


def automaton_of(patterns: list[str]) -> Any:
    """Its `Match` lists the patterns that occur, and spends nothing on finding where."""
    import re2

    automaton = re2.Set.SearchSet(_options())
    for pattern in patterns:
        automaton.Add(f"(?m){pattern}")
    automaton.Compile()
    return automaton


def user_pattern(pattern: str, setting: str, flags: str = "") -> str:
    """A user's pattern, once it is known to compile. It may be a secret, so no error repeats it."""
    import re2

    try:
        if not isinstance(pattern, str) or not pattern:
            raise InputError(f"{setting} must be a pattern, as text that is not empty")
        if re.search(_FOREIGN_BOUNDARY, pattern):
            raise InputError(f"{setting} would miss its word: RE2's \\b knows only ASCII letters")
        compiled(flags + pattern)
    except (re2.error, UnicodeError):
        raise InputError(
            f"{setting} is not an RE2 pattern: escape its punctuation, and use no "
            "look-around or back-reference"
        ) from None
    return flags + pattern


def matches(pattern: str, text: bytes, capture: bool = False) -> Iterator[Any]:
    """Each match. Raises TooManyMatches if the caller asks for more than MAX_MATCHES."""
    for count, match in enumerate(compiled(pattern, capture).finditer(text)):
        if count == MAX_MATCHES:
            raise TooManyMatches
        yield match


def holds(pattern: str | None, text: bytes) -> bool:
    if pattern is None:
        return False
    key = (pattern, "holds")
    automaton = automata.get(key) or _kept(key, automaton_of([pattern]))
    return automaton.Match(text) is not None
