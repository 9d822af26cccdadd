"""A result as a ledger entry: digests and rule IDs, and nothing of the input or output."""

from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._rules.catalogue import RULES_VERSION
from counterfoil_core import Entry, Ledger

_MAX_NAME = 256


def _name(text: object) -> str:
    return str(text)[:_MAX_NAME].encode("utf-8", "backslashreplace").decode()


def entry_of(result: IbexVerdictResult) -> Entry:
    verdict = result.verdict
    severities = {finding.rule: finding.severity for finding in verdict.findings}
    stopping = [] if result.passed else list(severities)
    metadata = {
        "source": "correctover-ibex",
        "tool": _name(result.tool_name),
        "decision": verdict.ibex_decision,
        "rules": stopping,
        "severities": severities,
        "action_id": result.action_id,
        "decision_id": result.decision_id,
        "proof_hash": verdict.proof_hash,
        "policy_digest": verdict._basis.policy.digest,
        "rules_version": RULES_VERSION,
    }
    if result.tool_call_id is not None:
        metadata["tool_call_id"] = _name(result.tool_call_id)
    if result.authorized_action_id is not None:
        metadata["authorized_action_id"] = result.authorized_action_id
    agent, target = result.envelope["caller_identity"], result.envelope["tool_identity"]
    if result.passed:
        return Entry.action(agent=agent, type="tool.call", target=target, metadata=metadata)
    reason = ", ".join(stopping)
    if verdict.ibex_decision == "ESCALATE":
        return Entry.unknown(agent=agent, subject=target, note=reason, metadata=metadata)
    return Entry.correction(
        agent=agent, type="tool.call", target=target, reason=reason, metadata=metadata
    )


def record(results: list[IbexVerdictResult], ledger: Ledger) -> None:
    """Write the receipts of many results at once, and give each result its own."""
    receipts = ledger.append_many([entry_of(result) for result in results])
    for result, receipt in zip(results, receipts, strict=True):
        result.receipt = receipt
