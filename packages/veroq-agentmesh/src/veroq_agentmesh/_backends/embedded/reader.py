"""The wording and the figures settle what they can, and a model the rest."""

from collections.abc import Iterable, Sequence

from veroq_agentmesh._backends.embedded.entailment import Entailment
from veroq_agentmesh._backends.embedded.inference import Inference
from veroq_agentmesh._backends.embedded.wording import plainly_states
from veroq_agentmesh._backends.grounding.conflicts import is_misfiled
from veroq_agentmesh._backends.grounding.inquiry import (
    Inquiry,
    Outcome,
    other_figure,
    unverifiable,
)
from veroq_agentmesh._backends.grounding.qualifiers import is_firm
from veroq_agentmesh._figures.arithmetic import ARITHMETIC
from veroq_agentmesh._figures.check import FigureCheck, check_figures
from veroq_agentmesh._figures.reading import without_figures
from veroq_agentmesh._retrieval.library import Passage
from veroq_agentmesh._retrieval.search import Related, evidence_for
from veroq_agentmesh._text.grammar import PRONOUN, refers_back, subject, with_subject
from veroq_agentmesh._text.words import terms, words


class EmbeddedReader:
    most_claims = 5000

    def __init__(
        self, model: Entailment | None, min_entailment: float | None, *, thorough: bool
    ) -> None:
        self.name = f"embedded:{model.name}" if model else "embedded"
        self._model = model
        self._inference = Inference(model, min_entailment, thorough=thorough) if model else None

    def read(self, inquiry: Inquiry) -> Outcome:
        claim, library = inquiry.claim.assertion, inquiry.library
        evidence = []
        for passage in _evidence(inquiry, {}):
            if _states(passage, inquiry):
                return inquiry.objection(passage) or Outcome("supported", 1.0, [passage])
            evidence.append(passage)
        related = self._model.related(words(claim), library.vocabulary) if self._model else {}
        if related:
            evidence = list(_evidence(inquiry, related))
        if not evidence:
            return unverifiable("the sources say nothing of this")
        figures = check_figures(claim, [passage.text for passage in evidence])
        if figures.contradiction:
            return other_figure(figures.contradiction, evidence)
        if operands := _plain_operands(claim, figures, evidence):
            objection = next(filter(None, map(inquiry.objection, operands)), None)
            return objection or Outcome("supported", 1.0, operands, workings=figures.workings)
        if self._inference:
            return self._inference.infer(inquiry, evidence, figures, related)
        return unverifiable("no source says this in so many words", evidence[0])


def _evidence(inquiry: Inquiry, related: Related) -> Iterable[Passage]:
    """The passages for a claim. There are none if the best are all from another section."""
    claim = inquiry.claim
    ranked = evidence_for(claim.assertion, inquiry.library, related, inquiry.within)
    if not claim.headings:
        return ranked
    found = list(ranked)
    kept = [passage for passage in found if not is_misfiled(passage, claim.headings, found)]
    if kept and kept[0] != found[0]:
        own = set(terms(claim.assertion))
        if own.intersection(terms(kept[0].text)) < own.intersection(terms(found[0].text)):
            return []
    return kept


def _states(passage: Passage, inquiry: Inquiry) -> bool:
    claim, stated = inquiry.claim, passage.text
    if passage.antecedent:
        stated = with_subject(stated, subject(passage.antecedent.text))
    if claim.context and PRONOUN.match(claim.assertion) and not claim.context.endswith("?"):
        # "It was sold" is about the same thing only if it follows the same sentence.
        earlier = inquiry.library.passages[max(0, passage.index - 1)].text
        follows = plainly_states(earlier, claim.context) or not refers_back(claim.assertion)
        stated = passage.text if follows else ""
    plain = plainly_states(stated, claim.assertion)
    return plain and passage.asserted and not inquiry.library.denials(passage)


def _plain_operands(claim: str, figures: FigureCheck, evidence: Sequence[Passage]) -> list[Passage]:
    """The passages that a calculation starts from, if the claim adds only the result to them."""
    sentences = {m.sentence for working in figures.workings for m in working.operands}
    operands = [passage for passage in evidence if passage.text in sentences]
    stated = ARITHMETIC.union(terms(" ".join(sentences)))
    nothing_new = stated.issuperset(terms(without_figures(claim)))
    firm = all(passage.asserted and is_firm(passage.text) for passage in operands)
    return operands if nothing_new and firm and not (figures.unmatched or figures.unproven) else []
