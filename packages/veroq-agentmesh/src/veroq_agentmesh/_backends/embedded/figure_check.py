"""Holds each figure of a claim against the figures of its evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._figures.comparison import Fit, compare, is_part_of
from veroq_agentmesh._figures.notation import DIRECTIONS
from veroq_agentmesh._figures.reading import CHANGE_BEFORE, Figure, figures
from veroq_agentmesh._retrieval.library import Passage, terms
from veroq_agentmesh._text.clauses import NEGATION

_CLAUSE_BREAK = re.compile(r"[,;(]|\b(?:and|but|while|or|versus|vs|compared|from|since|than)\b")
_NAME = re.compile(r"[A-Za-z]+-?\d")
# Words that go with a figure without saying what it measures.
_FILLER = frozenset(terms(" ".join(DIRECTIONS) + " reported posted recorded reached year over"))
# A count this small is often one that the reader made: "her two novels".
_COUNTABLE = 10


@dataclass(frozen=True)
class FigureCheck:
    """What the figures settle.

    `contradiction` gives another figure for the same thing, and `rival` one for what may be the
    same thing. An `unmatched` claim cannot be supported. A `doubtful` one has the right figure
    under another name, or a small count where the evidence has another. `restated` is the claim
    with the evidence's own figures, since models take "$2.1M" for "$2.1B".
    """

    restated: str
    unmatched: bool = False
    doubtful: bool = False
    rival: Passage | None = None
    contradiction: Passage | None = None


@dataclass(frozen=True)
class _Mention:
    """A figure, with the terms that say what it measures and the dates that say when."""

    sentence: str
    figure: Figure
    label: frozenset[str]
    dates: tuple[Figure, ...]


def check_figures(claim: str, evidence: Sequence[Passage]) -> FigureCheck:
    """Pair every figure of `claim` with the figure of `evidence` that fits it best."""
    claimed = _mentions(claim)
    if not claimed:
        return FigureCheck(claim)
    stated = {mention: passage for passage in evidence for mention in _mentions(passage.text)}
    restated, unmatched, doubtful, rival = claim, False, False, None
    for mine in reversed(claimed):
        fit, theirs = _counterpart(mine, list(stated))
        if theirs and NEGATION.search(claim):
            fit = _under_negation(fit, mine.figure, theirs.figure)
        if theirs and fit == Fit.DIFFERS and _same_subject(mine, theirs):
            return FigureCheck(claim, unmatched=True, contradiction=stated[theirs])
        is_name = mine.figure.kind == "code" and _NAME.match(claim, mine.figure.start)
        if (fit < Fit.OPEN and _is_countable(mine.figure)) or (is_name and not theirs):
            doubtful = doubtful or fit == Fit.DIFFERS
            continue
        unmatched = unmatched or fit < Fit.OPEN
        if theirs and mine.figure.is_amount and mine.label and theirs.label:
            doubtful = doubtful or not mine.label & theirs.label
        if theirs and fit == Fit.DIFFERS:
            rival = stated[theirs]
        if theirs and (fit == Fit.DIFFERS or (fit == Fit.HOLDS and mine.figure.kind != "date")):
            restated = _restated(restated, mine.figure, theirs)
    return FigureCheck(restated, unmatched, doubtful, rival)


def _restated(claim: str, mine: Figure, theirs: _Mention) -> str:
    before, stated = claim[: mine.start], theirs.figure
    if stated.direction not in ("", mine.direction):
        before = CHANGE_BEFORE.sub(f"{stated.direction} ", before)
    return before + theirs.sentence[stated.start : stated.end] + claim[mine.end :]


def _under_negation(fit: Fit, mine: Figure, theirs: Figure) -> Fit:
    """Only the same figure settles "not $3B" or "not over $2B"."""
    return Fit.UNSETTLED if fit == Fit.DIFFERS or mine.value != theirs.value else fit


def _mentions(sentence: str) -> list[_Mention]:
    found = figures(sentence)
    blanked = sentence
    for figure in found:
        gap = ("\0" if figure.is_amount else " ") * (figure.end - figure.start)
        blanked = blanked[: figure.start] + gap + blanked[figure.end :]
    mentions: list[_Mention] = []
    for figure in found:
        before = _CLAUSE_BREAK.split(blanked[: figure.start].rpartition("\0")[2])[-1]
        after = _CLAUSE_BREAK.split(blanked[figure.end :].partition("\0")[0])[0]
        label = frozenset(terms(before)[-4:] + terms(after)[:2]) - _FILLER
        if not label and mentions:
            label = mentions[-1].label  # "revenue was $2B, up 12%"
        clause = range(figure.start - len(before), figure.end + len(after))
        dates = [other for other in found if other.kind == "date" and other.start in clause]
        mentions.append(_Mention(sentence, figure, label, tuple(dates if figure.is_amount else ())))
    return mentions


def _counterpart(mine: _Mention, stated: list[_Mention]) -> tuple[Fit, _Mention | None]:
    fits = [(compare(mine.figure, m.figure), m) for m in stated if not _other_time(mine, m)]
    fits = [(fit, theirs) for fit, theirs in fits if fit != Fit.UNRELATED]
    if not fits:
        return Fit.UNRELATED, None

    def shared(pair: tuple[Fit, _Mention]) -> int:
        return len(mine.label & pair[1].label)

    best = max(fits, key=lambda pair: (min(pair[0], Fit.OPEN), shared(pair), pair[0]))
    closest = max(fits, key=shared)
    # The figure is there, but it measures something else, and this thing has another figure.
    misplaced = best[1].label and shared(best) < shared(closest) == len(mine.label)
    if misplaced and sum(figure.is_amount for figure in figures(mine.sentence)) == 1:
        # "In Asia, revenue was $3B" names its subject outside the figure's own clause.
        misplaced = not best[1].label <= set(terms(mine.sentence))
    labelled = mine.figure.is_amount and "respectively" not in mine.sentence + best[1].sentence
    return closest if misplaced and labelled else best


def _other_time(mine: _Mention, theirs: _Mention) -> bool:
    """A figure for 2023, or for Q4 2024, neither bears out nor contradicts one for 2024."""
    for date in mine.dates:
        comparable = [other for other in theirs.dates if compare(date, other) != Fit.UNRELATED]
        if comparable and all(
            compare(date, other) == Fit.DIFFERS
            or (len(mine.dates) == 1 and is_part_of(other, date))
            for other in comparable
        ):
            return True
    return False


def _same_subject(mine: _Mention, theirs: _Mention) -> bool:
    if not mine.label & theirs.label or not mine.label <= set(terms(theirs.sentence)):
        return False
    if mine.figure.is_amount:
        return True
    # Another date for the same amounts is a contradiction. With other amounts it is other news.
    stated = figures(theirs.sentence)
    return all(
        any(compare(amount, other) >= Fit.OPEN for other in stated)
        for amount in figures(mine.sentence)
        if amount.is_amount
    )


def _is_countable(figure: Figure) -> bool:
    counted = figure.kind in ("count", "ordinal") and figure.step == 1
    return counted and figure.value is not None and 0 < figure.value <= _COUNTABLE
