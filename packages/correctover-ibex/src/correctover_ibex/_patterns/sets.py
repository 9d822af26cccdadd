"""Which of many built-in patterns occur in a text.

Only a pattern whose keywords occur is compiled and tried. A long text has the keywords of many, and
one automaton for them all reads it faster. RE2 builds that as it meets new text, which takes tens
of milliseconds, so it takes over only in a process that keeps getting long texts.
"""

import re
from typing import Any

from correctover_ibex._model.rule import Kind, Pattern, Rule, Scope
from correctover_ibex._patterns.keywords import PATTERNS, bits, candidates_in
from correctover_ibex._patterns.single import automata, automaton_of, holds
from counterfoil_core import CounterfoilError

LONG, _WORTH_AN_AUTOMATON = 2048, 1 << 19  # in bytes
# A choice of boundaries, and then a credential's group as far as its first fixed character.
_LEAD = r"\A(?:\(\?:[^()]*\))?\((?!\?)(?:(?:\[[^\]]*\]|\\[dw])(?:\{[\d,]+\})?)*"


def _loosened(rule: Rule, pattern: Pattern) -> str:
    """A pattern that matches wherever this one does, and opens with a credential's fixed text.

    What may begin at any word multiplies an automaton's states. Without it, a long text that is
    new to the automaton takes a sixth of the time.
    """
    return re.sub(_LEAD, "(", pattern.text) if rule.kind == "secret" else pattern.text


class PatternSet:
    """The patterns of some scopes, or only those of one kind of rule."""

    long_bytes = 0
    """How much long text this process has scanned."""

    def __init__(self, *scopes: Scope, kind: Kind | None = None, long: int = LONG) -> None:
        """`long` is the size in bytes above which an automaton beats the keywords."""
        self._numbers = [
            number
            for number, (rule, pattern) in enumerate(PATTERNS)
            if pattern.scope in scopes and kind in (None, rule.kind)
        ]
        self.members = bits(self._numbers)
        self._long = long

    def scan(self, text: bytes, candidates: int | None = None) -> list[tuple[Rule, Pattern]]:
        """Those that match, in the order of their declaration. Pass `candidates` if known."""
        if candidates is None:
            if len(text) > self._long:
                PatternSet.long_bytes += len(text)
                if PatternSet.long_bytes > _WORTH_AN_AUTOMATON:
                    return self._scan_at_once(text)
            candidates = candidates_in(text)
        candidates &= self.members
        matching = []
        while candidates:
            number = candidates.bit_length() - 1
            candidates ^= 1 << number
            if holds(PATTERNS[number][1].text, text):
                matching.append(PATTERNS[number])
        return matching[::-1]

    def _scan_at_once(self, text: bytes) -> list[tuple[Rule, Pattern]]:
        # RE2 reports running out of memory as no match. The last pattern always matches.
        if not (found := (automata.get(self) or self._automaton()).Match(text)):
            raise CounterfoilError("the pattern scan ran out of memory")
        if len(found) == 1:
            return []
        loosely = [PATTERNS[self._numbers[place]] for place in sorted(found)[:-1]]
        return [(r, p) for r, p in loosely if r.kind != "secret" or holds(p.text, text)]

    def _automaton(self) -> Any:
        patterns = [_loosened(*PATTERNS[number]) for number in self._numbers]
        return automata.setdefault(self, automaton_of([*patterns, r"\z"]))
