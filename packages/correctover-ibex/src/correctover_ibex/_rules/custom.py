"""The user's own patterns and rules."""

from correctover_ibex._model.rule import Rule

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
