"""Finds the sentences of the sources that bear on a claim."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from veroq_agentmesh._embedded.entailment import Related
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
_LARGEST_VOCABULARY = 20_000
_CANDIDATES = 40
_REACH = 2
# What a term is still worth once a chosen passage has it.
_REPEAT_WORTH = 0.3
# Characters of evidence. The less of a claim the sources repeat, the more of them it needs.
_LEAST_EVIDENCE = 300
_MOST_EVIDENCE = 1200
_EVIDENCE_IF_NOTHING_REPEATS = 2400
_LEAST_LIKENESS = 0.22


@dataclass(frozen=True)
class Passage:
    """A sentence of a source. It is not `asserted` if it is quoted, or a piece of a long one."""

    index: int
    source: int
    text: str
    lead_in: str
    asserted: bool


def words(text: str) -> list[str]:
    """The words and numbers of `text` that carry meaning."""
    return [word for word in _TERM.findall(text.casefold()) if word not in _COMMON]


def terms(text: str) -> list[str]:
    """The stems of those words."""
    return [_stem(word) for word in words(text)]


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _SUFFIX.sub("", word)[:6]


class Library:
    """The caller's sources, indexed by term."""

    def __init__(self, sources: Sequence[str]) -> None:
        self._passages: list[Passage] = []
        self._titles: dict[int, Passage] = {}
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._words: Counter[str] = Counter()
        for source, text in enumerate(sources):
            for number, (sentence, lead_in, quoted) in enumerate(statements(text)):
                pieces = chunks(sentence, _LONGEST_PASSAGE)
                asserted = len(pieces) == 1 and not quoted
                for piece in pieces:
                    self._add(Passage(len(self._passages), source, piece, lead_in, asserted))
                if number == 0 and len(sentence) <= _LONGEST_TITLE:
                    self._titles[source] = self._passages[-1]

    def _add(self, passage: Passage) -> None:
        self._passages.append(passage)
        found = words(passage.text)
        self._words.update(found)
        for term in set(map(_stem, found)):
            self._holders[term].append(passage.index)

    @cached_property
    def vocabulary(self) -> list[str]:
        """The commonest words of the sources."""
        return [word for word, _ in self._words.most_common(_LARGEST_VOCABULARY) if word.isalpha()]

    def after(self, passage: Passage) -> list[Passage]:
        """The passage that follows `passage` in its source, if there is one."""
        following = self._passages[passage.index + 1 : passage.index + 2]
        return [other for other in following if other.source == passage.source]

    def surroundings(self, passage: Passage) -> list[Passage]:
        """The passages around `passage` in its source, and that source's title."""
        near = self._passages[max(0, passage.index - _REACH) : passage.index + _REACH + 1]
        near.append(self._titles.get(passage.source, passage))
        return [other for other in near if other.source == passage.source and other != passage]

    def search(self, claim: str, related: Related) -> list[Passage]:
        """Passages that together cover `claim`, best first."""
        matches, worth = self._matches(claim, related)
        total = sum(worth.values())
        missing = dict(worth)

        def gain(index: int) -> float:
            covered = sum(worth[term] * share for term, share in matches[index].items())
            return covered / (1 + len(self._passages[index].text) / 1000)

        candidates = heapq.nlargest(_CANDIDATES, matches, key=gain)
        chosen: list[Passage] = []
        used = 0
        while candidates:
            best = self._passages[max(candidates, key=gain)]
            candidates.remove(best.index)
            size = len(best.text.removeprefix(best.lead_in))
            wanted = _LEAST_EVIDENCE + _EVIDENCE_IF_NOTHING_REPEATS * sum(missing.values()) / total
            if chosen and used + size > min(wanted, _MOST_EVIDENCE):
                continue
            chosen.append(best)
            used += size
            for term, share in matches[best.index].items():
                worth[term] *= 1 - share * (1 - _REPEAT_WORTH)
                if share == 1:
                    missing.pop(term, None)
        return chosen

    def _matches(
        self, claim: str, related: Related
    ) -> tuple[dict[int, dict[str, float]], dict[str, float]]:
        """How well each passage matches each term of `claim`, and what each term is worth."""
        matches: dict[int, dict[str, float]] = defaultdict(dict)
        worth: dict[str, float] = {}
        for word in dict.fromkeys(words(claim)):
            term = _stem(word)
            holders = self._holders.get(term, ())
            worth[term] = math.log(1 + len(self._passages) / max(1, len(holders)))
            alike = [pair for pair in related.get(word, ()) if pair[1] >= _LEAST_LIKENESS]
            for other, likeness in sorted(alike, key=lambda pair: pair[1]):
                for index in self._holders.get(_stem(other), ()):
                    matches[index][term] = likeness
            for index in holders:
                matches[index][term] = 1.0
        return matches, worth

    def premise(self, passages: Sequence[Passage]) -> str:
        """`passages` in the order of their sources, under the title of the best one's source."""
        title = self._titles.get(passages[0].source, passages[0])
        lines, lead_in = [], ""
        for passage in sorted({title, *passages}, key=lambda passage: passage.index):
            line = (
                passage.text.removeprefix(lead_in) if passage.lead_in == lead_in else passage.text
            )
            lines.append(line if line.endswith((".", "!", "?", '"', "”")) else line + ".")
            lead_in = passage.lead_in
        return " ".join(lines)
