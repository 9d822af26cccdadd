"""Every built-in rule."""

import json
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
    messages,
    pages,
    records,
    schema,
    secrets,
    services,
    structure,
)

_FAMILIES = (
    structure,
    schema,
    identity,
    records,
    envelopes,
    crashes,
    commands,
    services,
    messages,
    pages,
    secrets,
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

# Raise the number when a rule's code changes. A changed declaration changes the digest by itself.
_DECLARED = [
    (r.id, r.severity, r.kind, [(s.name, p) for s, p in r.patterns], r.unless, r.unless_near)
    for r in RESULT_RULES
]
RULES_VERSION = f"4+{sha256(json.dumps(_DECLARED).encode()).hexdigest()[:12]}"
