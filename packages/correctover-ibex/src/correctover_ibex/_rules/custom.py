"""The user's own patterns and rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from inspect import iscoroutinefunction

from correctover_ibex._engine.call import Call
from correctover_ibex._engine.markers import flag_match, strings_in
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import Rule
from correctover_ibex._patterns import user_pattern
from correctover_ibex._policy.tables import CustomRule
from counterfoil_core import InputError

FORBIDDEN = Rule(
    "integrity.forbidden_pattern",
    "The output matches a pattern that the policy or the request forbids.",
    kind="forbidden",
)
CHECK_FAILED = Rule(
    "integrity.check_failed",
    "A rule or validator raised an exception, so the output is not fully checked.",
    kind="unchecked",
)
RULES = [FORBIDDEN, CHECK_FAILED]

Test = str | Callable[[VerificationRequest], object]


def custom_rule(rule: CustomRule) -> tuple[Rule, Test]:
    if rule.pattern is not None:
        pattern = user_pattern(rule.pattern, f"the pattern of {rule.id}")
        return Rule(rule.id, rule.summary, rule.severity, "forbidden"), pattern
    if not callable(rule.check) or iscoroutinefunction(rule.check):
        raise InputError(f"the check of {rule.id} must be a Python function that is not async")
    return Rule(rule.id, rule.summary, rule.severity), rule.check


def forbidden_patterns(patterns: Sequence[str]) -> list[str]:
    if not isinstance(patterns, list | tuple):
        raise InputError("forbidden_patterns must be a list of patterns")
    return [user_pattern(p, f"forbidden_patterns[{n}]", "(?i)") for n, p in enumerate(patterns)]


def patterns_in_force(call: Call) -> list[tuple[Rule, str]]:
    forbidden = call.policy.forbidden + forbidden_patterns(call.request.forbidden_patterns or ())
    own = [(rule, test) for rule, test in call.policy.custom if isinstance(test, str)]
    return [(FORBIDDEN, pattern) for pattern in forbidden] + own


def check(call: Call, texts: list[bytes], joined: list[bytes]) -> None:
    if patterns := patterns_in_force(call):
        texts = texts + strings_in(call, texts[-1]) + joined
    for rule, pattern in patterns:
        flag_match(call, rule, pattern, texts)
    for rule, test in call.policy.custom:
        if isinstance(test, str) or call.policy.severities.get(rule.id) == "off":
            continue
        try:
            if test(replace(call.request, tool_output=call.text.decode())):
                call.flag(rule)
        except Exception as error:
            call.flag(CHECK_FAILED, detail=f"{rule.id} raised {type(error).__name__}")
