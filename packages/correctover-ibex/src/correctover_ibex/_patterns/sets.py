"""Which of many rules' patterns occur in a text.

One pass finds their keywords, and only a pattern whose keywords occur is compiled and tried. That
keeps a new process fast. One automaton for all patterns is faster still, but slow to build,
so it takes over once the process has scanned enough. It grows with each text that is new to it,
so a short one that has no keyword is still kept from it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any
from zlib import crc32

import orjson
from ahocorasick_rs import BytesAhoCorasick, Implementation

from correctover_ibex._model.rule import Pattern, Rule, Scope
from correctover_ibex._patterns.single import automata, automaton_of, holds
from counterfoil_core import CounterfoilError

KEYWORDS = os.path.join(os.path.dirname(__file__), "keywords.json")
SHORT, _PER_SCAN, _WORTH_BUILDING = 300, 2000, 150_000  # in bytes
# Ignoring case, RE2 takes the long s for an s, and the Kelvin sign for a k.
_FOLDED = ("\u017f".encode(), "\u212a".encode())
# A choice of boundaries, and then a credential's group as far as its first fixed character.
_LEAD = r"\A(?:\(\?:[^()]*\))?\((?!\?)(?:(?:\[[^\]]*\]|\\[dw])(?:\{[\d,]+\})?)*"


def key_of(pattern: str) -> str:
    return f"{crc32(pattern.encode()):08x}"


def _loosened(pattern: str) -> str:
    """A pattern that matches wherever this one does, and opens with a credential's fixed text.

    What may begin at any word multiplies an automaton's states. Without it, a long text that is
    new to the automaton takes a sixth of the time.
    """
    return re.sub(_LEAD, "(", pattern)


@cache
def _keywords() -> dict[str, list[list[str]]]:
    """For each pattern, one or two lists. A match holds a word of each, once it is lowered."""
    with open(KEYWORDS, "rb") as file:
        table: dict[str, list[list[str]]] = orjson.loads(file.read())
    return table


class _Index:
    """The keywords of some patterns, and the patterns that each stands for."""

    def __init__(self, patterns: list[str]) -> None:
        by_word: defaultdict[bytes, list[int]] = defaultdict(list)
        self.also_needs: dict[int, list[bytes]] = {}
        for number, pattern in enumerate(patterns):
            first, *second = _keywords().get(key_of(pattern)) or [["\n"]]  # every text has that
            for word in first:
                by_word[word.encode()].append(number)
            if second:
                self.also_needs[number] = [*(word.encode() for word in second[0]), *_FOLDED]
        by_word.update({word: list(range(len(patterns))) for word in _FOLDED})
        kind = Implementation.ContiguousNFA  # a DFA is slow to build
        self.patterns = list(by_word.values())
        self.find = BytesAhoCorasick(by_word, implementation=kind).find_matches_as_indexes


class PatternSet:
    """The patterns of some rules in some scopes."""

    def __init__(self, rules: Iterable[Rule], *scopes: Scope, is_rare: bool = False) -> None:
        """`is_rare` says that few texts match: the automaton is loose, and its finds confirmed."""
        self._is_rare = is_rare
        self._members = [(r, p) for r in rules for p in r.patterns if p.scope in scopes]
        self._index: _Index | None = None
        self._work = 0

    def may_match(self, text: bytes) -> bool:
        """False if a text has no keyword. A new process does not look, and builds no index."""
        if self._work < _WORTH_BUILDING:
            self._work += len(text) + _PER_SCAN
            return True
        index = self._index or self._indexed()
        return bool(index.find(b"\n%s\n" % text.lower()))

    def scan(self, text: bytes) -> list[tuple[Rule, Pattern]]:
        """Those that match, in the order of their declaration."""
        if self._work < _WORTH_BUILDING:
            self._work += len(text) + _PER_SCAN
            if self._work < _WORTH_BUILDING:
                return self._scan_by_keywords(text)
        if len(text) <= SHORT and not self.may_match(text):
            return []
        # RE2 reports running out of memory as no match. The last pattern always matches.
        if not (found := (automata.get(self) or self._automaton()).Match(text)):
            raise CounterfoilError("the pattern scan ran out of memory")
        if len(found) == 1:
            return []
        members = [self._members[number] for number in sorted(found)[:-1]]
        return [m for m in members if holds(m[1].text, text)] if self._is_rare else members

    def _automaton(self) -> Any:
        patterns = [_loosened(p.text) if self._is_rare else p.text for _, p in self._members]
        return automata.setdefault(self, automaton_of([*patterns, r"\z"]))

    def _indexed(self) -> _Index:
        self._index = _Index([pattern.text for _, pattern in self._members])
        return self._index

    def _scan_by_keywords(self, text: bytes) -> list[tuple[Rule, Pattern]]:
        index = self._index or self._indexed()
        lowered = b"\n%s\n" % text.lower()  # so that a keyword can say where a line starts or ends
        if not (found := index.find(lowered, True)):
            return []
        matching = []
        for number in sorted({number for word, _, _ in found for number in index.patterns[word]}):
            needed = index.also_needs.get(number)
            if needed is None or any(map(lowered.__contains__, needed)):
                member = self._members[number]
                if holds(member[1].text, text):
                    matching.append(member)
        return matching
