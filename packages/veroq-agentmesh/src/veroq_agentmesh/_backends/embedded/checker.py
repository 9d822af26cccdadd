"""The embedded back end. The wording and the figures settle what they can, and a model the rest."""

import re
from collections.abc import Sequence

from veroq_agentmesh._backends.embedded.entailment import Entailment
from veroq_agentmesh._backends.embedded.figure_check import check_figures
from veroq_agentmesh._backends.embedded.inference import Outcome, infer
from veroq_agentmesh._backends.embedded.wording import plainly_states
from veroq_agentmesh._backends.protocol import CheckError, Evidence, Finding, Findings, Request
from veroq_agentmesh._retrieval.library import Library, Passage, terms
from veroq_agentmesh._retrieval.search import find_evidence
from veroq_agentmesh._text.claims import split_claims

_MOST_CLAIMS = 5000
_LONGEST_CLAIM = 1500
_PRONOUN = re.compile(r"(?:it|its|he|his|she|her|they|their|this|these|that|those)\b", re.I)
_CITATION = re.compile(r"(?:(?<=\.)|(?<!\bis)(?<!\bwas)(?<![=:]) )(?:\[\^?\d\d?\]){1,9}(?=\.?\Z)")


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
        for claim, headings in claims:
            readable = len(claim) <= _LONGEST_CLAIM
            evidence = candidates = find_evidence(claim, library, {}) if readable else []
            if findings and _PRONOUN.match(claim):
                # "It was sold" is about the same thing only if it follows the same sentence.
                candidates = library.after(stated_by) if stated_by else []
            candidates = [p for p in candidates if not _is_misfiled(p, headings, evidence)]
            stated_by = next((p for p in candidates if _states(library, p, claim)), None)
            if stated_by:
                outcome = Outcome("supported", 1.0, [stated_by])
            elif self._model and readable:
                outcome = infer(_uncited(claim), library, self._model, self._min_entailment)
            elif evidence and (against := check_figures(claim, evidence).contradiction):
                outcome = Outcome("contradicted", 1.0, [against])
            else:
                outcome = Outcome("unverifiable", 0.0, evidence[:1])
            if outcome.evidence and _is_misfiled(outcome.evidence[0], headings, evidence):
                outcome = Outcome("unverifiable", 0.0, outcome.evidence[:1])
            findings.append(_finding(claim, outcome))
        return Findings(findings)

    def _library(self, sources: Sequence[str]) -> Library:
        """The index of `sources`, which is kept for a next text with the same ones."""
        last = self._last
        if last is None or last[0] != sources:
            last = self._last = (sources, Library(sources))
        return last[1]


def _states(library: Library, passage: Passage, claim: str) -> bool:
    stated = any(plainly_states(passage.text, form) for form in {claim, _uncited(claim)})
    return stated and passage.asserted and not library.denials(passage)


def _is_misfiled(passage: Passage, headings: Sequence[str], evidence: Sequence[Passage]) -> bool:
    """Whether the sources say much the same of one of `headings`, and `passage` of another."""
    foreign = set(headings).difference(passage.headings)
    rivals = [other for other in evidence if foreign.intersection(other.headings)]
    own = set(terms(passage.text)) if rivals and passage.headings else set()
    return bool(own) and any(2 * len(own.intersection(terms(r.text))) >= len(own) for r in rivals)


def _uncited(claim: str) -> str:
    """`claim` without a closing "[1]" or "[^2]", which is no figure."""
    return _CITATION.sub("", claim)


def _finding(claim: str, outcome: Outcome) -> Finding:
    quoted = tuple(Evidence(f"sources[{p.source}]", p.text) for p in outcome.evidence)
    correction = quoted[0].snippet if outcome.verdict == "contradicted" else ""
    return Finding(claim, outcome.verdict, outcome.confidence, quoted, correction)
