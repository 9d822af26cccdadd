"""A figure in its sentence: what it measures, and when."""

import re
from dataclasses import dataclass
from functools import lru_cache

from veroq_agentmesh._figures.comparison import Fit, compare, is_part_of
from veroq_agentmesh._figures.notation import DIRECTIONS
from veroq_agentmesh._figures.reading import Figure, figures
from veroq_agentmesh._text.words import terms

_CLAUSE_BREAK = re.compile(r"[,;(]|\b(?:and|but|while|or|versus|vs|compared|from|since|than)\b")
# Words that go with a figure without saying what it measures.
_FILLER = frozenset(terms(" ".join(DIRECTIONS) + " reported posted recorded reached year over"))
_RANGE_END = re.compile(r"\A(?: and | to | ?[-–] ?)\0+(?= [a-zA-Z])(?! (?:in|for|on)\b)")
_OPENS_WITH_A_DATE = re.compile(r"(?i)(?:(?:in|on|for|during|as of) (?:the )?)?")


@dataclass(frozen=True)
class Mention:
    """A figure, with the terms that say what it measures and the dates that say when."""

    sentence: str
    figure: Figure
    label: frozenset[str]
    dates: tuple[Figure, ...]

    @property
    def written(self) -> str:
        return self.sentence[self.figure.start : self.figure.end]


@lru_cache(maxsize=256)
def mentions(sentence: str) -> tuple[Mention, ...]:
    """The figures of `sentence`, in order."""
    found = figures(sentence)
    blanked = sentence
    for figure in found:
        gap = ("\0" if figure.is_amount else " ") * (figure.end - figure.start)
        blanked = blanked[: figure.start] + gap + blanked[figure.end :]
    amounts = [figure for figure in found if figure.is_amount]
    all_dates = [figure for figure in found if figure.kind == "date"]
    paired = "respectively" in sentence and len(amounts) == len(all_dates)
    fronted = [d for d in all_dates[:1] if _OPENS_WITH_A_DATE.fullmatch(sentence, 0, d.start)]
    read: list[Mention] = []
    for figure in found:
        before = blanked[: figure.start].rpartition("\0")[2]
        # The start of a change or of a range is about what the whole of it is about.
        starts_a_change = figure is next(iter(amounts), None) and figure.is_level
        before = _CLAUSE_BREAK.split(before.removesuffix("from ") if starts_a_change else before)[
            -1
        ]
        after = _RANGE_END.sub("", blanked[figure.end :], 1).partition("\0")[0]
        after = _CLAUSE_BREAK.split(after)[0]
        label = frozenset(terms(before)[-4:] + terms(after)[:2]) - _FILLER
        if not label and read:
            label = read[-1].label  # "revenue was $2B, up 12%"
        clause = range(figure.start - len(before), figure.end + len(after))
        dates = [date for date in all_dates if date.start in clause]
        if not figure.is_amount:
            dates = []
        elif paired:
            dates = [all_dates[amounts.index(figure)]]
        elif figure is amounts[0]:
            dates = dates or fronted
        elif any(date.start > figure.start for date in dates):
            # In "$1B in 2022 to $2B in 2023", the earlier date is the earlier amount's.
            taken = {date for earlier in read for date in earlier.dates}
            dates = [date for date in dates if date not in taken]
        read.append(Mention(sentence, figure, label, tuple(dates)))
    return tuple(read)


def is_of_another_time(mine: Mention, theirs: Mention) -> bool:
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
