"""The answer to "may this call run?"."""

import json
from collections.abc import Sequence
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import orjson
from msgspec import Struct

from correctover_ibex._actions.origins import Origin
from correctover_ibex._engine.decide import decision_text, timestamp_of
from correctover_ibex._model.salt import salted
from correctover_ibex._model.verdict import Decision, Finding
from correctover_ibex._rules.calls import ADVICE, UNTRUSTED_VALUE
from correctover_ibex._runs.proposals import Proposal
from counterfoil_core import content_id
from counterfoil_core.wording import printable

if TYPE_CHECKING:
    from counterfoil_core import Receipt

NOT_RUN = "Error: the tool did not run."
_MAX_SHOWN = 2000


class Permit(Struct, dict=True, eq=False):
    """A decision on one call, made before it runs. Only if it `passed` may the call run, once."""

    ibex_decision: Decision
    findings: tuple[Finding, ...]
    call: str
    """A random ID, which all of this call's receipts share."""
    proposal: Proposal
    """What was decided on."""
    _run: Any
    _time: float
    _origins: Sequence[Origin] = ()
    receipt: "Receipt | None" = None
    _receipt_id: str | None = None
    """Known even where the receipt was written by another process."""

    def __repr__(self) -> str:
        rules = [finding.rule for finding in self.findings]
        return f"<Permit {self.ibex_decision} {self.tool_name!r} {rules}>"

    @property
    def passed(self) -> bool:
        return self.ibex_decision == "ALLOW"

    @property
    def tool_name(self) -> str:
        return self.proposal.action.tool

    @property
    def tool_call_id(self) -> str | None:
        return self.proposal.tool_call_id

    @property
    def arguments(self) -> Any:
        """A copy of the arguments that were judged."""
        return json.loads(json.dumps(self.proposal.arguments))  # orjson stops at 255 levels

    @property
    def action_id(self) -> str:
        return self.proposal.envelope()[1]

    @property
    def from_call(self) -> str | None:
        """The `call` whose result held the value that this one is held for."""
        return self._origins[0].call if self._origins else None

    @property
    def approval_seconds(self) -> float:
        """For how long a held call can be approved."""
        return self.proposal.rules.own.approval_seconds

    @property
    def expires(self) -> float:
        """Until when a held call can be approved, in seconds since 1970."""
        return self._time + self.approval_seconds

    @cached_property
    def salt(self) -> str:
        """The secret that ties this call to the digests in its receipts."""
        return str(self._run._salt_of(self.call))

    @cached_property
    def envelope(self) -> dict[str, str]:
        """The ActionEnvelopeV1."""
        envelope: dict[str, str] = orjson.loads(self.proposal.envelope()[0])
        return envelope

    @cached_property
    def _decision(self) -> bytes:
        found = [[finding.rule, finding.severity, finding.where] for finding in self.findings]
        policy = self.proposal.policy
        evidence = salted(self.salt, content_id([policy.digest, self.action_id, found]))
        issued_at = timestamp_of(int(self._time))
        # D1: the decision rests on the run's state, which an auditor does not have.
        return decision_text(
            self.action_id, self.ibex_decision, self.findings, evidence, "D1", issued_at, policy
        )

    @property
    def decision_id(self) -> str:
        return "sha256:" + sha256(self._decision).hexdigest()

    @property
    def decision(self) -> dict[str, Any]:
        """The GuardrailDecision."""
        bound: dict[str, Any] = orjson.loads(self._decision)
        return bound | {"decision_id": self.decision_id, "tool_call_id": f"call:{self.call}"}

    @property
    def notice(self) -> str:
        """For the model: why the call did not run, and what to do instead. Empty if it passed."""
        if self.passed:
            return ""
        why = (
            "It needs a person's approval." if self.ibex_decision == "ESCALATE" else "It is denied."
        )
        stopping = [finding for finding in self.findings if finding.severity != "warn"]
        advice = dict.fromkeys(ADVICE.get(finding.rule, "") for finding in stopping)
        if stopping[0].kind == "authority":
            advice = dict.fromkeys(list(advice)[:1])
        lines = [f"{NOT_RUN} {why}", *map(str, stopping), " ".join(advice)]
        return "\n".join(lines).rstrip()

    @property
    def question(self) -> str:
        """For the person who is asked to approve. It quotes the arguments."""
        arguments = json.dumps(self.proposal.action.arguments, ensure_ascii=False)
        if len(arguments) > _MAX_SHOWN:
            arguments = f"{arguments[:_MAX_SHOWN]}... ({len(arguments):,} characters in all)"
        lines = [f"Allow {self.tool_name} with {arguments}?"]
        lines += [
            f"{origin.target.value[:300]!r} came from the result of {origin.tool}, not from you."
            for origin in self._origins
            if origin.rule is UNTRUSTED_VALUE
        ]
        lines += [f.message for f in self.findings if f.rule != UNTRUSTED_VALUE.id]
        return "\n".join(map(printable, dict.fromkeys(lines)))

    def to_dict(self) -> dict[str, Any]:
        """It holds the salt, so it can confirm a guess at the arguments. A receipt cannot."""
        return {
            "ibex_decision": self.ibex_decision,
            "call": self.call,
            "action_id": self.action_id,
            "decision_id": self.decision_id,
            "salt": self.salt,
            "envelope": self.envelope,
            "findings": [finding.to_dict() for finding in self.findings],
            "decision": self.decision,
        }
