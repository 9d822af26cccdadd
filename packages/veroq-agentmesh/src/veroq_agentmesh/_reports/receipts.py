"""A receipt for every claim of a report. Every digest in one is keyed by the report's salt."""

from counterfoil_core import Entry, Ledger, content_id, lossless
from veroq_agentmesh._backends.protocol import Request
from veroq_agentmesh._reports.report import ShieldAuditEntry, ShieldContentReport

_ADAPTER = "veroq-agentmesh"
_SUMMARIES = {
    "contradicted": "The evidence contradicts a claim.",
    "unverifiable": "A claim could not be verified.",
    "partially_supported": "A claim is only partly supported.",
    "abstained": "The text says that its sources do not give an answer.",
}


def sign_receipts(
    report: ShieldContentReport, ledger: Ledger, request: Request, *, store_claims: bool
) -> None:
    """Append a record for each claim, or one that says that nothing was checked."""
    agent = report.agent_id or "unnamed-agent"
    shared: dict[str, object] = {
        "source": _ADAPTER,
        "step": "claim",
        "backend": report.backend,
        "text_digest": report.text_digest,
        "content_id": report.content_id,
        "passed": report.passed,
        "trust_score": report.trust_score,
        "claims_truncated": report.claims_truncated,
    }
    if report.run_id:
        shared["run_id"] = report.run_id
    if request.question:
        shared["question_digest"] = report.digest(request.question)
    if sources := request.sources:
        shared["sources_digest"] = content_id([report.digest(source) for source in sources])
    if not report.audit_entries:
        # The error itself stays out, as a service may quote the text in it.
        note = "The claim check could not run." if report.error else "No claim was found to check."
        metadata = {**shared, "rules": ["claim.unchecked"], "summary": note}
        ledger.append(
            Entry.unknown(agent=agent, subject=report.text_digest, note=note, metadata=metadata)
        )
        return
    records = []
    for place, entry in enumerate(report.audit_entries):
        stored = {"claim": lossless(entry.claim_text)} if store_claims else {}
        metadata = {**shared, **stored, "claim_index": place}
        records.append(_record(agent, entry, report.digest(entry.claim_text), metadata))
    for entry, receipt in zip(report.audit_entries, ledger.append_many(records), strict=True):
        entry.receipt_id = receipt.id


def _record(agent: str, entry: ShieldAuditEntry, claim: str, metadata: dict[str, object]) -> Entry:
    # With all of its digits, a model's probability would confirm a guess as a digest does.
    metadata |= {"verdict": entry.verdict, "confidence": round(entry.confidence, 1), "rules": []}
    if entry.service_receipt_id:
        metadata["service_receipt_id"] = entry.service_receipt_id
    if entry.verdict == "supported":
        return Entry.action(agent=agent, type="claim", target=claim, metadata=metadata)
    summary = _SUMMARIES[entry.verdict]
    metadata |= {"rules": [f"claim.{entry.verdict}"], "summary": summary}
    if entry.verdict == "contradicted":
        return Entry.correction(
            agent=agent, type="claim", target=claim, reason=summary, metadata=metadata
        )
    return Entry.unknown(agent=agent, subject=claim, note=summary, metadata=metadata)
