"""RE2, which takes time linear in the text whatever the pattern."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import re2

from correctover_ibex._model.rule import Rule, Scope
from counterfoil_core import CounterfoilError, InputError

Pattern = tuple[Rule, Scope, str]
_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|[(|)]")
_FOREIGN_BOUNDARY = re.compile(r"(?<!\\)\\b[^\W\x00-\x7f]|[^\W\x00-\x7f]\\b")


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 64 << 20
    return options


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    return re2.compile(f"(?m){pattern}".encode(), _options())


def user_pattern(pattern: str, setting: str, flags: str = "") -> str:
    """A user's pattern, once it is known to compile. It may be a secret, so no error repeats it."""
    try:
        if not isinstance(pattern, str) or not pattern:
            raise InputError(f"{setting} must be a pattern, as text that is not empty")
        if _FOREIGN_BOUNDARY.search(pattern):
            raise InputError(f"{setting} would miss its word: RE2's \\b knows only ASCII letters")
        compiled(flags + pattern)
    except (re2.error, UnicodeError):
        raise InputError(
            f"{setting} is not an RE2 pattern: escape its punctuation, and use no "
            "look-around or back-reference"
        ) from None
    return flags + pattern


def spans(pattern: str, text: bytes) -> Iterator[tuple[int, int]]:
    return (match.span() for match in compiled(pattern).finditer(text))


def holds(pattern: str | None, text: bytes) -> bool:
    return pattern is not None and compiled(pattern).search(text) is not None


def _alternatives(pattern: str) -> Iterator[str]:
    """`a|b(?:c|d)` as `a` and `b(?:c|d)`."""
    depth = start = 0
    for token in _TOKEN.finditer(pattern):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == "|" and depth == 0:
            yield pattern[start : token.start()]
            start = token.end()
    yield pattern[start:]


class PatternSet:
    """Finds, in one pass, which of many rules' patterns occur in a text."""

    def __init__(self, rules: Iterable[Rule], *scopes: Scope) -> None:
        self._declared = [(r, s, text) for r in rules for s, text in r.patterns if s in scopes]

    @cached_property
    def _compiled(self) -> tuple[Any, list[Pattern]]:
        # RE2 builds its automaton as it reads. Given each alternative apart, it merges their
        # common beginnings, which halves the cost of text that it has not seen before.
        patterns = [(r, s, part) for r, s, text in self._declared for part in _alternatives(text)]
        automaton = re2.Set.SearchSet(_options())
        for _, _, text in patterns:
            automaton.Add(f"(?m){text}")
        # RE2 reports running out of memory as no match. This last pattern always matches.
        automaton.Add(r"\z")
        automaton.Compile()
        return automaton.Match, patterns

    def scan(self, text: bytes) -> list[Pattern]:
        match, patterns = self._compiled
        found = match(text)
        if not found:
            raise CounterfoilError("the pattern scan ran out of memory")
        if len(found) == 1:
            return []
        return [patterns[index] for index in sorted(found)[:-1]]
