"""The embedded back end. The wording and the figures settle what they can, and a model the rest."""

import re
from collections.abc import Sequence

from veroq_agentmesh._backend import CheckError, Evidence, Finding, Findings, Request, Verdict
from veroq_agentmesh._embedded.claims import split_claims
from veroq_agentmesh._embedded.clauses import DENIAL
from veroq_agentmesh._embedded.entailment import Entailment
from veroq_agentmesh._embedded.evidence import Library, Passage, words
from veroq_agentmesh._embedded.figure_check import check_figures
from veroq_agentmesh._embedded.plain import plainly_states

_MOST_CLAIMS = 5000
_LONGEST_CLAIM = 1500
_CONTRADICTED_FROM = 0.4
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
            evidence = candidates = library.search(claim, {}) if readable else []
            if findings and _PRONOUN.match(claim):
                # "It was sold" is about the same thing only if it follows the same sentence.
                candidates = library.after(stated_by) if stated_by else []
            stated_by = next((p for p in candidates if _states(library, p, claim)), None)
            if stated_by:
                findings.append(_finding(claim, "supported", 1.0, [stated_by]))
            elif self._model and readable:
                findings.append(self._by_model(self._model, claim, library))
            else:
                findings.append(_by_figures(claim, evidence))
        return Findings(findings)

    def _library(self, sources: Sequence[str]) -> Library:
        """The index of `sources`, which is kept for a next text with the same ones."""
        last = self._last
        if last is None or last[0] != sources:
            last = self._last = (sources, Library(sources))
        return last[1]

    def _by_model(self, model: Entailment, claim: str, library: Library) -> Finding:
        evidence = library.search(claim, model.related(words(claim), library.vocabulary))
        figures = check_figures(claim, evidence)
        if not evidence or figures.contradiction or (figures.unmatched and not figures.rival):
            return _by_figures(claim, evidence)
        if figures.rival:
            # If the claim is true with the source's figure, it is false with its own.
            restated = model.judge(library.premise([figures.rival]), figures.restated)
            if restated >= _CONTRADICTED_FROM:
                return _finding(claim, "contradicted", restated, [figures.rival])
            return _finding(claim, "unverifiable", 0.0, [figures.rival])
        evidence += [p for p in _denials(library, evidence[0]) if p not in evidence]
        implied = model.judge(library.premise(evidence), figures.restated)
        if implied >= self._min_entailment:
            return _finding(claim, "supported", implied, evidence)
        denied = model.judge(library.premise(evidence[:1]), f"It is not true that {claim}")
        if denied >= _CONTRADICTED_FROM:
            return _finding(claim, "contradicted", denied, evidence[:1])
        return _finding(claim, "unverifiable", 0.0, evidence[:1])


def _denials(library: Library, passage: Passage) -> list[Passage]:
    """Nearby passages that may take `passage` back, as "That report was false" does."""
    return [other for other in library.surroundings(passage) if DENIAL.search(other.text)]


def _states(library: Library, passage: Passage, claim: str) -> bool:
    return (
        passage.asserted and plainly_states(passage.text, claim) and not _denials(library, passage)
    )


def _by_figures(claim: str, evidence: list[Passage]) -> Finding:
    if evidence and (contradiction := check_figures(claim, evidence).contradiction):
        return _finding(claim, "contradicted", 1.0, [contradiction])
    return _finding(claim, "unverifiable", 0.0, evidence[:1])


def _finding(claim: str, verdict: Verdict, confidence: float, evidence: list[Passage]) -> Finding:
    quoted = tuple(Evidence(f"sources[{passage.source}]", passage.text) for passage in evidence)
    correction = evidence[0].text if verdict == "contradicted" else ""
    return Finding(claim, verdict, confidence, quoted, correction)
