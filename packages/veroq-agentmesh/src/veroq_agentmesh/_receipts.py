"""A receipt for every claim of a report."""

import hashlib
from collections.abc import Sequence

from counterfoil_core import Entry, Ledger, content_id, lossless

from ._report import ShieldAuditEntry, ShieldContentReport

_ADAPTER = "veroq-agentmesh"


def digest(text: str) -> str:
    """The SHA-256 of `text` as UTF-8."""
    return "sha256:" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def name_receipts(report: ShieldContentReport) -> None:
    """Give each entry the service's receipt ID, or else an ID made from its content."""
    for place, entry in enumerate(report.audit_entries):
        entry.receipt_id = entry.service_receipt_id or content_id(
            [report.text_digest, report.backend, place, digest(entry.claim_text), entry.verdict]
        )


def sign_receipts(
    report: ShieldContentReport, ledger: Ledger, sources: Sequence[str], *, store_claims: bool
) -> None:
    """Append a record for each claim, or one that says that nothing was checked."""
    agent = report.agent_id or "unnamed-agent"
    shared: dict[str, object] = {
        "source": _ADAPTER,
        "backend": report.backend,
        "text_digest": report.text_digest,
        "content_id": report.content_id,
        "passed": report.passed,
        "trust_score": report.trust_score,
        "claims_truncated": report.claims_truncated,
    }
    if sources:
        shared["sources_digest"] = content_id([digest(source) for source in sources])
    if not report.audit_entries:
        # The error itself stays out, as a service may quote the text in it.
        note = "the check could not run" if report.error else "no claim was found"
        metadata = {**shared, "rules": ["claim.unchecked"]}
        ledger.append(
            Entry.unknown(agent=agent, subject=report.text_digest, note=note, metadata=metadata)
        )
        return
    records = [
        _record(agent, entry, {**shared, "claim_index": place}, store_claims)
        for place, entry in enumerate(report.audit_entries)
    ]
    for entry, receipt in zip(report.audit_entries, ledger.append_many(records), strict=True):
        entry.receipt_id = receipt.id


def _record(
    agent: str, entry: ShieldAuditEntry, metadata: dict[str, object], store_claims: bool
) -> Entry:
    claim = digest(entry.claim_text)
    metadata |= {
        "verdict": entry.verdict,
        "confidence": entry.confidence,
        "rules": [] if entry.verdict == "supported" else [f"claim.{entry.verdict}"],
    }
    if entry.service_receipt_id:
        metadata["service_receipt_id"] = entry.service_receipt_id
    if store_claims:
        metadata["claim"] = lossless(entry.claim_text)
    if entry.verdict == "supported":
        return Entry.action(agent=agent, type="claim", target=claim, metadata=metadata)
    if entry.verdict == "contradicted":
        reason = "the evidence contradicts the claim"
        return Entry.correction(
            agent=agent, type="claim", target=claim, reason=reason, metadata=metadata
        )
    note = f"the claim is {entry.verdict.replace('_', ' ')}"
    return Entry.unknown(agent=agent, subject=claim, note=note, metadata=metadata)
