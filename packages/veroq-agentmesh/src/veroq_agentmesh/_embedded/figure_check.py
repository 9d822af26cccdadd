"""Holds each figure of a claim against the figures of its evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._embedded.comparison import Fit, compare
from veroq_agentmesh._embedded.evidence import Passage, terms
from veroq_agentmesh._embedded.figures import Figure, figures
from veroq_agentmesh._embedded.notation import DIRECTIONS
from veroq_agentmesh._embedded.plain import NEGATION

_CLAUSE_BREAK = re.compile(r"[,;(]|\b(?:and|but|while|or|versus|compared)\b")
# Words that lead up to a figure without saying what it measures.
_FILLER = frozenset(
    terms(" ".join([*DIRECTIONS, "reported posted recorded reached came totalled"]))
)
# A count this small is often one that the reader made: "her two novels".
_COUNTABLE = 10


@dataclass(frozen=True)
class Mention:
    """A figure in a sentence, with the terms that say what it measures."""

    sentence: str
    figure: Figure
    label: frozenset[str]

    @property
    def spelling(self) -> str:
        return self.sentence[self.figure.start : self.figure.end]


@dataclass(frozen=True)
class FigureCheck:
    """What the figures settle.

    `contradiction` is a passage that gives another figure for the same thing. `unmatched` means
    that the claim cannot be supported. `restated` is the claim with the evidence's own figures,
    which is all that a model should be asked about, as models misread "$2.1M" for "$2.1B".
    """

    restated: str
    unmatched: bool = False
    rival: Passage | None = None
    contradiction: Passage | None = None


def check_figures(claim: str, evidence: Sequence[Passage]) -> FigureCheck:
    """Pair every figure of `claim` with the figure of `evidence` that fits it best."""
    claimed = _mentions(claim)
    stated = (
        {m: passage for passage in evidence for m in _mentions(passage.text)} if claimed else {}
    )
    restated, unmatched, rival = claim, False, None
    for mine in reversed(claimed):
        fit, theirs = _counterpart(mine, list(stated))
        if fit == Fit.DIFFERS and theirs and not NEGATION.search(claim):
            if _same_subject(mine, theirs):
                return FigureCheck(claim, unmatched=True, contradiction=stated[theirs])
            if _is_countable(mine.figure):
                continue
            rival = stated[theirs]
        elif fit < Fit.OPEN and _is_countable(mine.figure):
            continue
        unmatched = unmatched or fit < Fit.OPEN
        if theirs and (fit == Fit.DIFFERS or (fit == Fit.HOLDS and mine.figure.kind != "date")):
            start, end = mine.figure.start, mine.figure.end
            restated = restated[:start] + theirs.spelling + restated[end:]
    return FigureCheck(restated, unmatched, rival)


def _mentions(sentence: str) -> list[Mention]:
    found = figures(sentence)
    blanked = sentence
    for figure in found:
        gap = (" " if figure.kind in ("date", "code") else "\0") * (figure.end - figure.start)
        blanked = blanked[: figure.start] + gap + blanked[figure.end :]
    mentions: list[Mention] = []
    for figure in found:
        before = _CLAUSE_BREAK.split(blanked[: figure.start].rpartition("\0")[2])[-1]
        after = _CLAUSE_BREAK.split(blanked[figure.end :].partition("\0")[0])[0]
        label = frozenset(terms(before)[-4:] + terms(after)[:2]) - _FILLER
        if not label and mentions:
            label = mentions[-1].label  # "revenue was $2B, up 12%"
        mentions.append(Mention(sentence, figure, label))
    return mentions


def _counterpart(mine: Mention, stated: list[Mention]) -> tuple[Fit, Mention | None]:
    fits = [(compare(mine.figure, theirs.figure), theirs) for theirs in stated]
    fits = [(fit, theirs) for fit, theirs in fits if fit != Fit.UNRELATED]
    if not fits:
        return Fit.UNRELATED, None

    def shared(pair: tuple[Fit, Mention]) -> int:
        return len(mine.label & pair[1].label)

    best = max(fits, key=lambda pair: (min(pair[0], Fit.OPEN), shared(pair), pair[0]))
    closest = max(fits, key=shared)
    # The figure is there, but it measures something else, and this thing has another figure.
    misplaced = best[1].label and not shared(best) and mine.label and mine.label <= closest[1].label
    return closest if misplaced and mine.figure.kind != "date" else best


def _same_subject(mine: Mention, theirs: Mention) -> bool:
    if not mine.label & theirs.label or not mine.label <= set(terms(theirs.sentence)):
        return False
    if mine.figure.kind == "date":
        return True
    # "$2B in 2023" does not contradict "$3B in 2024".
    dates = [figure for figure in figures(theirs.sentence) if figure.kind == "date"]
    return all(
        {compare(date, other) for other in dates} - {Fit.UNRELATED} != {Fit.DIFFERS}
        for date in figures(mine.sentence)
        if date.kind == "date"
    )


def _is_countable(figure: Figure) -> bool:
    counted = figure.kind in ("count", "ordinal") and figure.step == 1
    return counted and figure.value is not None and 0 < figure.value <= _COUNTABLE
