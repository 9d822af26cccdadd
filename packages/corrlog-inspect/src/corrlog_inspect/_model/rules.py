"""Which scores are failures."""

import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from counterfoil_core import InputError

RULES_METADATA = "corrlog_failures"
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
_NAME = re.compile(r"[\w.-]{1,40}")
_BOOLEANS = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Rule:
    """`scorer=value` or `scorer[key]=value`, where `*` is any scorer or any key."""

    text: str
    scorer: str
    key: str | None
    comparison: str
    value: str | float

    def operands(self, scorer: str, score: object) -> dict[str | None, object]:
        """The parts of a score that this rule can judge, by their keys."""
        if self.scorer not in ("*", scorer):
            return {}
        parts: dict[str | None, object] = {None: score}
        if self.key is not None:
            parts = dict(score) if isinstance(score, Mapping) else {}
            if self.key != "*":
                parts = {self.key: parts.get(self.key)}
        kind = str if isinstance(self.value, str) else int | float
        return {key: part for key, part in parts.items() if isinstance(part, kind)}

    def broken(self, scorer: str, score: object) -> dict[str | None, object]:
        holds = _COMPARISONS[self.comparison]
        operands = self.operands(scorer, score)
        return {key: part for key, part in operands.items() if holds(part, self.value)}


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
        return score in _GRADES or any(rule.operands(scorer, score) for rule in self.declared)

    def failures(self, scores: Mapping[str, object]) -> dict[str, object]:
        """Each failed scorer with only the part of its value that failed.

        That part is a number or a word from a rule, so it cannot carry a prompt or an answer.
        """
        failed: dict[str, object] = {}
        for scorer, score in scores.items():
            broken: dict[str | None, object] = {}
            for rule in self.declared:
                broken |= rule.broken(scorer, score)
            if broken and isinstance(score, Mapping):
                named = {rule.key for rule in self.declared}
                failed[scorer] = {
                    key: part
                    for key, part in broken.items()
                    # A wildcard also finds keys that a scorer made from the sample's text.
                    if key in named or _NAME.fullmatch(key or "")
                }
            elif broken or score == "I":
                failed[scorer] = score
        return failed

    def was_flipped(self, scorer: str, score: object, former: Iterable[object]) -> bool:
        """Whether a score's former values show that it was edited into a failure or out of one."""
        values = [score, *(value for value in former if value != "UNCHANGED")]
        return len({bool(self.failures({scorer: value})) for value in values}) > 1


def still_holds(score: object, failed_part: object) -> bool:
    """Whether a score has the value that `Rules.failures` gave for it."""
    if isinstance(score, dict) and isinstance(failed_part, dict):
        return failed_part.items() <= score.items()
    return score == failed_part


def rules_of_task(task: str, metadata: Mapping[str, object] | None) -> list[str]:
    """The failure rules that a task declares for itself."""
    declared = (metadata or {}).get(RULES_METADATA, [])
    texts = [declared] if isinstance(declared, str) else declared
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"the metadata {RULES_METADATA!r} of the task {task} must be text or a list "
            'of texts, such as ["f1<0.5"]'
        )
    return list(texts)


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
