"""Credentials in any value, such as a call's arguments."""

import re
from typing import Any

from correctover_ibex._engine.call import Call
from correctover_ibex._engine.findings import findings_of
from correctover_ibex._engine.markers import flag_match, spellings
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import Scope
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns import PatternSet
from correctover_ibex._policy.compiled import ToolPolicy
from correctover_ibex._reading.output import output_bytes, parse_json
from correctover_ibex._rules import secrets

_CREDENTIALS = PatternSet(secrets.RULES, Scope.ANYWHERE)
_PLACEHOLDER = re.compile(rb"\[REDACTED:[a-z0-9_]+\]")


def credentials_in(value: Any, policy: ToolPolicy) -> tuple[Finding, ...]:
    """A finding for each kind of credential that the policy does not allow, worst first."""
    call = Call(VerificationRequest("", None, value), policy, output_bytes(value))
    texts = spellings(call)
    for rule, _, pattern in _CREDENTIALS.scan(texts[-1]):
        call.data = parse_json(call.text)[0]
        flag_match(call, rule, pattern, texts)
    return findings_of(call) if call.flags else ()


def holds_placeholder(value: Any) -> bool:
    """Whether a value holds what the severity `redact` puts in the place of a find."""
    return _PLACEHOLDER.search(output_bytes(value)) is not None
