"""What each receipt says. Its facts hold nothing of a call's input or output."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.salt import salted
from correctover_ibex._model.verdict import Decision, Finding
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.tickets import Ticket

Step = Literal[
    "start",
    "authorization",
    "approval",
    "outcome",
    "override",
    "withheld",
    "cancelled",
    "end",
    "bookkeeping",
]
_MAX_NAME = 256
# A finding's own message may name a place in the content. A rule's summary never does.
_SENTENCES = {rule.id: rule.summary for rule in RULES}
_FATES = {"ALLOW": "passed with a warning", "ESCALATE": "was held", "BLOCK": "failed its check"}


class Note(Struct):
    """A receipt that is not written yet: an action, a correction or an unknown, by `decision`."""

    step: Step
    decision: Decision
    facts: dict[str, Any]
    envelope: dict[str, str] | None = None
    content: dict[str, Any] | None = None
    """What goes to the content folder, if there is one. It never goes to the ledger."""
    started_ns: int | None = None


def name_of(text: object) -> str:
    return str(text)[:_MAX_NAME].encode("utf-8", "backslashreplace").decode()


def _because(findings: Sequence[Finding]) -> str:
    sentence = _SENTENCES.get(findings[0].rule, findings[0].message)
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]


def _findings(findings: Sequence[Finding], passed: bool) -> dict[str, Any]:
    sentences = {found.rule: _SENTENCES.get(found.rule, found.message) for found in findings}
    return {
        "rules": [] if passed else list(sentences),
        "severities": {found.rule: found.severity for found in reversed(findings)},
        "findings": sentences,
    }


def _about(permit: Permit) -> dict[str, Any]:
    return {"tool": permit.tool_name, "tool_call_id": permit.tool_call_id, "call": permit.call}


def _answering(result: IbexVerdictResult) -> dict[str, Any]:
    return {
        "tool": result.tool_name,
        "call": result.call,
        "decision_id": result.decision_id,
        "receipt": result.receipt.id if result.receipt else None,
    }


def start(policy: Policy) -> Note:
    facts = {
        "policy_digest": policy.digest,
        "policy_version": policy.version,
        "rules_version": RULES_VERSION,
        "summary": f"The run started under the policy {policy.version}.",
    }
    return Note("start", "ALLOW", facts)


def end(failed: bool) -> Note:
    summary = "The run ended with an exception." if failed else "The run ended."
    return Note("end", "ALLOW", {"summary": summary, "status": "error" if failed else "success"})


def authorization(permit: Permit, approval: str | None) -> Note:
    tool = name_of(permit.tool_name)
    facts = _about(permit) | _findings(permit.findings, permit.passed)
    facts |= {
        "decision": permit.ibex_decision,
        "action_id": salted(permit.salt, permit.action_id),
        "decision_id": permit.decision_id,
        "policy_digest": permit.proposal.policy.digest,
        "receipt": approval,
    }
    if not permit.passed:
        done = "denied" if permit.ibex_decision == "BLOCK" else "held for approval"
        facts["summary"] = f"A call of {tool} was {done}: {_because(permit.findings)}"
        facts["from_call"] = permit.from_call
    elif approval is not None:
        facts["summary"] = f"A call of {tool} was allowed, since it had been approved."
    elif permit.findings:
        facts["summary"] = (
            f"A call of {tool} was allowed with a warning: {_because(permit.findings)}"
        )
    content = {"input": permit.proposal.arguments}
    return Note("authorization", permit.ibex_decision, facts, permit.envelope, content)


def approval(
    held: Ticket, done: Literal["approved", "refused", "approved too late"], by: str
) -> Note:
    facts = {name: getattr(held, name) for name in ("tool", "tool_call_id", "call", "receipt")}
    facts |= {"by": by, "summary": f"A call of {name_of(held.tool)} was {done} by {by}."}
    if done == "approved":
        return Note("approval", "ALLOW", facts)
    return Note("approval", "BLOCK", facts | {"rules": ["action.not_approved"]})


def outcome(request: VerificationRequest, result: IbexVerdictResult, policy: Policy) -> Note:
    findings = result.findings
    facts = _findings(findings, result.passed) | {
        "tool": result.tool_name,
        "tool_call_id": result.tool_call_id,
        "call": result.call,
        "decision": result.ibex_decision,
        "policy_digest": policy.digest,
        "rules_version": RULES_VERSION,
    }
    if (salt := result.salt) is not None:  # an unsalted digest would confirm a guess
        facts["action_id"] = salted(salt, result.action_id)
        facts |= {"decision_id": result.decision_id, "proof_hash": result.verdict.proof_hash}
        if result.authorized_action_id is not None:
            facts["authorized_action_id"] = salted(salt, result.authorized_action_id)
    if findings:
        fate = (
            "was redacted"
            if result.passed and result.needs_redaction
            else _FATES[result.ibex_decision]
        )
        facts["summary"] = f"The result of {name_of(result.tool_name)} {fate}: {_because(findings)}"
    content = {"input": request.tool_input, "output": request.tool_output}
    return Note("outcome", result.ibex_decision, facts, result.envelope, content, result.started_ns)


def unchecked(request: VerificationRequest, call: str, cause: str) -> Note:
    tool = name_of(request.tool_name)
    facts = {
        "tool": tool,
        "tool_call_id": request.tool_call_id,
        "call": call,
        "rules": ["unchecked"],
        "summary": f"The result of {tool} could not be checked: the check raised {cause}.",
    }
    return Note("outcome", "ESCALATE", facts)


def cancelled(permit: Permit) -> Note:
    summary = f"A call of {name_of(permit.tool_name)} was cancelled before it gave a result."
    facts = _about(permit) | {"rules": ["cancelled"], "summary": summary}
    return Note("cancelled", "ESCALATE", facts, permit.envelope)


def withheld(result: IbexVerdictResult) -> Note:
    summary = f"The result of {name_of(result.tool_name)} was withheld: {_because(result.findings)}"
    facts = _findings(result.findings, False) | _answering(result) | {"summary": summary}
    return Note("withheld", "BLOCK", facts, result.envelope)


def override(stopped: Permit | IbexVerdictResult, by: str) -> Note:
    tool = name_of(stopped.tool_name)
    if isinstance(stopped, Permit):
        facts = _about(stopped) | {"receipt": stopped._receipt_id}
        summary = f"A call of {tool} was let through by {by}, though it had been stopped."
    else:
        facts = _answering(stopped)
        summary = f"The result of {tool} was let through by {by}, though it had not passed."
    return Note("override", "ALLOW", facts | {"by": by, "summary": summary}, stopped.envelope)
