"""The embedded back end. The wording and the figures settle what they can, and a model the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._backend import CheckError, Evidence, Finding, Findings, Request, Verdict
from veroq_agentmesh._embedded.claims import split_claims
from veroq_agentmesh._embedded.entailment import Entailment
from veroq_agentmesh._embedded.evidence import Library, Passage
from veroq_agentmesh._embedded.figure_check import FigureCheck, check_figures
from veroq_agentmesh._embedded.plain import DENIAL, plainly_states

_MOST_CLAIMS = 5000
_LONGEST_CLAIM = 1500
_EVIDENCE_CHARACTERS = 600
_SUPPORTED_FROM = 0.5
_CONTRADICTED_FROM = 0.8
_PRONOUN = re.compile(r"(?:it|its|he|his|she|her|they|their|this|these|that|those)\b", re.I)


@dataclass(frozen=True)
class _Question:
    """A claim that is left for the model."""

    claim: str
    evidence: list[Passage]
    figures: FigureCheck


class EmbeddedChecker:
    """Checks every claim of a text against the sources."""

    def __init__(self, model: Entailment | None) -> None:
        self.name = f"embedded:{model.name}" if model else "embedded"
        self._model = model
        self._last: tuple[Sequence[str], Library] | None = None

    def check(self, request: Request) -> Findings:
        claims = split_claims(request.text)
        if len(claims) > _MOST_CLAIMS:
            raise CheckError(f"the text has more than the limit of {_MOST_CLAIMS:,} claims")
        library = self._library(request.sources or ())
        outcomes: list[Finding | _Question] = []
        stated_by: Passage | None = None
        for claim in claims:
            if len(claim) > _LONGEST_CLAIM:
                outcomes.append(Finding(claim, "unverifiable", 0.0))
                continue
            evidence = library.search(claim, _EVIDENCE_CHARACTERS)
            candidates = evidence
            if outcomes and _PRONOUN.match(claim):
                # "It was sold" is about the same thing only if it follows the same sentence.
                candidates = library.after(stated_by) if stated_by else []
            stated_by = next((p for p in candidates if _states(library, p, claim)), None)
            if stated_by:
                outcomes.append(_finding(claim, "supported", 1.0, [stated_by]))
            else:
                outcomes.append(self._by_figures(claim, evidence))
        return Findings(self._answered(outcomes, library))

    def _library(self, sources: Sequence[str]) -> Library:
        """The index of `sources`, which is kept for a next text with the same ones."""
        last = self._last
        if last is None or last[0] != sources:
            last = self._last = (sources, Library(sources))
        return last[1]

    def _by_figures(self, claim: str, evidence: list[Passage]) -> Finding | _Question:
        figures = check_figures(claim, evidence)
        if figures.contradiction:
            return _finding(claim, "contradicted", 1.0, [figures.contradiction])
        if not self._model or not evidence or (figures.unmatched and not figures.rival):
            return _finding(claim, "unverifiable", 0.0, evidence[:1])
        return _Question(claim, evidence, figures)

    def _answered(self, outcomes: list[Finding | _Question], library: Library) -> list[Finding]:
        pairs = [
            (library.premise(outcome.evidence), outcome.figures.restated)
            for outcome in outcomes
            if isinstance(outcome, _Question)
        ]
        odds = iter(self._model.judge(pairs) if self._model and pairs else ())
        return [
            _by_model(outcome, *next(odds)) if isinstance(outcome, _Question) else outcome
            for outcome in outcomes
        ]


def _states(library: Library, passage: Passage, claim: str) -> bool:
    if not (passage.whole and plainly_states(passage.text, claim)):
        return False
    return not any(DENIAL.search(other.text) for other in library.surroundings(passage))


def _by_model(question: _Question, entails: float, contradicts: float) -> Finding:
    claim, evidence, rival = question.claim, question.evidence, question.figures.rival
    if entails >= _SUPPORTED_FROM:
        # The model read the claim with the rival's figure. If that is true, the claim is not.
        if rival:
            return _finding(claim, "contradicted", entails, [rival])
        return _finding(claim, "supported", entails, evidence)
    if contradicts >= _CONTRADICTED_FROM and not rival:
        return _finding(claim, "contradicted", contradicts, evidence)
    return _finding(claim, "unverifiable", max(0.0, 1 - entails - contradicts), evidence)


def _finding(claim: str, verdict: Verdict, confidence: float, evidence: list[Passage]) -> Finding:
    quoted = tuple(Evidence(f"sources[{passage.source}]", passage.text) for passage in evidence)
    correction = evidence[0].text if verdict == "contradicted" else ""
    return Finding(claim, verdict, confidence, quoted, correction)
