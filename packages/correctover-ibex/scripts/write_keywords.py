"""Writes `_patterns/keywords.json`: the words that a match of each built-in pattern must hold.

Run it after a rule changes. Until then, no result is checked.
"""

import json
import math
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from correctover_ibex import RULES_VERSION
from correctover_ibex._patterns.keywords import KEYWORDS, NEEDS, PATTERNS

Words = frozenset[str]
NOTHING = frozenset({""})

MAX_WORDS, MAX_CLASS, MAX_LENGTH, MAX_FURTHER_WORDS = 160, 16, 12, 48
TYPICAL_BYTES, RARE, TOO_COMMON = 1000, 2e-3, 4e-3
GREEK_VARIANTS = "\u00b5\u03c2\u03d5"  # micro, final sigma and a second phi
COMMON = " the | and | at | this | that "  # and any piece of one
CLASSES = {"CATEGORY_DIGIT": b"0123456789", "CATEGORY_SPACE": b"\t\n\f\r "}  # as RE2 has them
# What one more byte in the automaton costs, as a rate of false alarms.
BYTE_COST = 6e-7


@cache
def rate(word: str) -> float:
    """Roughly how often a word occurs at a place in ordinary output."""
    likely, letters = 1.0, 0
    for before, char in zip(f"a{word}", word, strict=False):
        letters = letters + 1 if char.isalpha() else 0
        if not char.isascii() or (char < " " and char not in "\t\n\r"):
            likely *= 0.002 if letters < 2 else 0.1
        elif letters:  # the start of a word gives away its rest
            likely *= 0.12 if letters <= 3 else 0.5
        elif char == before or before == "\n":  # a rule, an indent or a bullet
            likely *= 0.9 if char == before else 0.3
        else:
            likely *= 0.5 if char == " " else 0.2 if char in "\"':" or char.isdigit() else 0.05
    return max(likely, 0.01 * (word in COMMON))


def cost(words: Words) -> float:
    return math.fsum(rate(word) + BYTE_COST * len(word) for word in words)


def cheapest(choices: list[Words]) -> list[Words]:
    shortened = {frozenset(word[:MAX_LENGTH] for word in words) for words in choices}
    useful = {frozenset(w for w in words if not holds_another(w, words)) for words in shortened}
    return sorted(useful - {NOTHING}, key=lambda words: (cost(words), sorted(words)))


def holds_another(word: str, words: Words) -> bool:
    return any(other in word for other in words if other != word)


def folded(code: int, ignores_case: bool) -> set[str]:
    """How a character may stand in a text whose ASCII letters were lowered."""
    char = chr(code)
    variants = (other for other in GREEK_VARIANTS if other.upper() == char.upper())
    cases = {char, char.lower(), char.upper(), *variants} if ignores_case else {char}
    return {c.lower() if c.isascii() else c for c in cases if len(c) == 1}


def members(items: Any, ignores_case: bool) -> Words | None:
    codes: list[int] = []
    for op, value in items:
        if op.name == "CATEGORY" and value.name in CLASSES:
            codes += CLASSES[value.name]
        elif op.name in ("LITERAL", "RANGE"):
            codes += [value] if op.name == "LITERAL" else range(value[0], value[1] + 1)
        else:
            return None
    return frozenset(c for code in codes for c in folded(code, ignores_case))


class Known(NamedTuple):
    """What is known of all that a part of a pattern can match."""

    starts: Words = NOTHING
    ends: Words = NOTHING
    needs: tuple[Words, ...] = ()
    """A match holds a word of each. The rarest come first."""
    is_exact: bool = False
    """A match is one of `starts`, and no more."""
    is_optional: bool = False
    """It may match nothing. `starts` and `ends` are those of its other matches."""


def exactly(words: Words) -> Known:
    return Known(words, words, tuple(cheapest([words])), True)


def either(options: list[Known]) -> Known:
    starts, ends, needs, exact, _ = zip(*options, strict=True)
    needed = cheapest([NOTHING.union(*(n[0] for n in needs)) - NOTHING]) if all(needs) else []
    return Known(frozenset().union(*starts), frozenset().union(*ends), tuple(needed), all(exact))


