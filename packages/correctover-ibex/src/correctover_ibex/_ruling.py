"""A verdict in Ibex's words."""

from functools import lru_cache

from correctover_ibex._ibex.decision import USES_AT_DEPTH
from correctover_ibex._rules.rule import HAZARDS
from correctover_ibex._verdict import VerificationVerdict
from counterfoil_core import canonical_json

_MEMBERS = ("severity", "retry_policy", "claim_ceiling", "permitted_next_transition")
_RULINGS = {
    "ALLOW": ("INFO", None, "no_failure_found", "CONTINUE"),
    "DEFER": ("MEDIUM", "AFTER_APPROVAL", "unverified", "REVIEW"),
    "SOFT_BLOCK": ("HIGH", "AFTER_REMEDIATION", "unverified", "REPLAN"),
    "HARD_BLOCK": ("CRITICAL", "NEVER", "unverified", "STOP"),
}
_NEVER_RETRIED = HAZARDS | {"authority"}


@lru_cache(maxsize=1024)
def _form(ruling: str, reason: str, depth: str, version: str, scope: str) -> str:
    """A decision's canonical text, with blanks for the three members that differ for each call."""
    acts = ruling in ("ALLOW", "SOFT_BLOCK")
    record = dict(zip(_MEMBERS, _RULINGS[ruling], strict=True)) | {
        "schema_version": 1,
        "decision": ruling,
        "reason_code": reason,
        "policy_version": version,
        "verifier_depth": str(depth),
        "allowed_runtime_use": USES_AT_DEPTH[depth if acts else "D0"],
        "trust_domain": scope[:240],
        "action_id": "%s",
        "evidence_refs": ["%s"],
        "issued_at": "%s",
    }
    return canonical_json(record).decode()


def decision_text(action_id: str, verdict: VerificationVerdict, version: str, scope: str) -> bytes:
    """The canonical bytes that `decision_id` covers."""
    if verdict.ibex_decision == "ALLOW":
        ruling, reason = "ALLOW", "allowed"
    elif verdict.ibex_decision == "ESCALATE":
        worst = verdict.findings[0]
        ruling, reason = "DEFER", "low_confidence" if worst.severity == "warn" else worst.rule
    else:
        hard = [finding for finding in verdict.findings if finding.kind in _NEVER_RETRIED]
        ruling, reason = "HARD_BLOCK" if hard else "SOFT_BLOCK", (hard or verdict.findings)[0].rule
    form = _form(ruling, reason, verdict.verifier_depth, version, scope)
    return (form % (action_id, verdict.proof_hash, verdict.timestamp)).encode()
