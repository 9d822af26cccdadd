"""Ways in which a claim has the digits of a figure and not its meaning."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise

from veroq_agentmesh._figures.comparison import Fit, compare
from veroq_agentmesh._figures.mentions import mentions
from veroq_agentmesh._figures.reading import FOREIGN_NUMBER, without_figures
from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.words import is_foreign, stem, terms, word_set

_MEASURES = word_set(
    """adjusted underlying organic gross operating normalized normalised average median maximum
    minimum estimated projected forecast preliminary starting initial introductory base recurring
    comparable pro-forma pre-tax non-gaap"""
)
_AFTER_AN_AMOUNT = re.compile(
    r" (?:in|for|from|on|among|across|at|outside|before|after|plus) (?!\W?\d)([^,;.]{2,40})"
    r"| (each|apiece)\b"
)
_COMPOUND = re.compile(
    r"(?:\A|[,;] |\b(?:[Tt]he|and) )([A-Za-z-]+) (\w+) (?:is|was|were|are|of) \Z"
)
_SYMBOL = re.compile(r"\d ?([mM][A-Z][A-Za-z]?)\b")
_TERSE = 6
# Words that a paraphrase may add without saying more.
_LIGHT = frozenset(
    terms("company firm total reported posted reached came stood amounted made earned")
)
_TIMES = frozenset(
    terms("year quarter month period fiscal last prior total all first second third fourth q fy")
)


def respells_a_number(claim: str, passage: Passage, library: Library) -> bool:
    """Whether `claim` reads 1,250 the English way, though its source is in another language."""
    unsure = FOREIGN_NUMBER.findall(passage.text)
    if not unsure or any(number in claim for number in unsure) or not mentions(claim):
        return False
    around = library.sources[passage.source][max(0, passage.start - 500) : passage.end + 500]
    return is_foreign(around)


def recases_a_unit(claim: str, passage: str) -> bool:
    """Whether milli has become mega, as in "5 mSv" and "5 MSv", or the other way round."""
    stated = set(_SYMBOL.findall(passage))
    return any(s[0].swapcase() + s[1:] in stated for s in set(_SYMBOL.findall(claim)) - stated)


def drops_from_a_figure(claim: str, passage: str, said: Set[str]) -> bool:
    """Whether `claim` gives an amount of `passage` without what narrows it."""
    own = terms(claim)
    claimed = [mention for mention in mentions(claim) if mention.figure.is_amount]
    added = set(terms(without_figures(claim))) - set(terms(passage)) - _LIGHT
    for stated in mentions(passage):
        before, after = passage[: stated.figure.start], passage[stated.figure.end :]
        joined = terms(before)[-1:] + terms(after)[:1]
        if stated.figure.bound in ("<", ">") and joined in map(list, pairwise(own)):
            return True  # "children under 12 take" has become "children take"
        for mine in claimed:
            shared = mine.label & stated.label
            alike = shared or not mine.label
            if added or not alike or compare(mine.figure, stated.figure) < Fit.OPEN:
                continue
            limits = _limits(before, after, set(own), terse=len(own) <= _TERSE)
            if any(limit and not limit & said for limit in limits):
                return True
    return False


def _limits(before: str, after: str, own: Set[str], *, terse: bool) -> Iterator[set[str]]:
    """The terms of each phrase that narrows an amount: "adjusted", "cloud" or "in Europe"."""
    for modifier, noun in re.findall(r"(?=(?<![\w-])([\w-]+) (\w+))", before[-60:].lower()):
        if modifier in _MEASURES and stem(noun) in own:
            yield set(terms(modifier))
    if re.search(r"\bstart(?:s|ing)? (?:at|from) \Z", before):
        yield {"start"}
    compound = _COMPOUND.search(before[-60:])
    if terse and compound and stem(compound[2].lower()) in own:
        yield set(terms(compound[1])) - _TIMES - _LIGHT
    scope = _AFTER_AN_AMOUNT.match(after)
    if scope and not any(mention.figure.kind == "date" for mention in mentions(scope[0])):
        opening = {"first"} if re.match(r"the first (?!quarter|half)", scope[1] or "") else set()
        yield {t for t in terms(scope[1] or scope[2])[:3] if t.isalpha()} - _TIMES | opening
