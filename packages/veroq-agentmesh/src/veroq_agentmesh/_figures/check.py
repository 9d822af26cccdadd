"""Holds each figure of a claim against the figures of its evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._figures.arithmetic import Working, work_out
from veroq_agentmesh._figures.comparison import Fit, compare
from veroq_agentmesh._figures.mentions import Mention, is_of_another_time, mentions
from veroq_agentmesh._figures.rates import rates_in
from veroq_agentmesh._figures.reading import CHANGE_BEFORE, Figure, without_figures
from veroq_agentmesh._text.grammar import NEGATION
from veroq_agentmesh._text.words import terms

_NAME = re.compile(r"[A-Za-z]+-?\d")
# A count this small is often one that the reader made: "her two novels".
_COUNTABLE = 10


@dataclass
class FigureCheck:
    """What the figures settle. A sentence of the evidence is given as its text, or "" for none.

    `contradiction` gives another figure for the same thing, and `rival` one for what may be the
    same thing. An `unmatched` claim cannot be supported. A `doubtful` one has the right figure
    under another name, or a small count or a name that is `unproven`. `restated` is the claim
    with the evidence's own figures, since models take "$2.1M" for "$2.1B".
    """

    restated: str
    unmatched: bool = False
    doubtful: bool = False
    unproven: bool = False
    rival: str = ""
    contradiction: str = ""
    workings: tuple[Working, ...] = ()


def check_figures(claim: str, evidence: Sequence[str]) -> FigureCheck:
    """Pair every figure of `claim` with the figure of `evidence` that fits it best."""
    checked = FigureCheck(claim)
    claimed = mentions(claim)
    stated = [mention for sentence in evidence for mention in mentions(sentence)] if claimed else []
    for mine in reversed(claimed):
        fit, theirs = _counterpart(mine, stated)
        if theirs and NEGATION.search(claim):
            fit = _under_negation(fit, mine.figure, theirs.figure)
        elif fit != Fit.HOLDS and mine.figure.is_amount and (working := work_out(mine, stated)):
            checked.workings += (working,)
            continue
        if theirs and fit == Fit.DIFFERS and _same_subject(mine, theirs):
            return FigureCheck(claim, unmatched=True, contradiction=theirs.sentence)
        is_name = mine.figure.kind == "code" and _NAME.match(claim, mine.figure.start)
        countable = fit in (Fit.UNRELATED, Fit.DIFFERS) and _is_countable(mine.figure)
        countable = countable and not (theirs and _is_a_cell(theirs))
        if countable or (is_name and not theirs):
            checked.doubtful, checked.unproven = checked.doubtful or fit == Fit.DIFFERS, True
            continue
        checked.unmatched |= fit < Fit.OPEN
        if theirs:
            _note(checked, mine, theirs, fit)
    return checked


def _note(checked: FigureCheck, mine: Mention, theirs: Mention, fit: Fit) -> None:
    if mine.figure.is_amount and mine.label and theirs.label:
        checked.doubtful |= not mine.label & theirs.label
    if fit == Fit.DIFFERS:
        checked.rival = theirs.sentence
    if fit == Fit.DIFFERS or (fit == Fit.HOLDS and mine.figure.kind != "date"):
        before, direction = checked.restated[: mine.figure.start], theirs.figure.direction
        if direction not in ("", mine.figure.direction):
            before = CHANGE_BEFORE.sub(f"{direction} ", before)
        checked.restated = before + theirs.written + checked.restated[mine.figure.end :]


def _under_negation(fit: Fit, mine: Figure, theirs: Figure) -> Fit:
    """Only the same figure settles "not $3B" or "not over $2B"."""
    return Fit.UNSETTLED if fit == Fit.DIFFERS or mine.value != theirs.value else fit


def _fit(mine: Mention, theirs: Mention) -> Fit:
    """How the figures compare, given that a rate may be named anywhere in a sentence."""
    fit = compare(mine.figure, theirs.figure)
    if fit == Fit.UNRELATED or mine.figure.per == theirs.figure.per:
        return fit
    dropped = theirs.figure.per - {"dose"} - rates_in(mine.sentence)
    added = mine.figure.per - {"dose"} - rates_in(theirs.sentence)
    counted = (
        set(terms(" ".join(dropped))) <= set(terms(mine.sentence)) and " each" in mine.sentence
    )
    return Fit.UNSETTLED if (dropped and not counted) or added else fit


def _counterpart(mine: Mention, stated: list[Mention]) -> tuple[Fit, Mention | None]:
    fits = [(_fit(mine, m), m) for m in stated if not is_of_another_time(mine, m)]
    fits = [(fit, theirs) for fit, theirs in fits if fit != Fit.UNRELATED]
    if not fits:
        return Fit.UNRELATED, None

    def shared(pair: tuple[Fit, Mention]) -> int:
        return len(mine.label & pair[1].label)

    best = max(fits, key=lambda pair: (min(pair[0], Fit.OPEN), shared(pair), pair[0]))
    if _is_a_cell(best[1]):
        # A figure in a table belongs to the row and the column that the claim names best.
        own = set(terms(without_figures(mine.sentence)))

        def named(pair: tuple[Fit, Mention]) -> int:
            return len(own.intersection(terms(pair[1].sentence)))

        cell = max((pair for pair in fits if _is_a_cell(pair[1])), key=named)
        if named(cell) > named(best) and not best[1].label <= own:
            return cell
    closest = max(fits, key=shared)
    # The figure is there, but it measures something else, and this thing has another figure.
    misplaced = best[1].label and shared(best) < shared(closest) == len(mine.label)
    if misplaced and sum(m.figure.is_amount for m in mentions(mine.sentence)) == 1:
        # "In Asia, revenue was $3B" names its subject outside the figure's own clause.
        misplaced = not best[1].label <= set(terms(mine.sentence))
    labelled = mine.figure.is_amount and "respectively" not in mine.sentence + best[1].sentence
    return closest if misplaced and labelled else best


def _same_subject(mine: Mention, theirs: Mention) -> bool:
    if not mine.label & theirs.label or not mine.label <= set(terms(theirs.sentence)):
        return False
    if mine.figure.is_amount:
        return True
    # Another date for the same amounts is a contradiction. With other amounts it is other news.
    return all(
        any(compare(amount.figure, other.figure) >= Fit.OPEN for other in mentions(theirs.sentence))
        for amount in mentions(mine.sentence)
        if amount.figure.is_amount
    )


def _is_a_cell(stated: Mention) -> bool:
    return stated.figure.is_amount and stated.sentence.endswith(f": {stated.written}")


def _is_countable(figure: Figure) -> bool:
    counted = figure.kind in ("count", "ordinal") and figure.step == 1 and not figure.per
    counted = counted and not figure.is_age
    return counted and figure.value is not None and 0 < figure.value <= _COUNTABLE
