"""Every built-in rule."""

from hashlib import sha256

from correctover_ibex._model.rule import DIMENSIONS
from correctover_ibex._rules import (
    budgets,
    calls,
    commands,
    crashes,
    custom,
    envelopes,
    identity,
    instructions,
    languages,
    messages,
    pages,
    schema,
    secrets,
    services,
    structure,
    tokens,
)

_FAMILIES = (
    structure,
    schema,
    identity,
    envelopes,
    crashes,
    commands,
    services,
    languages,
    messages,
    pages,
    secrets,
    tokens,
    instructions,
    custom,
    budgets,
)
RESULT_RULES = tuple(
    sorted(
        (rule for family in _FAMILIES for rule in family.RULES),
        key=lambda rule: DIMENSIONS.index(rule.dimension),
    )
)
RULES = (*calls.RULES, *RESULT_RULES)

# Raise the number when a check changes. A changed declaration changes the digest by itself.
_DECLARED = [
    f"{rule.id} {rule.severity} {rule.kind} {rule.unless} {rule.unless_near} {rule.unless_asked}"
    + "".join(f"\n{pattern.scope.value} {pattern.text}" for pattern in rule.patterns)
    for rule in RESULT_RULES
]
RULES_VERSION = "5+" + sha256("\n".join(_DECLARED).encode()).hexdigest()[:12]
