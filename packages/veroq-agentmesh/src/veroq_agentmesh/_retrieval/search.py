"""Finds the passages that bear on a claim."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from veroq_agentmesh._retrieval.library import Library, Passage
from veroq_agentmesh._text.words import stem, terms, words

# By word: words of like meaning, each with a likeness from 0 to 1.
Related = Mapping[str, Sequence[tuple[str, float]]]

_CANDIDATES = 40
_CORE = 3
_MOST_BEFORE = 3
# The share of the claim's terms in the core that a stretch must have, to be worth reading.
_LEAST_COVER = 0.7
# A word in more passages than this only ranks those that rarer words found.
_WIDESPREAD = 200
_LEAST_LIKENESS = 0.22
# What a term is still worth once a chosen passage has it.
_REPEAT_WORTH = 0.3
# Characters of evidence. The less of a claim the sources repeat, the more of them it needs.
_LEAST_EVIDENCE = 300
_LEAST_SHARE_OF_SOURCES = 0.15
_EVIDENCE_IF_NOTHING_REPEATS = 2400
_MOST_EVIDENCE = 900


def evidence_for(
    claim: str, library: Library, related: Related, within: Set[int] | None = None
) -> Iterator[Passage]:
    """Passages that together cover `claim`, best first, from the sources `within` or from all."""
    wanted = list(dict.fromkeys(words(claim)))
    matches = _matches(wanted, library, related, within)
    worth = {
        stem(word): math.log(1 + len(library.passages) / max(1, len(library.holders(word))))
        for word in wanted
    }
    total, missing = sum(worth.values()), dict(worth)

    def gain(index: int) -> float:
        covered = sum(worth[term] * share for term, share in matches[index].items())
        return covered / (1 + len(library.passages[index].text) / 1000)

    def room_for(index: int) -> float:
        adds = [term for term, share in matches[index].items() if share == 1 and term in missing]
        if adds:
            # Without the passage that has its figure, a claim fails whatever the model says.
            return _MOST_EVIDENCE * (1.5 if min(adds)[0].isdigit() else 1)
        least = max(_LEAST_EVIDENCE, library.size * _LEAST_SHARE_OF_SOURCES)
        extra = _EVIDENCE_IF_NOTHING_REPEATS * sum(missing.values()) / total
        return min(least + extra, _MOST_EVIDENCE)

    def size(index: int) -> int:
        passage = library.passages[index]
        return len(passage.text.removeprefix(passage.lead_in))

    candidates = heapq.nlargest(_CANDIDATES, matches, key=gain)
    used = 0
    while candidates:
        best = max(candidates, key=gain)
        yield library.passages[best]
        used += size(best)
        for term, share in matches[best].items():
            worth[term] *= 1 - share * (1 - _REPEAT_WORTH)
            if share == 1:
                missing.pop(term, None)
        candidates = [i for i in candidates if i != best and used + size(i) <= room_for(i)]


def readings(claim: str, evidence: list[Passage], library: Library) -> Iterator[list[Passage]]:
    """Sets of passages to put to a model, shortest first. Each opens with its best."""
    own, core = set(terms(claim)), _core_of(claim, evidence)
    yield core
    stretch = _stretch_of(own, evidence, library)
    covers = len(_held(own, stretch)) >= len(_held(own, core)) * _LEAST_COVER
    if covers and not set(stretch) <= set(core) and set(stretch) != set(evidence):
        yield stretch
    if len(evidence) > len(core):
        yield evidence


def _stretch_of(own: Set[str], evidence: Sequence[Passage], library: Library) -> list[Passage]:
    """The unbroken text around one of the best passages that has most of the terms `own`.

    Picked sentences lose what "this" and "then" refer to.
    """
    runs = [
        (library.run(best, before, _MOST_EVIDENCE), best == evidence[0], -abs(before - 1))
        for best in evidence[:_CORE]
        for before in range(_MOST_BEFORE + 1)
    ]

    def worth(run: Sequence[Passage]) -> float:
        held = sorted(_held(own, run))
        return sum(math.log(1 + len(library.passages) / library.count(term)) for term in held)

    return max(runs, key=lambda entry: (worth(entry[0]), *entry[1:]))[0]


def _held(own: Set[str], passages: Sequence[Passage]) -> Set[str]:
    return own & set(terms(" ".join(passage.text for passage in passages)))


def _core_of(claim: str, evidence: Sequence[Passage]) -> list[Passage]:
    """The best of `evidence`, and those that add much of what it lacks of `claim`."""
    lacking, core = set(terms(claim)), list[Passage]()
    for passage in evidence:
        adds = lacking.intersection(terms(passage.text))
        if not core or len(adds) > 1 or (adds and (len(core) < _CORE or not min(adds).isalpha())):
            core.append(passage)
            lacking -= adds
    return core


def _matches(
    wanted: list[str], library: Library, related: Related, within: Set[int] | None
) -> dict[int, dict[str, float]]:
    """How well each passage that is worth a look matches each term, from 0 to 1."""

    def holders_of(word: str) -> Set[int]:
        everywhere = library.holders(word)
        if within is None:
            return everywhere
        return {index for index in everywhere if library.passages[index].source in within}

    finds = [
        (stem(word), share, holders_of(other))
        for word in wanted
        for other, share in [*sorted(related.get(word, ()), key=lambda pair: pair[1]), (word, 1.0)]
        if share >= _LEAST_LIKENESS
    ]
    pool = _with_most_words([holders_of(word) for word in wanted])
    pool.update(*(holders for _, _, holders in finds if len(holders) <= _WIDESPREAD))
    matches: dict[int, dict[str, float]] = defaultdict(dict)
    for term, share, holders in finds:
        for index in sorted(holders & pool):
            matches[index][term] = share
    return matches


def _with_most_words(holders: list[Set[int]]) -> set[int]:
    """Some passages that have the rarest word and as many of the others as can be."""
    rarest_first = sorted(filter(None, holders), key=len)
    shared = rarest_first[0] if rarest_first else set()
    for others in rarest_first[1:]:
        shared = (others & shared) or shared
    return set(heapq.nsmallest(_WIDESPREAD, shared))
