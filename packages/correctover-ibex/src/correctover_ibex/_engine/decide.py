"""A call's envelope, and from its findings to a decision, in our words and in Ibex's."""

import time
from functools import lru_cache
from hashlib import sha256

from correctover_ibex._ibex.envelope import ACTION_ENVELOPE_V1_CONTEXT, checked, identity_of_tool
from correctover_ibex._ibex.vocabulary import USES_AT_DEPTH
from correctover_ibex._model.request import check_tool_name
from correctover_ibex._model.rule import HAZARDS
from correctover_ibex._model.verdict import Decision, Finding
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._policy.tool import ToolPolicy
from counterfoil_core import canonical_json

_MEMBERS = ("severity", "retry_policy", "claim_ceiling", "permitted_next_transition")
_RULINGS = {
    "ALLOW": ("INFO", None, "no_failure_found", "CONTINUE"),
    "DEFER": ("MEDIUM", "AFTER_APPROVAL", "unverified", "REVIEW"),
    "SOFT_BLOCK": ("HIGH", "AFTER_REMEDIATION", "unverified", "REPLAN"),
    "HARD_BLOCK": ("CRITICAL", "NEVER", "unverified", "STOP"),
}
_NEVER_RETRIED = HAZARDS | {"authority"}


def envelope_of(
    policy: Policy,
    tool_name: str,
    tool_identity: str | None,
    caller: str | None,
    args_digest: str,
    deadline: str | None,
) -> tuple[bytes, str]:
    """An envelope's canonical bytes and its `action_id`. No value that Ibex accepts is escaped."""
    check_tool_name(tool_name)
    if tool_identity is None:
        tool = identity_of_tool(tool_name)
    else:
        tool = checked("tool_identity", tool_identity)
    caller = policy.caller if caller is None else checked("caller_identity", caller)
    expiry = ""
    if deadline is not None:
        expiry = f'"authorization_deadline":"{checked("authorization_deadline", deadline)}",'
    text = (
        f'{{"@context":"{ACTION_ENVELOPE_V1_CONTEXT}","args_digest":"{args_digest}",{expiry}'
        f'"caller_identity":"{caller}","policy_version":"{policy.version}",'
        f'"resource_scope":"{policy.scope}","tool_identity":"{tool}"}}'
    ).encode()
    return text, "sha256:" + sha256(text).hexdigest()


@lru_cache(maxsize=1)
def timestamp_of(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def decide(findings: tuple[Finding, ...], confidence: float, policy: ToolPolicy) -> Decision:
    severities = {finding.severity for finding in findings}
    if "block" in severities:
        return "BLOCK"
    if "escalate" in severities or confidence < policy.settings.min_confidence:
        return "ESCALATE"
    return "ALLOW"


@lru_cache(maxsize=1024)
def _form(ruling: str, reason: str, depth: str, version: str, scope: str) -> tuple[str, ...]:
    """A decision's canonical text, cut where the three members stand that differ for each call."""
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
    return tuple(canonical_json(record).decode().split("%s"))


def decision_text(
    action_id: str,
    decision: Decision,
    findings: tuple[Finding, ...],
    evidence: str,
    depth: str,
    issued_at: str,
    policy: Policy,
) -> bytes:
    """The canonical bytes that `decision_id` covers. `findings` come worst first."""
    if decision == "ALLOW":
        ruling, reason = "ALLOW", "allowed"
    elif decision == "ESCALATE":
        worst = findings[0]
        ruling, reason = (
            "DEFER",
            "low_confidence" if worst.severity in ("warn", "redact") else worst.rule,
        )
    else:
        hard = [finding for finding in findings if finding.kind in _NEVER_RETRIED]
        ruling, reason = "HARD_BLOCK" if hard else "SOFT_BLOCK", (hard or findings)[0].rule
    first, second, third, last = _form(ruling, reason, depth, policy.version, policy.scope)
    return f"{first}{action_id}{second}{evidence}{third}{issued_at}{last}".encode()
