"""Finds the sentences of the sources that bear on a claim."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from veroq_agentmesh._embedded.layout import statements
from veroq_agentmesh._sentences import chunks

_TERM = re.compile(r"\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_]+")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|ies|es|ly|s|e|y)\Z")
_COMMON = frozenset(
    """a about also an and are as at be been being but by did do does for from had has have he her
    him his i in into is it its of on or our s she so than that the their them there these they
    this those to was we were when where which while who with you your""".split()  # noqa: SIM905
)
_LONGEST_PASSAGE = 800
_LONGEST_TITLE = 100
_CANDIDATES = 40
_REACH = 2
# What a term is still worth once a chosen passage has it.
_REPEAT_WORTH = 0.3


@dataclass(frozen=True)
class Passage:
    """A sentence of a source, or a piece of one that is too long to be `whole`."""

    index: int
    source: int
    text: str
    whole: bool


def terms(text: str) -> list[str]:
    """The stems of the words of `text` that carry meaning."""
    return [_stem(word) for word in _TERM.findall(text.casefold()) if word not in _COMMON]


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _SUFFIX.sub("", word)[:6]


class Library:
    """The caller's sources, indexed by term."""

    def __init__(self, sources: Sequence[str]) -> None:
        self.passages: list[Passage] = []
        self._titles: dict[int, Passage] = {}
        self._holders: dict[str, list[int]] = defaultdict(list)
        for source, text in enumerate(sources):
            for number, sentence in enumerate(statements(text)):
                pieces = chunks(sentence, _LONGEST_PASSAGE)
                for piece in pieces:
                    self._add(Passage(len(self.passages), source, piece, len(pieces) == 1))
                if number == 0 and len(sentence) <= _LONGEST_TITLE:
                    self._titles[source] = self.passages[-1]

    def _add(self, passage: Passage) -> None:
        self.passages.append(passage)
        for term in set(terms(passage.text)):
            self._holders[term].append(passage.index)

    def after(self, passage: Passage) -> list[Passage]:
        """The passage that follows `passage` in its source, if there is one."""
        following = self.passages[passage.index + 1 : passage.index + 2]
        return [other for other in following if other.source == passage.source]

    def surroundings(self, passage: Passage) -> list[Passage]:
        """The passages around `passage` in its source, and that source's title."""
        near = self.passages[max(0, passage.index - _REACH) : passage.index + _REACH + 1]
        near.append(self._titles.get(passage.source, passage))
        return [other for other in near if other.source == passage.source and other != passage]

    def search(self, claim: str, budget: int) -> list[Passage]:
        """Passages that together cover `claim`, best first, in about `budget` characters."""
        worth = {
            term: math.log(1 + len(self.passages) / len(self._holders[term]))
            for term in terms(claim)
            if term in self._holders
        }
        shared: dict[int, list[str]] = defaultdict(list)
        for term in worth:
            for index in self._holders[term]:
                shared[index].append(term)

        def gain(index: int) -> float:
            length = len(self.passages[index].text)
            return sum(worth[term] for term in shared[index]) / (1 + length / 1000)

        candidates = heapq.nlargest(_CANDIDATES, shared, key=gain)
        chosen: list[Passage] = []
        while candidates:
            best = max(candidates, key=gain)
            chosen.append(self.passages[best])
            budget -= len(chosen[-1].text)
            for term in shared[best]:
                worth[term] *= _REPEAT_WORTH
            candidates = [
                index
                for index in candidates
                if index != best and len(self.passages[index].text) <= budget
            ]
        return chosen

    def premise(self, passages: Sequence[Passage]) -> str:
        """`passages` in the order of their sources, under the title of the best one's source."""
        title = self._titles.get(passages[0].source, passages[0])
        ordered = sorted({title, *passages}, key=lambda passage: passage.index)
        return " ".join(p.text if p.text[-1] in '.!?"”' else p.text + "." for p in ordered)
