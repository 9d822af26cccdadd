"""Writes `_patterns/keywords.json`: for each built-in pattern, words of which a match holds one.

Run it after a pattern changes. A pattern that the file lacks is still matched, only more slowly.
"""

import json
import math
import re
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from correctover_ibex import RULES
from correctover_ibex._patterns.sets import KEYWORDS, key_of

Words = frozenset[str]

MAX_WORDS, MAX_CLASS, MAX_LENGTH, MAX_SECOND = 80, 16, 14, 8
RARE = 2e-5
COMMON = "the are your you user send note message error http status fail read email post not for"
COMMON += " value system .g sk pat re_ key- -us pwd"
# What one more word in the automaton costs, as a rate of false alarms.
WORD_COST = 2e-9


def rate(word: str) -> float:
    """Roughly how often a word occurs at a place in ordinary output."""
    likely = (0.4 if c == " " else 0.12 if c.isalnum() else 0.05 for c in word if c.isascii())
    rare = sum(not c.isascii() or (c < " " and c not in "\t\n\r") for c in word)
    return max(math.prod(likely) * 0.002**rare, 2e-3 * (word.strip() in COMMON.split()))


def cost(words: Words) -> float:
    return sum(rate(word) + WORD_COST * len(word) for word in words)


def folded(code: int, ignores_case: bool) -> set[str]:
    """How a character may stand in a text whose ASCII letters were lowered."""
    char = chr(code)
    cases = {char, char.lower(), char.upper()} if ignores_case else {char}
    return {c.lower() if c.isascii() else c for c in cases if len(c) == 1}


def members(items: Any, ignores_case: bool) -> Words | None:
    codes: list[int] = []
    for op, value in items:
        if op.name not in ("LITERAL", "RANGE"):
            return None
        codes += [value] if op.name == "LITERAL" else range(value[0], value[1] + 1)
    return frozenset(c for code in codes for c in folded(code, ignores_case))


def analysed(op: str, value: Any, ignores_case: bool) -> tuple[Words | None, list[Words]]:
    """All that one element can match, if that is little; and sets of which it must hold a word."""
    match op:
        case "LITERAL":
            return (one := frozenset(folded(value, ignores_case))), [one]
        case "AT":
            return frozenset({"" if "BOUNDARY" in value.name else "\n"}), []
        case "IN":
            found = members(value, ignores_case)
            return found if found and len(found) <= MAX_CLASS else None, [found] if found else []
        case "SUBPATTERN":
            return sequence(value[3], ignores_case or bool(value[1] & re.I))
        case "BRANCH":
            exact, required = zip(*(sequence(b, ignores_case) for b in value[1]), strict=True)
            needed = union([choices[0] if choices else None for choices in required])
            return union(exact), [needed] if needed else []
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, body = value
            whole, needed = sequence(body, ignores_case)
            if (least, most) == (0, 1):
                return whole and whole | {""}, []
            return None, needed if least else []
    return None, []


def union(sets: Any) -> Words | None:
    return None if None in sets else frozenset().union(*sets)


def sequence(elements: Any, ignores_case: bool) -> tuple[Words | None, list[Words]]:
    steps = [analysed(op.name, value, ignores_case) for op, value in elements]
    choices = [words for _, required in steps for words in required]
    whole = None if steps else frozenset({""})
    for start in range(len(steps)):
        words = frozenset({""})
        for exact, _ in steps[start:]:
            if exact is None or len(words) * len(exact) > MAX_WORDS:
                break
            words = frozenset(word + more for word in words for more in exact)
            if "" not in words:
                choices.append(frozenset(word[:MAX_LENGTH] for word in words))
        else:
            whole = words if start == 0 else whole
    return whole, sorted(set(choices), key=lambda words: (cost(words), sorted(words)))


def entry(pattern: str) -> list[list[str]]:
    """The rarest words that a match needs and, if those are not rare, the rarest others."""
    python = re.sub(r"\\x\{(\w+)\}", lambda m: f"\\U{m[1]:0>8}", pattern)
    python = re.sub(r"\\.", lambda m: r"\Z" if m[0] == r"\z" else m[0], python)
    parsed = _parser.parse(python)
    choices = sequence(parsed, bool(parsed.state.flags & re.I))[1]
    chosen = choices[:1]
    if chosen and cost(chosen[0]) > RARE:
        others = (c for c in choices if not any(a in b or b in a for a in c for b in chosen[0]))
        chosen += [words for words in others if len(words) <= MAX_SECOND and cost(words) < 0.02][:1]
    return [sorted(w for w in words if not any(o in w for o in words - {w})) for words in chosen]


def text() -> str:
    entries = {key_of(p.text): entry(p.text) for rule in RULES for p in rule.patterns}
    lines = (
        f'"{key}":{json.dumps(entries[key], separators=(",", ":"))}' for key in sorted(entries)
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    Path(KEYWORDS).write_text(text(), encoding="ascii")
