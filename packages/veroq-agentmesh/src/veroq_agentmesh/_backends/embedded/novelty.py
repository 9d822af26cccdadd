"""What a claim says that its evidence does not: the more there is, the more proof it needs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._figures.reading import without_figures
from veroq_agentmesh._retrieval.library import Library
from veroq_agentmesh._retrieval.search import Related
from veroq_agentmesh._text.grammar import subject
from veroq_agentmesh._text.words import COMMON, stem, terms, word_set, words

_NO_NAME = word_set("company firm group management today last yes no i")
_SPELLINGS = [("z", "s"), ("ou", "o"), ("ae", "e"), ("oe", "e"), ("ll", "l"), ("ph", "f")]
_LETTERED = re.compile(r"\b(\w{4,}) ([A-HJ-Z])\b(?!\.? ?[A-Z])")
_LONG_WORD = 7
_ALIKE = 0.3


@dataclass(frozen=True)
class Novelty:
    """The words of a claim that its evidence lacks.

    Of those, the `unknown` are in no source and have no like word in one, `names` are names,
    `rare` are outside the model's vocabulary, and the `swapped` stand where the closest passage
    has another word. A `confusable` one stands where it has a name or a look-alike, or is
    rare and stands where it has a word with the same ending.
    """

    total: int
    missing: frozenset[str]
    unknown: frozenset[str]
    names: frozenset[str]
    rare: frozenset[str]
    swapped: frozenset[str]
    confusable: frozenset[str]


def novelty_of(
    claim: str, premise: str, closest: str, library: Library, related: Related
) -> Novelty:
    """How `claim` departs from `premise`, and from `closest`, the passage most like it."""
    prose = without_figures(claim)
    own, present = words(prose), set(terms(premise))
    missing = {word for word in own if word.isalpha() and stem(word) not in present}
    absent = {word for word in missing if not library.holders(word)}
    unknown = {w for w in absent if all(alike < _ALIKE for _, alike in related.get(w, ()))}
    rare = {word for word in absent if related and word not in related}
    names = _names(prose, rare) & missing
    pairs = _swaps(own, words(without_figures(closest)))
    their_names = _names(closest, set(words(closest)))
    confusable = {
        mine
        for mine, theirs in pairs
        if mine in missing
        and (_look_alike(mine, theirs) or (mine in names & absent and theirs in their_names))
    }
    swapped = {mine for mine, _ in pairs} & missing
    # "Hepatitis C" where the evidence has only "hepatitis B".
    lettered = {(word.lower(), letter) for word, letter in _LETTERED.findall(premise)}
    for word, letter in _LETTERED.findall(claim):
        if word.lower() in dict(lettered) and (word.lower(), letter) not in lettered:
            confusable.add(letter)
    confusable |= {mine for mine, theirs in pairs if mine in rare and mine[-2:] == theirs[-2:]}
    return Novelty(
        len(set(own)), *map(frozenset, (missing, unknown, names, rare, swapped, confusable))
    )


def is_about_a_stranger(claim: str, library: Library, related: Related) -> bool:
    """Whether the claim opens with a name that no source has. The model would overlook that."""
    opening = re.match(
        r"([A-Z][\w&-]*(?: [A-Z][\w&-]*)*)(['’]s | reported | posted | announced )?", claim
    )
    parts = [word for word in words(opening[1]) if word not in _NO_NAME] if opening else []
    if not opening or not parts or any(map(library.holders, parts)):
        return False
    if claim.startswith(":", opening.end()) or not claim.casefold().startswith(parts[0]):
        return False
    unknown_to_the_model = bool(related) and parts[0] not in related
    return len(parts) > 1 or bool(opening[2]) or (unknown_to_the_model and bool(subject(claim)))


def _names(sentence: str, may_open: set[str]) -> set[str]:
    """Capitalised words. One that opens the sentence counts only if it is in `may_open`."""
    rest = sentence.rpartition(": ")[2]
    found = re.findall(r"(?<=[\w, ] )[\"“(]?([A-Z][^\W\d_]+)", rest)
    first = set(words(rest.partition(" ")[0])) & may_open
    return ({name.casefold() for name in found} | first) - COMMON - _NO_NAME


def _swaps(mine: Sequence[str], theirs: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of words, one of each sentence and in that one only, that have the same neighbours."""

    def slots(sentence: Sequence[str], other: Sequence[str]) -> dict[tuple[str, str], str]:
        stems, shared = ["", *map(stem, sentence), ""], set(map(stem, other))
        return {
            (stems[at], stems[at + 2]): word
            for at, word in enumerate(sentence)
            if stems[at + 1] not in shared
        }

    own, stated = slots(mine, theirs), slots(theirs, mine)
    pairs = [(word, stated[slot]) for slot, word in own.items() if slot in stated and any(slot)]
    near = [(a, b) for a in own.values() for b in stated.values() if _look_alike(a, b)]
    sides = {(side, term) for slot in stated for side, term in enumerate(slot) if term}
    beside = {word for slot, word in own.items() if sides.intersection(enumerate(slot))}
    return pairs + [(a, b) for a, b in near if a in beside]


def _look_alike(mine: str, theirs: str) -> bool:
    """Whether two long words differ inside, as "hypokalemia" and "hyperkalemia" do."""
    for british, american in _SPELLINGS:
        mine, theirs = mine.replace(british, american), theirs.replace(british, american)
    if min(len(mine), len(theirs)) < _LONG_WORD or stem(mine) == stem(theirs):
        return False
    if mine.startswith(stem(theirs)[:-1]) or theirs.startswith(stem(mine)[:-1]):
        return mine[-3:] == theirs[-3:]  # "prednisolone", but not "manufacturer"
    head, tail = _shared_start(mine, theirs), _shared_start(mine[::-1], theirs[::-1])
    prefixed = mine.endswith(theirs) or theirs.endswith(mine)  # "asymptomatic"
    return prefixed or (head >= 3 and tail >= 2 and head + tail >= 6)


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
