"""The embedded back end. The wording and the figures settle what they can, and a model the rest."""

import re
from collections.abc import Sequence

from veroq_agentmesh._backend import CheckError, Evidence, Finding, Findings, Request
from veroq_agentmesh._embedded.claims import split_claims
from veroq_agentmesh._embedded.entailment import Entailment
from veroq_agentmesh._embedded.evidence import find_evidence
from veroq_agentmesh._embedded.figure_check import check_figures
from veroq_agentmesh._embedded.judgement import Judgement, judge
from veroq_agentmesh._embedded.library import Library, Passage
from veroq_agentmesh._embedded.plain import plainly_states

_MOST_CLAIMS = 5000
_LONGEST_CLAIM = 1500
_PRONOUN = re.compile(r"(?:it|its|he|his|she|her|they|their|this|these|that|those)\b", re.I)


class EmbeddedChecker:
    """Checks every claim of a text against the sources."""

    def __init__(self, model: Entailment | None, min_entailment: float) -> None:
        self.name = f"embedded:{model.name}" if model else "embedded"
        self._model, self._min_entailment = model, min_entailment
        self._last: tuple[Sequence[str], Library] | None = None

    def check(self, request: Request) -> Findings:
        claims = split_claims(request.text)
        if len(claims) > _MOST_CLAIMS:
            raise CheckError(f"the text has more than the limit of {_MOST_CLAIMS:,} claims")
        library = self._library(request.sources or ())
        findings: list[Finding] = []
        stated_by: Passage | None = None
        for claim in claims:
            readable = len(claim) <= _LONGEST_CLAIM
            evidence = candidates = find_evidence(claim, library, {}) if readable else []
            if findings and _PRONOUN.match(claim):
                # "It was sold" is about the same thing only if it follows the same sentence.
                candidates = library.after(stated_by) if stated_by else []
            stated_by = next((p for p in candidates if _states(library, p, claim)), None)
            if stated_by:
                judgement = Judgement("supported", 1.0, [stated_by])
            elif self._model and readable:
                judgement = judge(claim, library, self._model, self._min_entailment)
            elif evidence and (against := check_figures(claim, evidence).contradiction):
                judgement = Judgement("contradicted", 1.0, [against])
            else:
                judgement = Judgement("unverifiable", 0.0, evidence[:1])
            findings.append(_finding(claim, judgement))
        return Findings(findings)

    def _library(self, sources: Sequence[str]) -> Library:
        """The index of `sources`, which is kept for a next text with the same ones."""
        last = self._last
        if last is None or last[0] != sources:
            last = self._last = (sources, Library(sources))
        return last[1]


def _states(library: Library, passage: Passage, claim: str) -> bool:
    return passage.asserted and plainly_states(passage.text, claim) and not library.denials(passage)


def _finding(claim: str, judgement: Judgement) -> Finding:
    quoted = tuple(Evidence(f"sources[{p.source}]", p.text) for p in judgement.evidence)
    correction = quoted[0].snippet if judgement.verdict == "contradicted" else ""
    return Finding(claim, judgement.verdict, judgement.confidence, quoted, correction)
