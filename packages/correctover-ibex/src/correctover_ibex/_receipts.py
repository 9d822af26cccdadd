"""Every ledger entry that a verifier or a run writes. None holds a call's input or output."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import counterfoil_core
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.salt import salted
from correctover_ibex._model.verdict import Decision, Finding
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
from correctover_ibex._runs.permit import Permit

if TYPE_CHECKING:
    from counterfoil_core import Entry, Ledger, Receipt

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
_TYPES = {
    "start": "run.start",
    "end": "run.end",
    "authorization": "tool.authorize",
    "approval": "tool.approve",
    "outcome": "tool.call",
    "override": "tool.release",
    "withheld": "tool.withhold",
    "cancelled": "tool.cancel",
    "bookkeeping": "run.note",
}
# A finding's own message may name a place in the content. A rule's summary never does.
_SENTENCES = {rule.id: rule.summary for rule in RULES}


def name_of(text: object) -> str:
    return str(text)[:_MAX_NAME].encode("utf-8", "backslashreplace").decode()


def _because(findings: Sequence[Finding]) -> str:
    sentence = _SENTENCES.get(findings[0].rule, findings[0].message)
    return sentence if sentence[1:2].isupper() else sentence[0].lower() + sentence[1:]


def _findings(findings: Sequence[Finding], passed: bool) -> dict[str, Any]:
    severities = {finding.rule: finding.severity for finding in reversed(findings)}
    sentences = {f.rule: _SENTENCES.get(f.rule, f.message) for f in findings}
    return {
        "rules": [] if passed else list(sentences),
        "severities": severities,
        "findings": sentences,
    }


class Recorder:
    """Writes the receipts of one run, or of calls outside any. Without a ledger it writes none."""

    run_id: str | None = None
    principal: str | None = None

    def __init__(self, policy: Policy, ledger: "Ledger | None") -> None:
        self.policy, self.ledger, self.origin = policy, ledger, self

    def of_run(self, run_id: str, principal: str | None) -> Self:
        recorder = copy.copy(self)
        recorder.run_id, recorder.principal = run_id, principal
        return recorder

    def write(self, entry: "Entry") -> "Receipt | None":
        assert self.ledger is not None
        return self.ledger.append(entry)

    def entry(
        self,
        step: Step,
        decision: Decision,
        facts: dict[str, Any],
        envelope: dict[str, str] | None = None,
    ) -> "Entry":
        """An action for ALLOW, a correction for BLOCK and an unknown for ESCALATE."""
        metadata = {"source": "correctover-ibex", "step": step, "run_id": self.run_id} | facts
        metadata = {name: value for name, value in metadata.items() if value is not None}
        for name in metadata.keys() & {"tool", "tool_call_id", "by"}:
            metadata[name] = name_of(metadata[name])
        agent = envelope["caller_identity"] if envelope else self.policy.caller
        target = envelope["tool_identity"] if envelope else metadata.get("tool")
        shared: dict[str, Any] = {"agent": agent, "metadata": metadata}
        if self.principal is not None:
            kind, colon, _ = self.principal.partition(":")
            shared["principal"] = self.principal, kind if colon and kind else "user"
        reason = ", ".join(facts.get("rules", ())) or step
        entry = counterfoil_core.Entry
        if decision == "ALLOW":
            return entry.action(type=_TYPES[step], target=target, **shared)
        if decision == "ESCALATE":
            return entry.unknown(subject=target or step, note=reason, **shared)
        return entry.correction(type=_TYPES[step], target=target, reason=reason, **shared)

    def start(self) -> "Entry":
        facts = {
            "policy_digest": self.policy.digest,
            "policy_version": self.policy.version,
            "rules_version": RULES_VERSION,
            "summary": f"The run started under the policy {self.policy.version}.",
        }
        return self.entry("start", "ALLOW", facts)

    def authorization(self, permit: Permit, approval: str | None) -> "Entry":
        tool = name_of(permit.tool_name)
        facts = about(permit) | _findings(permit.findings, permit.passed)
        facts |= {
            "decision": permit.ibex_decision,
            "action_id": salted(permit.salt, permit.action_id),
            "decision_id": permit.decision_id,
            "policy_digest": self.policy.digest,
            "receipt": approval,
        }
        if not permit.passed:
            done = "denied" if permit.ibex_decision == "BLOCK" else "held for approval"
            facts["summary"] = f"A call of {tool} was {done}: {_because(permit.findings)}"
            facts["from_call"] = permit.from_call
        elif approval is not None:
            facts["summary"] = f"A call of {tool} was allowed, since it had been approved."
        return self.entry("authorization", permit.ibex_decision, facts, permit.envelope)

    def outcome(self, result: IbexVerdictResult, call: str) -> "Entry":
        salt, tool, findings = result.salt, name_of(result.tool_name), result.findings
        assert salt is not None, "a result that gets a receipt must be salted"
        facts = _findings(findings, result.passed) | {
            "tool": tool,
            "tool_call_id": result.tool_call_id,
            "call": call,
            "decision": result.ibex_decision,
            "action_id": salted(salt, result.action_id),
            "decision_id": result.decision_id,
            "proof_hash": result.verdict.proof_hash,
            "policy_digest": self.policy.digest,
            "rules_version": RULES_VERSION,
        }
        if result.authorized_action_id is not None:
            facts["authorized_action_id"] = salted(salt, result.authorized_action_id)
        if findings:
            verbs = {"ALLOW": "passed with a warning", "ESCALATE": "was held for review"}
            verb = (
                "was redacted" if str(findings[0].severity) == "redact" and result.passed else None
            )
            verb = verb or verbs.get(result.ibex_decision, "failed its check")
            facts["summary"] = f"The result of {tool} {verb}: {_because(findings)}"
        return self.entry("outcome", result.ibex_decision, facts, result.envelope)

    def withheld(self, result: IbexVerdictResult, call: str | None) -> "Entry":
        """A result that was kept from the model although its verdict was ALLOW."""
        summary = f"The result of {name_of(result.tool_name)} was withheld: "
        facts = _findings(result.findings, False) | _about_result(result, call)
        facts["summary"] = summary + _because(result.findings)
        return self.entry("withheld", "BLOCK", facts, result.envelope)

    def override(self, stopped: Permit | IbexVerdictResult, call: str | None, by: str) -> "Entry":
        tool = name_of(stopped.tool_name)
        if isinstance(stopped, Permit):
            facts = about(stopped) | {"receipt": stopped._receipt_id}
            summary = f"A call of {tool} was let through by {name_of(by)}, though it was stopped."
        else:
            facts = _about_result(stopped, call)
            summary = f"The result of {tool} was let through by {name_of(by)}, though it failed."
        facts |= {"by": by, "summary": summary}
        return self.entry("override", "ALLOW", facts, stopped.envelope)


def about(permit: Permit) -> dict[str, Any]:
    return {"tool": permit.tool_name, "tool_call_id": permit.tool_call_id, "call": permit.call}


def _about_result(result: IbexVerdictResult, call: str | None) -> dict[str, Any]:
    return {
        "tool": result.tool_name,
        "call": call,
        "decision_id": result.decision_id,
        "receipt": result.receipt.id if result.receipt else None,
    }
