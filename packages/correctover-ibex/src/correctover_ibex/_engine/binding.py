"""What `proof_hash` covers. The manual spells it out, and stored proofs depend on it."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace as changed

from correctover_ibex._engine.call import Declared, declared_in
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.verdict import Basis, Finding
from correctover_ibex._policy.contracts import described
from correctover_ibex._reading.output import plain
from correctover_ibex._reading.reader import Reading, read
from counterfoil_core import CanonicalError, InputError, content_id, lossless, lossless_id

CONTEXT = (
    "agent_role",
    "task_description",
    "crew_id",
    "provider_name",
    "model_name",
    "latency_ms",
    "token_usage",
    "timestamp",
    "expected_output_schema",
    "max_allowed_latency_ms",
    "max_allowed_tokens",
    "forbidden_patterns",
    "cost_usd",
    "finish_reason",
    "is_error",
    "answered",
    "tool_call_id",
    "caller_identity",
    "tool_identity",
)
_context_of = attrgetter(*CONTEXT)
_SCHEMA = CONTEXT.index("expected_output_schema") - len(CONTEXT)


class Evidence(Struct):
    """A request as a proof can carry it, so that both get one verdict."""

    request: VerificationRequest
    reading: Reading
    attached: Sequence[str]
    declared: Declared | None
    input_id: str
    facts: list[Any]
    """The tool's name, the digests of its input and output, and the context."""


def evidence_of(request: VerificationRequest, reading: Reading) -> Evidence:
    if isinstance(request.tool_output, BaseException):
        request = replace(request, is_error=True)
    if request.token_usage is not None and type(request.token_usage) is not dict:
        request = replace(request, token_usage=plain(request.token_usage))
    try:
        input_id = content_id(request.tool_input)
    except CanonicalError:
        request = replace(request, tool_input=lossless(request.tool_input))
        input_id = content_id(request.tool_input)
    facts = [request.tool_name, input_id, sha256(reading.text).hexdigest(), *_context_of(request)]
    if request.expected_output_schema is not None:
        facts[_SCHEMA] = described(request.expected_output_schema)
    attached: Sequence[str] = reading.printed
    if request.attached:
        reading, attached = _with_attached(reading, request.attached)
    declared = None if request.tool_definition is None else declared_in(request.tool_definition)
    return Evidence(request, reading, attached, declared, input_id, facts)


def _with_attached(reading: Reading, values: Sequence[Any]) -> tuple[Reading, list[str]]:
    if not isinstance(values, list | tuple):
        raise InputError("attached must be a list of values")
    texts = list(reading.printed)
    for other in map(read, values):
        if other.unread or other.is_too_large:
            return changed(reading, unread=other.unread or "what is attached is too large"), []
        texts += [other.text.decode(), *other.printed]
    return reading, texts


def proof_hash(
    rules_version: str,
    basis: Basis,
    action_id: str,
    evidence: Evidence,
    findings: Sequence[Finding],
    version: int = 2,
) -> str:
    terms = basis.terms
    covered: list[Any] = [rules_version, basis.policy.digest, action_id]
    covered += (terms.authorized_action_id, terms.args_digest, *evidence.facts)
    if version == 1:
        return lossless_id(covered + [[f.rule, f.severity, f.where] for f in findings])
    attached = lossless_id(list(evidence.attached)) if evidence.attached else None
    declared = evidence.declared.digest if evidence.declared else None
    covered += (attached, declared, terms.salt, basis.checked)
    for f in findings:
        covered.append([f.rule, f.severity, f.where, f.kind, f.message])
    return lossless_id(covered)
