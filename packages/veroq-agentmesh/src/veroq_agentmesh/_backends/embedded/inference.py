"""Asks the entailment model about a claim, and guards against the ways in which it errs."""

import re
from dataclasses import dataclass
from itertools import pairwise

from veroq_agentmesh._backends.embedded.entailment import Entailment
from veroq_agentmesh._backends.embedded.figure_check import check_figures
from veroq_agentmesh._backends.protocol import Verdict
from veroq_agentmesh._figures.reading import figures
from veroq_agentmesh._retrieval.library import Library, Passage, terms, words
from veroq_agentmesh._retrieval.search import Related, find_evidence
from veroq_agentmesh._text.clauses import DENIAL, NEGATION

_LIKELY = 0.5
_CONTRADICTED_FROM = 0.4
# A passage that lacks more of a claim's terms is too far from it to be asked for a contradiction.
_MOST_TERMS_APART = 5
_REFERS_BACK = re.compile(r"(?:(?:but|however),? )?(?:this|that|these|it|none)\b", re.IGNORECASE)
_NO_NAME = frozenset(["company", "firm", "group", "management", "q", "today", "last"])
_SUBJECT = re.compile(
    r"(?P<name>[A-Z][\w&-]*(?: [A-Z][\w&-]*)*)(?P<acts>['’]s | reported | posted | announced )?"
)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    confidence: float
    evidence: list[Passage]


def infer(claim: str, library: Library, model: Entailment, min_entailment: float) -> Outcome:
    """The verdict on a claim that the sources do not plainly state."""
    related = model.related(words(claim), library.vocabulary)
    evidence = find_evidence(claim, library, related)
    checked = check_figures(claim, evidence)
    unverifiable = Outcome("unverifiable", 0.0, evidence[:1])
    if checked.contradiction:
        return Outcome("contradicted", 1.0, [checked.contradiction])
    if checked.rival:
        # If the claim is true with the source's figure, it is false with its own.
        restated = model.judge(library.premise([checked.rival]), checked.restated)
        holds = restated >= _CONTRADICTED_FROM
        return Outcome("contradicted", restated, [checked.rival]) if holds else unverifiable
    if not evidence or checked.unmatched or _is_taken_back(evidence[0], claim, library):
        return unverifiable

    best = evidence[0]
    if _drops_a_condition(claim, best):
        return unverifiable
    if not _is_about_a_stranger(claim, library, related):
        evidence += [passage for passage in library.denials(best) if passage not in evidence]
        implied = model.judge(library.premise(evidence), checked.restated)
        doubtful = checked.doubtful or _is_suspect(claim, best)
        if implied >= (max(min_entailment, _LIKELY) if doubtful else min_entailment):
            return Outcome("supported", implied, evidence)
    if len(set(terms(claim)) - set(terms(best.text))) <= _MOST_TERMS_APART:
        denied = model.judge(library.premise([best]), f"It is not true that {claim}")
        if denied >= _CONTRADICTED_FROM:
            return Outcome("contradicted", denied, [best])
    return unverifiable


def _is_taken_back(passage: Passage, claim: str, library: Library) -> bool:
    """Whether `passage` is only asked, struck out, listed under "Myths:" or called false next."""
    if "~~" in passage.text or (passage.text.endswith("?") and _repeats(claim, passage)):
        return True
    replies = [other.text for other in library.after(passage) if _REFERS_BACK.match(other.text)]
    return any(map(DENIAL.search, [passage.lead_in, *replies])) and not DENIAL.search(claim)


def _drops_a_condition(claim: str, passage: Passage) -> bool:
    """Whether "children under 12 take" has become "children take"."""
    neighbours = set(pairwise(terms(claim)))
    return any(
        (*terms(passage.text[: figure.start])[-1:], *terms(passage.text[figure.end :])[:1])
        in neighbours
        for figure in figures(passage.text)
        if figure.bound in ("<", ">")
    )


def _is_about_a_stranger(claim: str, library: Library, related: Related) -> bool:
    """Whether the claim opens with a name that no source has. The model would overlook that."""
    subject = _SUBJECT.match(claim)
    parts = [word for word in words(subject["name"]) if word not in _NO_NAME] if subject else []
    if not subject or not parts or any(map(library.holders, parts)):
        return False
    unknown_to_the_model = bool(related) and parts[0] not in related
    opens = claim.casefold().startswith(parts[0])
    return opens and (len(parts) > 1 or bool(subject["acts"]) or unknown_to_the_model)


def _is_suspect(claim: str, passage: Passage) -> bool:
    """Whether a low score cannot be put down to paraphrase, so that the model must be sure."""
    negation_differs = bool(NEGATION.search(claim)) != bool(NEGATION.search(passage.text))
    return negation_differs or _repeats(claim, passage)


def _repeats(claim: str, passage: Passage) -> bool:
    return set(terms(claim)) <= set(terms(passage.text))
