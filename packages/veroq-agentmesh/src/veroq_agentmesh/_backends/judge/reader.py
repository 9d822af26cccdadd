"""Asks the judge about a claim, and believes it only as far as its quotations bear it out."""

import re
from collections.abc import Sequence

from veroq_agentmesh._backends.endpoint import Endpoint, RefusedError
from veroq_agentmesh._backends.grounding.inquiry import (
    Inquiry,
    Outcome,
    other_figure,
    unverifiable,
)
from veroq_agentmesh._backends.judge.prompt import PREFERENCES, PROMPT_VERSION, messages, ruling_in
from veroq_agentmesh._figures.check import check_figures
from veroq_agentmesh._figures.mentions import mentions
from veroq_agentmesh._retrieval.library import Passage
from veroq_agentmesh._retrieval.search import evidence_for
from veroq_agentmesh._text.markdown import plain
from veroq_agentmesh._text.words import is_foreign, terms

# Characters of sources that the judge is shown whole. Of longer ones it gets excerpts.
_LONGEST_SOURCES = 24_000
_MOST_EXCERPTS = 12
_MARGIN = 600
_SHORTEST_QUOTE = 2  # words
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_AMBIGUOUS = re.compile(r"[.,]\d{3}\Z")


class JudgeReader:
    most_claims = 200

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self.name = f"judge:{model}#prompt-{PROMPT_VERSION}"
        self._endpoint, self._model = endpoint, model
        self._preferences = PREFERENCES

    def read(self, inquiry: Inquiry) -> Outcome:
        claim = inquiry.claim
        context = " / ".join(filter(None, [*claim.headings, claim.context]))
        asked = messages(_shown(inquiry), inquiry.question, context, claim.assertion)
        ruling = ruling_in(self._post({"model": self._model, "messages": asked}))
        if ruling.verdict == "unverifiable":
            return unverifiable("the judge found no support")
        quoted = [_passages_of(quote, inquiry) for quote in ruling.quotes]
        if not (quoted and all(quoted)):
            return unverifiable("the judge gave no quotation that is in the sources")
        evidence = list(dict.fromkeys(passage for passages in quoted for passage in passages))
        if ruling.verdict == "contradicted":
            return Outcome("contradicted", 1.0, evidence, "the judge found a contradiction")
        return _borne_out(inquiry, evidence)

    def _post(self, body: dict[str, object]) -> object:
        preferences = self._preferences
        try:
            return self._endpoint.post({**body, **preferences})
        except RefusedError:
            if not preferences:
                raise
        reply = self._endpoint.post(body)
        self._preferences = {}
        return reply


def _shown(inquiry: Inquiry) -> list[str]:
    library = inquiry.library
    whole = [library.sources[place] for place in _places(inquiry)]
    if sum(map(len, whole)) <= _LONGEST_SOURCES:
        return whole
    found = list(evidence_for(inquiry.claim.assertion, library, {}, inquiry.within))
    spans = [(p.source, p.start - _MARGIN, p.start + len(p.text) + _MARGIN) for p in found]
    return [library.sources[at][max(0, start) : end] for at, start, end in spans[:_MOST_EXCERPTS]]


def _places(inquiry: Inquiry) -> Sequence[int]:
    return sorted(inquiry.within or range(len(inquiry.library.sources)))


def _passages_of(quote: str, inquiry: Inquiry) -> list[Passage]:
    """The whole sentences that `quote` is from, since a piece of one may say something else."""
    library, places, quote = inquiry.library, set(_places(inquiry)), plain(quote)
    if len(terms(quote)) < _SHORTEST_QUOTE:
        return []
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())))
    for place in sorted(places):
        if found := pattern.search(library.sources[place]):
            own = (passage for passage in library.passages if passage.source == place)
            return [p for p in own if p.start < found.end() and found.start() < p.end]
    # The judge may have left out the sentence's Markdown.
    return [p for p in library.passages if p.source in places and quote in p.text][:1]


def _borne_out(inquiry: Inquiry, evidence: list[Passage]) -> Outcome:
    claim, sentences = inquiry.claim.assertion, [passage.text for passage in evidence]
    own, quoted = set(terms(claim)), " ".join(sentences)
    translated = is_foreign(claim) != is_foreign(quoted)
    if not (own.intersection(terms(quoted)) or is_foreign(claim) or translated):
        return unverifiable("the judge's quotation has nothing to do with the claim", *evidence)
    figures = check_figures(claim, sentences)
    if figures.contradiction:
        return other_figure(figures.contradiction, evidence)
    in_digits = _NUMBER.findall(claim)
    lacking = figures.unproven and not set(in_digits) <= set(_NUMBER.findall(quoted))
    # Across languages a unit may be unreadable, and then the digits alone can be compared.
    excused = translated and not figures.rival and _same_digits(claim, sentences)
    if (figures.unmatched or lacking or (figures.unproven and figures.doubtful)) and not excused:
        return unverifiable("the quotations lack a figure of the claim", *evidence)
    closest = max(evidence, key=lambda passage: len(own.intersection(terms(passage.text))))
    return inquiry.objection(closest) or Outcome(
        "supported", 1.0, evidence, workings=figures.workings
    )


def _same_digits(claim: str, sentences: Sequence[str]) -> bool:
    """Whether every number of `claim` is in `sentences`, with the same rate and read one way."""

    def numbers(sentence: str) -> set[tuple[str, bool]]:
        return {
            (digits.replace(",", "."), "/" in sentence[mention.figure.end :][:1])
            for mention in mentions(sentence)
            for digits in _NUMBER.findall(mention.written)
        }

    claimed = numbers(claim)
    readable = claimed and not any(_AMBIGUOUS.search(digits) for digits, _ in claimed)
    return bool(readable) and claimed <= set().union(*map(numbers, sentences))
