"""Asks the entailment model about a claim, and guards against the ways in which it errs."""

import re
from collections.abc import Iterator, Sequence, Set

from veroq_agentmesh._backends.embedded.entailment import DEFAULT_MODEL, LIKELY, Entailment
from veroq_agentmesh._backends.embedded.novelty import Novelty, is_about_a_stranger, novelty_of
from veroq_agentmesh._backends.embedded.paraphrase import objection_to_paraphrase
from veroq_agentmesh._backends.grounding.inquiry import (
    Inquiry,
    Outcome,
    other_figure,
    unverifiable,
)
from veroq_agentmesh._figures.check import FigureCheck
from veroq_agentmesh._retrieval.library import Passage
from veroq_agentmesh._retrieval.search import Related, readings
from veroq_agentmesh._text.grammar import NEGATION, subject, verb_at
from veroq_agentmesh._text.words import is_foreign, stem, terms

_SURE = 0.9
# The default model gives many true paraphrases well under a half, and few false claims a tenth.
_PARAPHRASE = 0.1
_FEW_NEW_WORDS = 0.2
# An assistant stretches its sources to fit a question, and the model is then a little less sure.
_ANSWER = 0.95
# Under this, or with this many words that no source has, more evidence would not help.
_HOPELESS = 0.002
_MOSTLY_UNKNOWN = 6
_CONTRADICTED_FROM = 0.4
# A passage that lacks more of a claim's terms is too far from it to be asked for a contradiction.
_MOST_TERMS_APART = 2
_CLAUSE_BREAK = re.compile(r"[,;:(\[［—]| [-–] |\b(?:and|because|so|since|as|therefore|meaning)\b")
_LINK = re.compile(r" \(https?://\S+\)")


class Inference:
    def __init__(self, model: Entailment, min_entailment: float | None, *, thorough: bool) -> None:
        """Unless it is `thorough`, claims get only a quick look once their text has failed."""
        self._thorough = thorough
        self._model = model
        self._is_default = model.name.partition("@")[0] == DEFAULT_MODEL
        self._min_entailment = min_entailment

    def infer(
        self, inquiry: Inquiry, evidence: list[Passage], figures: FigureCheck, related: Related
    ) -> Outcome:
        """The verdict on a claim that the sources do not plainly state."""
        claim, library, best = inquiry.claim.assertion, inquiry.library, evidence[0]
        if figures.rival:
            # If the claim is true with the source's figure, it is false with its own.
            rival = [passage for passage in evidence if passage.text == figures.rival]
            restated = self._model.judge(library.premise(rival), figures.restated)
            if restated >= _CONTRADICTED_FROM:
                return other_figure(figures.rival, evidence, restated)
        if figures.unmatched:
            return unverifiable("the evidence lacks a figure of the claim", best)
        if self._is_default and is_foreign(claim):
            return unverifiable("the model reads only English", best)
        if objection := _objection(inquiry, evidence):
            return objection
        novelty = novelty_of(claim, library.premise(evidence), best.text, library, related)
        reason = "the evidence does not imply the claim"
        if novelty.confusable or is_about_a_stranger(claim, library, related):
            reason = "the evidence lacks a name or term of the claim"
        elif len(novelty.unknown) >= max(_MOSTLY_UNKNOWN, novelty.total * 0.55):
            reason = "the sources lack most of the claim's words"
        elif outcome := self._support(inquiry, evidence, figures, novelty):
            return outcome
        elif self._reads_once(inquiry):
            reason = "the closest evidence does not imply the claim; the text had already failed"
        if len(set(terms(claim)) - set(terms(best.text))) <= _MOST_TERMS_APART:
            denied = self._model.judge(library.premise([best]), f"It is not true that {claim}")
            if denied >= _CONTRADICTED_FROM:
                return Outcome("contradicted", denied, [best], "the evidence says otherwise")
        return unverifiable(reason, best)

    def _support(
        self, inquiry: Inquiry, evidence: list[Passage], figures: FigureCheck, novelty: Novelty
    ) -> Outcome | None:
        """Most claims are settled by the first reading, which is short."""
        claim, library = _LINK.sub("", figures.restated), inquiry.library
        bar = self._bar(inquiry, evidence, figures, novelty)
        counted = {m.sentence for working in figures.workings for m in working.operands}
        needed = [*library.denials(evidence[0]), *(p for p in evidence if p.text in counted)]
        worked = "".join(f" That is, {working.text}." for working in figures.workings)
        for at, reading in enumerate(readings(inquiry.claim.assertion, evidence, library)):
            passages = list(dict.fromkeys([*reading, *needed]))
            premise = library.premise(passages) + worked
            implied = self._model.judge(premise, claim)
            if implied >= bar:
                clauses = _repeated_clauses(claim, novelty)
                if any(self._model.judge(premise, clause) < LIKELY for clause in clauses):
                    return None
                objection = objection_to_paraphrase(self._model, inquiry, passages, evidence)
                return objection or Outcome("supported", implied, passages, "", figures.workings)
            hopeless = not at and implied < _HOPELESS and len(novelty.unknown) > 1
            if hopeless or self._reads_once(inquiry):
                break
        return None

    def _reads_once(self, inquiry: Inquiry) -> bool:
        return inquiry.after_a_failure and not self._thorough

    def _bar(
        self, inquiry: Inquiry, evidence: list[Passage], figures: FigureCheck, novelty: Novelty
    ) -> float:
        """The probability from which a claim is supported."""
        claim, best, floor = inquiry.claim.assertion, evidence[0].text, 0.0
        negation_differs = bool(NEGATION.search(claim)) != bool(NEGATION.search(best))
        if novelty.rare & novelty.swapped or inquiry.claim.is_title:
            floor = _SURE
        elif (
            novelty.rare or novelty.names or novelty.swapped or figures.doubtful or figures.workings
        ):
            floor = LIKELY
        elif negation_differs or len(novelty.missing) <= novelty.total * _FEW_NEW_WORDS:
            floor = LIKELY  # a low score cannot be put down to paraphrase
        if self._min_entailment or not self._is_default:
            return max(floor, _PARAPHRASE * bool(novelty.unknown), self._min_entailment or LIKELY)
        # Several documents on one claim were, as a rule, retrieved for a question.
        if inquiry.question or len({passage.source for passage in evidence}) > 1:
            return max(floor, _ANSWER if inquiry.is_first else LIKELY)
        return max(floor, _PARAPHRASE)


