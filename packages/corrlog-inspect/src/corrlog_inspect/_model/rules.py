"""Which scores are failures."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from counterfoil_core import InputError

MAX_RULES = 1000
MAX_RULE_LENGTH = 200

_GRADES = ("C", "I", "P", "N")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_RULE = re.compile(
    r"""(?P<scorer>[^\[\]<>=!{}"']+) (?:\[(?P<key>[^\[\]]+)\])? \s*
        (?P<comparison><=|>=|<|>|=) (?P<value>[^<>={}]+)""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_BOOLEANS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Rule:
    """`scorer=value` or `scorer[key]=value`, where the scorer `*` is any scorer."""

    text: str
    scorer: str
    key: str | None
    comparison: str
    value: str | float

    def operand(self, scorer: str, score: object) -> object:
        """The part of a score that this rule can judge, or None."""
        if self.scorer not in ("*", scorer):
            return None
        if self.key is not None:
            score = score.get(self.key) if isinstance(score, Mapping) else None
        if isinstance(score, str):
            return score if isinstance(self.value, str) else None
        return score if isinstance(score, int | float) and isinstance(self.value, float) else None

    def fails(self, scorer: str, score: object) -> bool:
        operand = self.operand(scorer, score)
        return operand is not None and _COMPARISONS[self.comparison](operand, self.value)


@dataclass(frozen=True)
class Rules:
    """A top-level "I" always fails. Declared rules can only add failures."""

    declared: tuple[Rule, ...] = ()

    @classmethod
    def parse(cls, texts: Iterable[str]) -> "Rules":
        """Each text holds any number of rules, parted by commas or line ends."""
        parts = {part.strip() for text in texts for part in re.split(r"[,\n]", text)} - {""}
        if len(parts) > MAX_RULES:
            raise InputError(f"there are {len(parts)} failure rules, and the limit is {MAX_RULES}")
        return cls(tuple(map(_parse_rule, sorted(parts))))

    @property
    def texts(self) -> list[str]:
        return [rule.text for rule in self.declared]

    def covers(self, scorer: str, score: object) -> bool:
        """Whether a score of this kind could be a failure at all."""
        return score in _GRADES or any(
            rule.operand(scorer, score) is not None for rule in self.declared
        )

    def failures(self, scores: Mapping[str, object]) -> dict[str, object]:
        """Each failed scorer with only the part of its value that failed.

        That part is a number or a word from a rule, so it cannot carry a prompt or an answer.
        """
        failed: dict[str, object] = {}
        for scorer, score in scores.items():
            broken = [rule for rule in self.declared if rule.fails(scorer, score)]
            if broken and isinstance(score, Mapping):
                failed[scorer] = {rule.key: score[rule.key] for rule in broken}
            elif broken or score == "I":
                failed[scorer] = score
        return failed


def _parse_rule(text: str) -> Rule:
    match = _RULE.fullmatch(text) if len(text) <= MAX_RULE_LENGTH and text.isprintable() else None
    if match is None:
        raise InputError(
            f"{text[:MAX_RULE_LENGTH]!r} is not a failure rule. Write one such as choice=N, "
            f"f1<0.5 or grader[score]=I, in at most {MAX_RULE_LENGTH} characters"
        )
    value = _parse_value(match["value"].strip())
    if isinstance(value, str) and match["comparison"] != "=":
        raise InputError(f"the failure rule {text!r} needs a number after {match['comparison']}")
    key = match["key"] and _unquoted(match["key"].strip())
    return Rule(text, match["scorer"].strip(), key, match["comparison"], value)


def _parse_value(text: str) -> str | float:
    if _NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return _BOOLEANS.get(text.lower(), _unquoted(text))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
