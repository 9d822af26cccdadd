"""GuardrailDecision, its ID, and the links that follow it."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from correctover_ibex._ibex.envelope import DIGEST, is_digest, is_real_time
from correctover_ibex._ibex.vocabulary import REFERENCE, USES_AT_DEPTH
from counterfoil_core import InputError, content_id

_UNBOUND = {"decision_id", "tool_call_id", "label", "estimated_cost_avoided", "cost_of_delay"}
_SETS = ("allowed_runtime_use", "evidence_refs")

Reference = Annotated[str, Meta(pattern=rf"^{REFERENCE}\Z")]
_Digest = Annotated[str, Meta(pattern=rf"^{DIGEST}\Z")]
_Short = Annotated[str, Meta(max_length=160)]
_RFC_3339 = r"(?ai)^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)\Z"
_Time = Annotated[str, Meta(pattern=_RFC_3339)]
_Retry = Literal["NEVER", "AFTER_REPAIR", "AFTER_REMEDIATION", "AFTER_APPROVAL", "WITH_BACKOFF"]


class _Money(Struct, forbid_unknown_fields=True):
    amount: Annotated[float, Meta(ge=0)]
    currency: Annotated[str, Meta(min_length=3, max_length=3)]


class _Estimate(_Money):
    method: Annotated[str, Meta(min_length=1, max_length=160)]


class _Decision(Struct, forbid_unknown_fields=True):
    schema_version: Literal[1]
    decision_id: Reference
    tool_call_id: Reference
    decision: Literal["ALLOW", "REPAIR", "SOFT_BLOCK", "HARD_BLOCK", "DEFER"]
    reason_code: Annotated[str, Meta(min_length=1, max_length=160)]
    policy_version: Annotated[str, Meta(min_length=1, max_length=200)]
    verifier_depth: Literal["D0", "D1", "D2", "D3"]
    allowed_runtime_use: list[str]
    trust_domain: Annotated[str, Meta(min_length=1, max_length=240)]
    evidence_refs: Annotated[list[_Digest], Meta(min_length=1, max_length=32)]
    issued_at: _Time
    claim_ceiling: _Short | None
    permitted_next_transition: _Short | None
    label: _Short | None = None
    failure_class: _Short | None = None
    violated_boundary: Annotated[str, Meta(max_length=240)] | None = None
    severity: Literal["INFO", "LOW", "MEDIUM", "HIGH", "CRITICAL"] | None = None
    retry_policy: _Retry | None = None
    suggested_replan_constraint: dict[str, Any] | None = None
    required_remediation: dict[str, Any] | None = None
    recompute_mode: _Short | None = None
    expires_at: _Time | None = None
    continuation_id: Annotated[str, Meta(max_length=200)] | None = None
    action_id: _Digest | None = None
    estimated_cost_avoided: _Estimate | None = None
    cost_of_delay: _Money | None = None

    def __post_init__(self) -> None:
        uses = set(self.allowed_runtime_use)
        if not uses <= set(USES_AT_DEPTH["D3"]):
            raise ValueError("allowed_runtime_use holds an unknown use")
        if self.decision == "HARD_BLOCK" and uses - {"AUDIT_LOG"}:
            raise ValueError("a HARD_BLOCK may grant only AUDIT_LOG")
        for name in _SETS:
            if len(set(members := getattr(self, name))) < len(members):
                raise ValueError(f"{name} holds a duplicate")
        if not all(map(is_real_time, filter(None, [self.issued_at, self.expires_at]))):
            raise ValueError("issued_at and expires_at must be real times")
        if _holds_float([self.suggested_replan_constraint, self.required_remediation]):
            raise ValueError("the bound part of a decision may hold no float")


def _holds_float(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_holds_float, value))
    return isinstance(value, float)


def _require_digest(name: str, value: object) -> None:
    if not is_digest(value):
        raise InputError(f"{name} must be sha256: and 64 lower-case hex digits")


def canonical_decision_id(action_id: str, decision: Mapping[str, Any]) -> str:
    """The `decision_id` of a decision on an action. Raises InputError if Ibex would reject it."""
    _require_digest("action_id", action_id)
    try:
        parsed = msgspec.convert(decision, _Decision)
    except msgspec.ValidationError as error:
        raise InputError(f"malformed guardrail decision: {error}") from None
    if parsed.action_id not in (None, action_id):
        raise InputError("malformed guardrail decision: it names another action_id")
    bound = {member: value for member, value in decision.items() if member not in _UNBOUND}
    return content_id(bound | {"action_id": action_id} | {s: sorted(bound[s]) for s in _SETS})


def build_guardrail_decision(
    action_id: str,
    *,
    decision: str,
    reason_code: str,
    policy_version: str,
    verifier_depth: str,
    allowed_runtime_use: Sequence[str],
    trust_domain: str,
    claim_ceiling: str | None,
    permitted_next_transition: str | None,
    evidence_refs: Sequence[str],
    issued_at: str,
    tool_call_id: str | None = None,
    **optional: Any,
) -> dict[str, Any]:
    """A decision that passes Ibex's schema, with its `decision_id` set.

    `optional` takes the schema's other members, such as `severity`; None leaves one out.
    """
    record = {
        "schema_version": 1,
        "decision_id": action_id,
        "action_id": action_id,
        "tool_call_id": tool_call_id or action_id,
        "decision": decision,
        "reason_code": reason_code,
        "policy_version": policy_version,
        "verifier_depth": str(verifier_depth),
        "allowed_runtime_use": list(allowed_runtime_use),
        "trust_domain": trust_domain,
        "claim_ceiling": claim_ceiling,
        "permitted_next_transition": permitted_next_transition,
        "evidence_refs": list(evidence_refs),
        "issued_at": issued_at,
    } | {member: value for member, value in optional.items() if value is not None}
    record["decision_id"] = canonical_decision_id(action_id, record)
    if excess := set(allowed_runtime_use) - set(USES_AT_DEPTH[verifier_depth]):
        raise InputError(f"depth {verifier_depth} may not grant {', '.join(sorted(excess))}")
    return record


def _link(record_type: str, upstream_id: str, payload: Any) -> dict[str, str]:
    _require_digest("the upstream ID", upstream_id)
    if _holds_float(payload):
        raise InputError("Ibex allows no float in a link's payload: give it as text, or in cents")
    link = {
        "record_type": record_type,
        "upstream_id": upstream_id,
        "payload_ref": content_id(payload),
    }
    return link | {"id": content_id(link)}


def build_outcome_link(decision_id: str, payload: Any) -> dict[str, str]:
    """The chain link from a decision to what was then done. Its ID is the member `id`."""
    return _link("execution_outcome", decision_id, payload)


def build_audit_link(outcome_id: str, payload: Any) -> dict[str, str]:
    """The chain link from an outcome to its audit record. Its ID is the member `id`."""
    return _link("audit_record", outcome_id, payload)
