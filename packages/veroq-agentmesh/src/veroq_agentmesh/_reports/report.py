"""The report on a text, which is the same for every back end."""

import hmac
import secrets
import time
from dataclasses import asdict, dataclass, field
from typing import Any

from counterfoil_core import content_id
from veroq_agentmesh._backends.protocol import Evidence
from veroq_agentmesh._reports.scoring import scaled

_DIMENSIONS = ("accuracy", "completeness", "consistency")


@dataclass
class ShieldAuditEntry:
    """One claim, with its verdict, its evidence and its receipt.

    `receipt_id` names the signed record if there is a ledger. Otherwise it is the service's
    receipt, or failing that a content ID of the verdict, which nobody has signed. `start` and
    `end` are the claim's offsets in the text, where the back end knows them.
    """

    claim_text: str
    verdict: str
    confidence: float = 0.0
    receipt_id: str = ""
    correction: str = ""
    timestamp: float = field(default_factory=time.time)
    evidence: tuple[Evidence, ...] = ()
    service_receipt_id: str = ""
    reason: str = ""
    start: int | None = None
    end: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The entry as JSON data."""
        return {
            "claim": self.claim_text,
            "verdict": self.verdict,
            "confidence": self.confidence,
            "receipt_id": self.receipt_id,
            "service_receipt_id": self.service_receipt_id,
            "correction": self.correction,
            "evidence": [asdict(quote) for quote in self.evidence],
            "reason": self.reason,
            "start": self.start,
            "end": self.end,
            "timestamp": self.timestamp,
        }


@dataclass
class ShieldContentReport:
    """The outcome of a check. `reason` says why it failed, and `error` why it could not run."""

    agent_id: str = ""
    content_id: str = ""
    trust_score: float = 0.0
    passed: bool = False
    scores: dict[str, float] = field(default_factory=dict)
    audit_entries: list[ShieldAuditEntry] = field(default_factory=list)
    claims_extracted: int = 0
    claims_supported: int = 0
    claims_contradicted: int = 0
    processing_time_ms: int = 0
    timestamp: float = field(default_factory=time.time)
    claims_unverifiable: int = 0
    claims_truncated: bool = False
    backend: str = ""
    text_digest: str = ""
    reason: str = ""
    error: str = ""
    notes: tuple[str, ...] = ()
    claims_abstained: int = 0
    run_id: str = ""
    salt: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    def digest(self, text: str) -> str:
        """`text` as this report's receipts name it. Without the salt, nobody can test a guess."""
        keyed = hmac.digest(self.salt.encode(), text.encode(errors="surrogatepass"), "sha256")
        return f"hmac-sha256:{keyed.hex()}"

    @property
    def overall_score(self) -> float:
        """The mean of the quality scores."""
        return sum(self.scores.values()) / len(self.scores) if self.scores else 0.0

    @property
    def failures(self) -> list[ShieldAuditEntry]:
        """The entries of the contradicted claims."""
        return [entry for entry in self.audit_entries if entry.verdict == "contradicted"]

    def to_policy_context(self) -> dict[str, Any]:
        """The report for a policy engine, with `trust_score` from 0 to 1000.

        Every key is at the top level, always present and never None, because a rule on any other
        key silently never matches.
        """
        return {
            "trust_score": scaled(1000, self.trust_score),
            "verification_passed": self.passed,
            "verification_errored": bool(self.error),
            **{name: self.scores.get(name, 0.0) for name in _DIMENSIONS},
            **self._shared(),
            "receipt_ids": [entry.receipt_id for entry in self.audit_entries],
        }

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        return {
            "passed": self.passed,
            "trust_score": self.trust_score,
            "scores": dict(self.scores),
            **self._shared(),
            "reason": self.reason,
            "error": self.error,
            "notes": list(self.notes),
            "text_digest": self.text_digest,
            "salt": self.salt,
            "audit_entries": [entry.to_dict() for entry in self.audit_entries],
            "processing_time_ms": self.processing_time_ms,
            "timestamp": self.timestamp,
        }

    def _shared(self) -> dict[str, Any]:
        return {
            "agent_id": self.agent_id,
            "content_id": self.content_id,
            "run_id": self.run_id,
            "backend": self.backend,
            "claims_extracted": self.claims_extracted,
            "claims_supported": self.claims_supported,
            "claims_contradicted": self.claims_contradicted,
            "claims_unverifiable": self.claims_unverifiable,
            "claims_abstained": self.claims_abstained,
            "claims_truncated": self.claims_truncated,
        }


def name_receipts(report: ShieldContentReport) -> None:
    """Give each entry the service's receipt ID, or else an ID made from its content."""
    for place, entry in enumerate(report.audit_entries):
        entry.receipt_id = entry.service_receipt_id or content_id(
            [report.text_digest, report.backend, place, entry.verdict]
        )
