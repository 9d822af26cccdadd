"""Which built-in patterns could match a text, from one pass that finds the words that they need.

A choice of patterns is an integer, with a bit for each place in `PATTERNS`.
"""

import os
from collections.abc import Iterable
from functools import cache

import orjson

from correctover_ibex._rules.catalogue import RESULT_RULES, RULES_VERSION
from counterfoil_core import CounterfoilError

PATTERNS = [(rule, pattern) for rule in RESULT_RULES for pattern in rule.patterns]
KEYWORDS = os.path.join(os.path.dirname(__file__), "keywords.json")
NEEDS = 3
"""Each pattern has so many needs, and any of several words meets one. Need `n` of pattern `p` has
the number `n * len(PATTERNS) + p`. The empty word meets those that a pattern leaves unused."""
ODD_CASES = "\u017f\u1e9e\u212a\u212b" + "".join(map(chr, range(0x1C80, 0x1C89)))
"""Ignoring case, RE2 takes these for common letters: the long s, the Kelvin sign and the like."""

_SECOND, _THIRD = len(PATTERNS), 2 * len(PATTERNS)
_PER_SEARCH, _WORTH_AN_AUTOMATON = 250, 3000  # in bytes


def bits(numbers: Iterable[int]) -> int:
    return sum([1 << number for number in numbers])


class _Index(dict[str, int]):
    """The needs that each word meets."""

    def __init__(self) -> None:
        with open(KEYWORDS, "rb") as file:
            table = orjson.loads(file.read())
        if table["rules"] != RULES_VERSION:
            raise CounterfoilError("the keywords are those of other rules: run write_keywords.py")
        self.unused = bits(table["words"].pop(""))
        self._needs = table["words"] | dict.fromkeys(ODD_CASES, range(NEEDS * len(PATTERNS)))
        self._searched = 0

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, bits(self._needs[word]))

    def find(self, text: str, overlapping: bool) -> list[str]:
        """The words that occur. An automaton takes over once it repays building."""
        self._searched += len(text) + _PER_SEARCH
        if self._searched < _WORTH_AN_AUTOMATON:
            return [word for word in self._needs if word in text]
        from ahocorasick_rs import AhoCorasick, Implementation

        kind = Implementation.ContiguousNFA  # a DFA takes five times as long to build
        automaton = AhoCorasick(self._needs, store_patterns=True, implementation=kind)
        vars(self)["find"] = automaton.find_matches_as_strings
        return self.find(text, overlapping)


_index = cache(_Index)


def candidates_in(text: bytes) -> int:
    """The patterns that could match a text, or any piece of it that starts where a line does."""
    index = _index()
    # A word may say that it opens a line.
    if not (found := index.find("\n" + text.lower().decode("utf-8", "replace"), True)):
        return 0
    met = index.unused
    for word in set(found):
        met |= index[word]
    return met & met >> _SECOND & met >> _THIRD