def _objection(inquiry: Inquiry, evidence: Sequence[Passage]) -> Outcome | None:
    """An objection to the passage most like the claim, unless one just as like it has none."""
    own = set(terms(inquiry.claim.assertion))
    # A passage may have a pronoun for the claim's subject.
    about = set(terms(subject(inquiry.claim.assertion)))
    shared = [
        len(own & {*terms(passage.text), *(about if passage.antecedent else ())})
        for passage in evidence
    ]
    closest = [p for p, count in zip(evidence, shared, strict=True) if count == max(shared)]
    objections = list(map(inquiry.objection, closest))
    return objections[0] if all(objections) else None


def _repeated_clauses(claim: str, novelty: Novelty) -> Iterator[str]:
    """Clauses that the claim goes on to say again, which the model would take for proof."""
    missing = set(map(stem, novelty.missing))
    clauses = [clause.strip(" .") for clause in _CLAUSE_BREAK.split(claim)]
    held = [set(terms(clause)) for clause in clauses]
    mostly_new = 5 * len(novelty.unknown) >= 2 * novelty.total
    for at, (clause, own) in enumerate(zip(clauses, held, strict=True)):
        later = [other for other in held[at + 1 :] if other & missing]
        echoed = any(
            own & other & missing and (len(own & other) > 1 or mostly_new) for other in later
        )
        if verb_at(clause.split()) is not None and later:
            # It may come again in other words.
            echoed |= any(own - missing <= other for other in later) or (mostly_new and not at)
        if echoed and own & missing and len(own) > 1:
            yield f"{clause}."
        elif first := _before_its_echo(clause, missing):
            yield f"{first}."


def _before_its_echo(clause: str, missing: Set[str]) -> str:
    """The first half of "it is shut it is shut", which has no mark between the two."""
    tokens = clause.split()
    stems = [" ".join(terms(token)) for token in tokens]
    twice = {term for at, term in enumerate(stems) if term and term in stems[at + 1 :]}
    for at, term in enumerate(stems):
        if term in missing and term in twice and len(twice) > 1:
            again = next(
                n for n in range(at + 1, len(stems)) if stems[n] in filter(None, stems[:n])
            )
            return " ".join(tokens[:again]) if verb_at(tokens[:again]) else ""
    return ""
