"""What a loose paraphrase leaves out. The rules find it, and the model says whether it matters."""

import re
from collections.abc import Sequence

from veroq_agentmesh._backends.embedded.entailment import LIKELY, Entailment
from veroq_agentmesh._backends.grounding.conflicts import rival_of
from veroq_agentmesh._backends.grounding.inquiry import Inquiry, Outcome, unverifiable
from veroq_agentmesh._backends.grounding.qualifiers import exception_to, unqualified
from veroq_agentmesh._retrieval.library import Passage
from veroq_agentmesh._text.grammar import subject

_JOINS = re.compile(r"[,;:(]|\b(?:and|but|or|which|who)\b")


def objection_to_paraphrase(
    model: Entailment, inquiry: Inquiry, grounds: Sequence[Passage], evidence: Sequence[Passage]
) -> Outcome | None:
    """Why a claim that the model finds implied by `grounds` is still not supported.

    A model overlooks a qualifier in its premise, but can tell that two sentences say the same.
    """
    claim, library, passage = inquiry.claim.assertion, inquiry.library, grounds[0]
    doubts = [
        (bare, unverifiable(f"the claim leaves out {kind}", passage))
        for kind, bare in unqualified(claim, passage.text, inquiry.said)
    ]
    if exception := exception_to(passage, library, inquiry.said):
        reason = "the claim leaves out an exception"
        doubts.append((passage.text, unverifiable(reason, passage, exception)))
    if rival := rival_of(passage.text, passage, library):
        doubts.append((passage.text, unverifiable("the sources disagree", passage, rival)))
    for restated, objection in doubts:
        # A claim that rests on one clause alone cannot be about another part of it.
        alone = len(grounds) == 1 and not _JOINS.search(restated)
        if alone or model.judge(claim, restated) >= LIKELY:
            return objection
    for twin in filter(lambda other: _differ_in_a_word(passage.text, other.text), evidence):
        if model.judge(twin.text, f"It is not true that {passage.text}") >= LIKELY:
            return unverifiable("the sources disagree", passage, twin)
    return None


def _differ_in_a_word(one: str, other: str) -> bool:
    """Whether two sentences have one subject, and differ in one word that is no name or figure."""
    mine, theirs = one.split(), other.split()
    differing = [a + b for a, b in zip(mine, theirs, strict=False) if a != b]
    alike = len(mine) == len(theirs) and len(differing) == 1 and subject(one) == subject(other)
    return alike and bool(subject(one) and re.fullmatch(r"[a-z.]+", differing[0]))
