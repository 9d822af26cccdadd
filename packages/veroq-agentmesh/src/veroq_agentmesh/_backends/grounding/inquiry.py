"""One assertion to check against sources, and how that came out."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Protocol

from veroq_agentmesh._backends.grounding.conflicts import (
    is_about_another,
    is_denied_by_a_cell,
    rival_of,
)
from veroq_agentmesh._backends.grounding.denials import flips, is_taken_back
from veroq_agentmesh._backends.grounding.figure_qualifiers import recases_a_unit, respells_a_number
from veroq_agentmesh._backends.grounding.qualifiers import (
    dropped_qualifier,
    exception_to,
    plain_terms,
)
from veroq_agentmesh._backends.protocol import Verdict
from veroq_agentmesh._figures.arithmetic import Working
from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.claims import Claim
from veroq_agentmesh._text.words import terms


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    confidence: float
    evidence: Sequence[Passage]
    reason: str = ""
    workings: tuple[Working, ...] = ()


def unverifiable(reason: str, *evidence: Passage) -> Outcome:
    return Outcome("unverifiable", 0.0, evidence, reason)


def other_figure(sentence: str, evidence: Sequence[Passage], confidence: float = 1.0) -> Outcome:
    """The contradiction by the passage of `evidence` whose text is `sentence`."""
    against = [passage for passage in evidence if passage.text == sentence][:1]
    return Outcome("contradicted", confidence, against, "the evidence gives another figure")


@dataclass(frozen=True)
class Inquiry:
    """A claim, to be checked against the sources `within`, or all.

    `said` has the terms of the claim, its neighbours and the question, any of which may carry a
    qualifier for it. It comes `after_a_failure` if an earlier claim of its text has failed.
    """

    claim: Claim
    library: Library
    within: Set[int] | None
    said: Set[str]
    question: str
    is_first: bool
    after_a_failure: bool

    def objection(self, passage: Passage) -> Outcome | None:
        """Why `passage` does not bear the claim out, however alike the two may read."""
        claim, library = self.claim.assertion, self.library
        if is_taken_back(claim, passage, library):
            return unverifiable("the source does not assert this", passage)
        if is_denied_by_a_cell(claim, passage) or (flips(claim, passage.text) and passage.asserted):
            return Outcome("contradicted", 1.0, [passage], "the evidence says the opposite")
        if recases_a_unit(claim, passage.text):
            return unverifiable("the evidence has another unit", passage)
        if respells_a_number(claim, passage, library):
            return unverifiable("the number is ambiguous in its language", passage)
        own = plain_terms(claim)
        if 3 * len(own.intersection(terms(passage.text))) < 2 * len(own) and not passage.antecedent:
            return None  # too loose a paraphrase to tell what it leaves out
        if is_about_another(claim, passage, library):
            return unverifiable("the source says this of something else", passage)
        if kind := dropped_qualifier(claim, passage.text, self.said):
            return unverifiable(f"the claim leaves out {kind}", passage)
        if exception := exception_to(passage, library, self.said):
            return unverifiable("the claim leaves out an exception", passage, exception)
        if rival := rival_of(claim, passage, library):
            return unverifiable("the sources disagree", passage, rival)
        return None


class Reader(Protocol):
    """Decides whether sources support one claim."""

    @property
    def name(self) -> str:
        """What reports and receipts call the back end."""

    @property
    def most_claims(self) -> int:
        """How many claims a text may have."""

    def read(self, inquiry: Inquiry) -> Outcome: ...
