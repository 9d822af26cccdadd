"""What a verifier hands back."""

import re
from typing import TYPE_CHECKING, Any

import orjson
from msgspec import Struct

from correctover_ibex._ibex.envelope import hashed_identity
from correctover_ibex._ibex.vocabulary import REFERENCE
from correctover_ibex._model.rule import HAZARDS
from correctover_ibex._model.verdict import Decision, Finding, VerificationVerdict

if TYPE_CHECKING:
    from counterfoil_core import Receipt


class FrozenAction(Struct, frozen=True):
    """An action as it was authorized, before the tool ran."""

    action_id: str
    authorization_deadline: str | None
    _envelope: bytes
    _inside: bytes = b""
    """A digest of what the plain objects in its arguments held."""

    @property
    def envelope(self) -> dict[str, str]:
        envelope: dict[str, str] = orjson.loads(self._envelope)
        return envelope


class IbexVerdictResult(Struct, dict=True):
    """The verdict on one call, bound to Ibex's records. It holds neither input nor output."""

    tool_name: str
    tool_call_id: str | None
    action_id: str
    decision_id: str
    verdict: VerificationVerdict
    authorized_action_id: str | None
    """The frozen action that the call was held to, if any."""
    started_ns: int
    checked_ns: int
    _envelope: bytes
    _decision: bytes
    receipt: "Receipt | None" = None
    call: str | None = None
    """A random ID, which all of this call's receipts share."""

    def __repr__(self) -> str:
        rules = [finding.rule for finding in self.findings]
        return f"<IbexVerdictResult {self.ibex_decision} {self.tool_name!r} {rules}>"

    @property
    def ibex_decision(self) -> Decision:
        """ALLOW, BLOCK or ESCALATE."""
        return self.verdict.ibex_decision

    @property
    def passed(self) -> bool:
        return self.verdict.ibex_decision == "ALLOW"

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.verdict.findings

    @property
    def salt(self) -> str | None:
        """The secret in the digests of the call's receipt. Only its proof holds it too."""
        return self.verdict._basis.terms.salt

    @property
    def tool_failed(self) -> bool:
        """The tool raised, or its output reports an error."""
        return any(finding.kind == "error" for finding in self.findings)

    @property
    def fully_scanned(self) -> bool:
        """False if the output was too large or unreadable, or a rule raised."""
        return all(finding.kind != "unchecked" for finding in self.findings)

    @property
    def needs_redaction(self) -> bool:
        """The output may go on only with placeholders in it."""
        return any(finding.severity == "redact" for finding in self.findings)

    @property
    def safe_to_show(self) -> bool:
        """Fully scanned, with no credential, instruction to the agent or pattern of yours.

        Lowering a rule's severity does not change this; only turning the rule off does.
        """
        return self.fully_scanned and all(f.kind not in HAZARDS for f in self.findings)

    @property
    def envelope(self) -> dict[str, str]:
        """The ActionEnvelopeV1 of the call that was made."""
        envelope: dict[str, str] = orjson.loads(self._envelope)
        return envelope

    @property
    def decision(self) -> dict[str, Any]:
        """The GuardrailDecision."""
        call_id = str(self.tool_call_id or self.action_id)
        if not re.fullmatch(REFERENCE, call_id):
            call_id = hashed_identity("call", call_id)
        bound: dict[str, Any] = orjson.loads(self._decision)
        return bound | {"decision_id": self.decision_id, "tool_call_id": call_id}

    def outcome_link(self, payload: Any) -> dict[str, str]:
        """Ibex's link from this decision to what was then done."""
        from correctover_ibex._ibex.decision import build_outcome_link

        return build_outcome_link(self.decision_id, payload)

    def audit_link(self, outcome: Any, payload: Any) -> dict[str, str]:
        """Ibex's link from the outcome whose payload is `outcome` to its audit record."""
        from correctover_ibex._ibex.decision import build_audit_link

        return build_audit_link(self.outcome_link(outcome)["id"], payload)

    def to_dict(self) -> dict[str, Any]:
        return {
            "ibex_decision": self.ibex_decision,
            "action_id": self.action_id,
            "decision_id": self.decision_id,
            "envelope": self.envelope,
            "verdict": self.verdict.to_dict(),
            "decision": self.decision,
        }
