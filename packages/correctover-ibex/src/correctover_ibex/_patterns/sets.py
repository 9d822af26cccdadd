"""Which of many rules' patterns occur in a text."""

from collections.abc import Iterable
from typing import Any

import re2

from correctover_ibex._model.rule import Pattern, Rule, Scope
from correctover_ibex._patterns.single import automata, options
from counterfoil_core import CounterfoilError


class PatternSet:
    """The patterns of some rules in some scopes."""

    def __init__(self, rules: Iterable[Rule], *scopes: Scope) -> None:
        self._members = [(r, p) for r in rules for p in r.patterns if p.scope in scopes]

    def scan(self, text: bytes) -> list[tuple[Rule, Pattern]]:
        """Those that match, in the order of their declaration."""
        found = (automata.get(self) or self._compile()).Match(text)
        if not found:
            raise CounterfoilError("the pattern scan ran out of memory")
        if len(found) == 1:
            return []
        return [self._members[index] for index in sorted(found)[:-1]]

    def _compile(self) -> Any:
        automaton = re2.Set.SearchSet(options())
        for _, pattern in self._members:
            automaton.Add(f"(?m){pattern.text}")
        # RE2 reports running out of memory as no match. This last pattern always matches.
        automaton.Add(r"\z")
        automaton.Compile()
        automata[self] = automaton
        return automaton