def element(op: str, value: Any, ignores_case: bool) -> Known:
    match op:
        case "LITERAL":
            return exactly(frozenset(folded(value, ignores_case)))
        case "AT":
            return exactly(frozenset("\n") if "BEGINNING" in value.name else NOTHING)
        case "IN" if found := members(value, ignores_case):
            return exactly(found) if len(found) <= MAX_CLASS else Known(needs=(found,))
        case "SUBPATTERN":
            return sequence(value[3], ignores_case or bool(value[1] & re.I))
        case "BRANCH":
            return either([sequence(branch, ignores_case) for branch in value[1]])
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, body = value
            known = sequence(body, ignores_case)
            known = known if most == 1 else known._replace(is_exact=False)
            if least:
                return known
            if known.is_exact:
                return exactly(known.starts | NOTHING)
            return Known(known.starts, known.ends, is_optional=True)
    return Known()


def joined(first: Words, second: Words) -> Words:
    return frozenset(word + more for word in first for more in second)


def grown(words: Words, steps: list[Known], backwards: bool = False) -> list[Words]:
    """Some words, and then the same with more and more of what stands next to them."""
    if not steps:
        return [words]
    longer = joined(steps[0].ends, words) if backwards else joined(words, steps[0].starts)
    if steps[0].is_optional:
        longer |= grown(words, steps[1:], backwards)[-1]
    if len(longer) > MAX_WORDS:
        return [words]
    return [words, *(grown(longer, steps[1:], backwards) if steps[0].is_exact else [longer])]


def sequence(elements: Any, ignores_case: bool) -> Known:
    steps = [element(op.name, value, ignores_case) for op, value in elements]
    choices = [words for step in steps for words in step.needs]
    for place, step in enumerate(steps):
        choices += [] if step.is_optional else grown(step.ends, steps[place + 1 :])
    starts, ends = grown(NOTHING, steps), grown(NOTHING, steps[::-1], backwards=True)
    is_exact = len(starts) > len(steps) and all(step.is_exact for step in steps)
    return Known(starts[-1], ends[-1], tuple(cheapest(choices)), is_exact)


def overlap(some: Words, others: Words) -> bool:
    """Whether they may come from one word of the pattern, and so occur together."""
    pieces = {word[at : at + 3] for word in some for at in range(max(len(word) - 2, 1))}
    return any(piece in word for piece in pieces for word in others)


def parsed(pattern: str) -> Any:
    """An RE2 pattern, as Python's parser sees it."""
    python = re.sub(r"\\x\{(\w+)\}", lambda m: f"\\U{m[1]:0>8}", pattern)
    python = re.sub(r"\\.", lambda m: r"\Z" if m[0] == r"\z" else m[0], python)
    return _parser.parse(python)


def needs_of(pattern: str) -> list[Words]:
    """The rarest words that a match needs and, until few texts hold them all, the next rarest."""
    tree = parsed(pattern)
    first, *others = sequence(tree, bool(tree.state.flags & re.I)).needs
    needs, share = [first], min(1, TYPICAL_BYTES * math.fsum(map(rate, first)))
    for words in others:
        is_cheap = len(words) <= MAX_FURTHER_WORDS and cost(words) < TOO_COMMON
        if share > RARE and is_cheap and not any(overlap(words, need) for need in needs):
            needs.append(words)
            share *= min(1, TYPICAL_BYTES * math.fsum(map(rate, words)))
    return [*needs, *[NOTHING] * NEEDS][:NEEDS]


def text() -> str:
    met = defaultdict(list)
    for number, (_, pattern) in enumerate(PATTERNS):
        for place, words in enumerate(needs_of(pattern.text)):
            for word in words:
                met[word].append(place * len(PATTERNS) + number)
    table = {"rules": RULES_VERSION, "words": dict(sorted(met.items()))}
    return json.dumps(table, separators=(",", ":")).replace('],"', '],\n"') + "\n"


if __name__ == "__main__":
    Path(KEYWORDS).write_text(text(), encoding="ascii")
