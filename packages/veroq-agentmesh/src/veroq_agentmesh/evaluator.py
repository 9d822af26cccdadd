"""Checks the claims in an agent's output."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Self, get_args

from counterfoil_core import InputError
from veroq_agentmesh._backends.embedded.entailment import DEFAULT_MODEL, Entailment
from veroq_agentmesh._backends.protocol import Backend, CheckError, Findings, Request, Verdict
from veroq_agentmesh._backends.selection import Backends
from veroq_agentmesh._reports.report import ShieldAuditEntry, ShieldContentReport, name_receipts
from veroq_agentmesh._reports.scoring import DEFAULT_THRESHOLD, PassMark, quality_scores
from veroq_agentmesh._requests import Sources, refuse_unusable, request_for
from veroq_agentmesh._settings import EvaluatorSettings, validated
from veroq_agentmesh._threads import in_thread

if TYPE_CHECKING:
    from counterfoil_core import Ledger

__all__ = ["ShieldEvaluator"]

_TRUNCATED = "some claims may be unchecked; for a sentence with many, raise max_claims"


class ShieldEvaluator:
    """Checks claims against your sources, here or with your own judge, or through Shield.

    A check that cannot run gives a failed report. Only unusable arguments (`InputError`) and a
    ledger that cannot be written (`LedgerError`) raise. An evaluator may be shared by threads.
    """

    def __init__(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        max_claims: int = 5,
        accuracy_threshold: float | None = None,
        block_on_contradiction: bool = True,
        shield_fn: Callable[..., object] | None = None,
        *,
        allow_unverifiable: bool = False,
        backend: str | Backend | None = None,
        model: str | os.PathLike[str] | Entailment | None = DEFAULT_MODEL,
        revision: str | None = None,
        min_entailment: float | None = None,
        mode: str | None = None,
        timeout: float = 60.0,
        retries: int = 2,
        ledger: "Ledger | None" = None,
        store_claims: bool = False,
    ) -> None:
        self._settings = validated(
            EvaluatorSettings,
            api_key=api_key,
            base_url=base_url,
            max_claims=max_claims,
            accuracy_threshold=accuracy_threshold,
            block_on_contradiction=block_on_contradiction,
            shield_fn=shield_fn,
            allow_unverifiable=allow_unverifiable,
            backend=backend,
            model=model,
            revision=revision,
            min_entailment=min_entailment,
            mode=mode,
            timeout=timeout,
            retries=retries,
            ledger=ledger,
            store_claims=store_claims,
        )
        self._backends = Backends(self._settings)

    def evaluate(
        self,
        text: str,
        agent_id: str = "",
        content_id: str = "",
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
    ) -> ShieldContentReport:
        """Check `text`, against the documents in `sources` if there are any.

        `sources` is a list of texts, or a mapping from their names. `question` is what the text
        answers, and `source` the name of the model that wrote it. Receipts name the run `run_id`.
        """
        if not (run_id is None or (isinstance(run_id, str) and run_id)):
            raise InputError("run_id must be a string that is not empty")
        started = time.perf_counter()
        request = request_for(text, sources, source, question)
        backend = self._backends.select(has_sources=sources is not None)
        findings, error = self._check(backend, request)
        report = self._report(request, findings, error)
        report.agent_id, report.content_id = str(agent_id or ""), str(content_id or "")
        report.backend, report.run_id = backend.name, run_id or ""
        report.text_digest = report.digest(text)
        report.processing_time_ms = round((time.perf_counter() - started) * 1000)
        if self._settings.ledger is None:
            name_receipts(report)
        else:
            from veroq_agentmesh._reports.receipts import sign_receipts

            sign_receipts(
                report, self._settings.ledger, request, store_claims=self._settings.store_claims
            )
        return report

    def evaluate_to_quality_scores(
        self,
        text: str,
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
    ) -> dict[str, float]:
        """The scores of `text` by `ContentDimension` value. All are 0 if the check cannot run."""
        return self.evaluate(
            text, source=source, sources=sources, question=question, run_id=run_id
        ).scores

    def evaluate_many(
        self,
        texts: Iterable[str],
        agent_id: str = "",
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
        concurrency: int = 8,
    ) -> list[ShieldContentReport]:
        """A report for each text, in order, with at most `concurrency` checks under way."""
        if isinstance(texts, str):
            raise InputError("texts must be a list of strings; for one text, call evaluate")
        if not (isinstance(concurrency, int) and 1 <= concurrency <= 100):
            raise InputError("concurrency must be a whole number from 1 to 100")
        documents = list(sources) if isinstance(sources, Iterator) else sources

        def evaluate(text: str) -> ShieldContentReport:
            return self.evaluate(
                text, agent_id, source=source, sources=documents, question=question, run_id=run_id
            )

        with ThreadPoolExecutor(concurrency) as pool:
            return list(pool.map(evaluate, texts))

    async def aevaluate(
        self,
        text: str,
        agent_id: str = "",
        content_id: str = "",
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
    ) -> ShieldContentReport:
        """`evaluate`, without blocking the event loop."""
        return await in_thread(
            self.evaluate,
            text,
            agent_id,
            content_id,
            source,
            sources=sources,
            question=question,
            run_id=run_id,
        )

    async def aevaluate_many(
        self,
        texts: Iterable[str],
        agent_id: str = "",
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
        concurrency: int = 8,
    ) -> list[ShieldContentReport]:
        """`evaluate_many`, without blocking the event loop."""
        return await in_thread(
            self.evaluate_many,
            texts,
            agent_id,
            source,
            sources=sources,
            question=question,
            run_id=run_id,
            concurrency=concurrency,
        )

    def close(self) -> None:
        """Close the pooled connections. The ledger stays open."""
        self._backends.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check(self, backend: Backend, request: Request) -> tuple[Findings, str]:
        try:
            refuse_unusable(request)
            findings = backend.check(request) if request.text.strip() else Findings([])
            _refuse_nonsense(findings)
            return findings, ""
        except CheckError as error:
            return Findings([]), str(error) or "the back end gave no verdict"
        except Exception as error:
            # A model or the caller's own back end may fail in any way, and none is a pass.
            cause = self._backends.without_key(f"{type(error).__name__}: {error}")
            return Findings([]), f"the back end failed ({cause})"

    def _report(self, request: Request, findings: Findings, error: str) -> ShieldContentReport:
        # What the caller's own sources lack is made up, and true claims must not outweigh it.
        strict = request.sources is not None and not self._settings.allow_unverifiable
        threshold = self._settings.accuracy_threshold
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        mark = PassMark(threshold, self._settings.block_on_contradiction, strict)
        scores = quality_scores(findings)
        reason = error or mark.shortfall(findings, scores["accuracy"])
        count = Counter(claim.verdict for claim in findings.claims)
        return ShieldContentReport(
            trust_score=scores["accuracy"],
            passed=not reason,
            scores=scores,
            audit_entries=[
                ShieldAuditEntry(
                    claim_text=claim.claim,
                    verdict=claim.verdict,
                    confidence=claim.confidence,
                    correction=claim.correction,
                    evidence=claim.evidence,
                    service_receipt_id=claim.receipt_id,
                    reason=claim.reason,
                    start=claim.start,
                    end=claim.end,
                )
                for claim in findings.claims
            ],
            claims_extracted=len(findings.claims) - count["abstained"],
            claims_abstained=count["abstained"],
            claims_supported=count["supported"],
            claims_contradicted=count["contradicted"],
            claims_unverifiable=count["unverifiable"],
            claims_truncated=findings.truncated,
            reason=reason,
            error=error,
            notes=(*findings.notes, _TRUNCATED) if findings.truncated else findings.notes,
        )


def _refuse_nonsense(findings: Findings) -> None:
    if any(claim.verdict not in get_args(Verdict) for claim in findings.claims):
        raise CheckError("the back end gave an unknown verdict")
    shares = [findings.score or 0, *(claim.confidence for claim in findings.claims)]
    if not all(0 <= share <= 1 for share in shares):
        raise CheckError("the back end gave a score or a confidence outside 0 to 1")
