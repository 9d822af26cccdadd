"""Ledger entries for what a gate did, where a verdict's own receipt does not say it."""

from typing import Any

from correctover_ibex import IbexVerdictResult, VerificationRequest
from counterfoil_core import Entry

_SOURCE = "correctover-ibex"
_MAX_NAME = 256


def _name(text: object) -> str:
    return str(text)[:_MAX_NAME].encode("utf-8", "backslashreplace").decode()


def unchecked(request: VerificationRequest, caller: str, cause: str) -> Entry:
    """A call that ran and got no verdict."""
    tool = _name(request.tool_name)
    metadata: dict[str, Any] = {"source": _SOURCE, "tool": tool, "rules": ["unchecked"]}
    if request.tool_call_id is not None:
        metadata["tool_call_id"] = _name(request.tool_call_id)
    return Entry.unknown(
        agent=request.caller_identity or caller,
        subject=tool,
        note=f"the check raised {cause}",
        metadata=metadata,
    )


def released(result: IbexVerdictResult, by: str) -> Entry:
    """A result that went to the model although its verdict was not ALLOW."""
    return Entry.action(type="tool.release", **_about(result, by=by))


def withheld(result: IbexVerdictResult) -> Entry:
    """A result that was kept from the model although its verdict was ALLOW."""
    rules = list(dict.fromkeys(finding.rule for finding in result.findings))
    about = _about(result, rules=rules)
    return Entry.correction(type="tool.withhold", reason=", ".join(rules), **about)


def _about(result: IbexVerdictResult, **details: Any) -> dict[str, Any]:
    metadata = {
        "source": _SOURCE,
        "tool": _name(result.tool_name),
        "decision_id": result.decision_id,
        "receipt": result.receipt.id if result.receipt else None,
    }
    return {
        "agent": result.envelope["caller_identity"],
        "target": result.envelope["tool_identity"],
        "metadata": metadata | details,
    }
