"""Whether a sentence plainly states a claim: the same words in the same order, figures aside.

A claim may leave out a part of the sentence only where that is known to keep it true. Anything
else is for the entailment model, or stays unverifiable.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from veroq_agentmesh._backends.embedded.clauses import (
    OWNS,
    Token,
    asserted_parts,
    is_caveat,
    tokenized,
)
from veroq_agentmesh._figures.comparison import Fit, compare, is_part_of
from veroq_agentmesh._figures.notation import DIRECTIONS
from veroq_agentmesh._figures.reading import Figure
from veroq_agentmesh._text.grammar import NEGATION

_ARTICLES = frozenset(["a", "an", "the"])
# Dropped before a figure, so that "revenue of $2B" and "revenue was $2B" read alike.
_GLUE = _ARTICLES | frozenset([",", "is", "are", "was", "were", "of", "in", "on", "during", ":"])
_PRESENT = frozenset(["is", "are"])
_PAST = frozenset(["was", "were"])
_OTHER_TIME = frozenset(["last", "next", "prior", "previous", "former"])


@dataclass(frozen=True)
class _Reading:
    """The words of a clause, and its figures, each with the number of words after it."""

    words: tuple[str, ...]
    figures: tuple[tuple[int, Figure], ...]


def plainly_states(sentence: str, claim: str) -> bool:
    """Whether `sentence` asserts `claim` in so many words."""
    claimed, tokens = tokenized(claim), tokenized(sentence)
    wanted = _read(claimed)
    if not wanted.words or _makes_the_past_present(claimed, tokens):
        return False
    # "Acme reported revenue of $2B" also says "Acme's revenue was $2B" and "revenue was $2B".
    has_amount = any(figure.is_amount for _, figure in wanted.figures)
    owner = _owner(_read(tokens).words) if has_amount else ()
    wording = _without_owning(wanted.words) if has_amount else wanted.words
    for clause in map(_read, asserted_parts(tokens)):
        rest = clause.words[len(_owner(clause.words)) :] if has_amount else clause.words
        whole = clause.words if _owner(clause.words) else (*owner, *rest)
        alike = wording in (rest, _without_owning(whole) if has_amount else whole)
        if alike and _figures_hold(wanted, clause, loosely=has_amount):
            return True
    return False


def _makes_the_past_present(claimed: Sequence[Token], stated: Sequence[Token]) -> bool:
    """Whether "the fee was $5" has become "the fee is $5"."""
    only_past = _PRESENT.isdisjoint(stated) and not _PAST.isdisjoint(stated)
    return only_past and not _PRESENT.isdisjoint(claimed)


def _read(tokens: Sequence[Token]) -> _Reading:
    """Read from the right, since what may be dropped depends on the figure that follows."""
    words: list[str] = []
    found: list[tuple[int, Figure]] = []
    ahead: Figure | None = None
    for before, token in reversed(list(zip(["", *tokens], tokens, strict=False))):
        if isinstance(token, Figure):
            ahead = token
            found.append((len(words), token))
        elif (token == "a" and words[-1:] in (["few"], ["little"])) or not (
            _is_silent(before, token) or (ahead and _is_glue(before, token, ahead))
        ):
            ahead = None
            words.append(token)
    return _Reading(tuple(reversed(words)), tuple(reversed(found)))


def _is_silent(before: Token, word: str) -> bool:
    if word in _ARTICLES:
        return before in ("", ",") or before in OWNS
    return word in (".", "!", "。") or (word == "," and isinstance(before, Figure))


def _is_glue(before: Token, word: str, figure: Figure) -> bool:
    if figure.direction and (word == "by" or DIRECTIONS.get(word) == figure.direction):
        return True
    if isinstance(before, Figure) and before.direction and word == "to":
        return not figure.direction and figure.kind != before.kind  # "rose 12% to $2B"
    return word in _GLUE


def _owner(words: tuple[str, ...]) -> tuple[str, ...]:
    """The opening words that say whose figures these are, as in "Acme Corp reported"."""
    owner = next((words[: at + 1] for at, word in enumerate(words[:5]) if word in OWNS), ())
    # "Nobody reported" and "last year's" cannot be left out.
    return () if any(is_caveat(word) or word in _OTHER_TIME for word in owner) else owner


def _without_owning(words: tuple[str, ...]) -> tuple[str, ...]:
    owner = _owner(words)
    return (*owner[:-1], *words[len(owner) :])


def _figures_hold(claim: _Reading, clause: _Reading, *, loosely: bool) -> bool:
    claimed, stated = list(claim.figures), list(clause.figures)
    dates = [figure for _, figure in stated if figure.kind == "date"]
    claimed_dates = [figure for _, figure in claimed if figure.kind == "date"]
    if len(dates) == 1 and (loosely or not claimed_dates):
        # A lone date may be left out, and beside an amount it may stand anywhere.
        if any(compare(date, dates[0]) != Fit.HOLDS for date in claimed_dates):
            return False
        if loosely and any(is_part_of(dates[0], date) for date in claimed_dates):
            return False
        claimed = [pair for pair in claimed if pair[1].kind != "date"]
        stated = [pair for pair in stated if pair[1].kind != "date"]
    if len(stated) == 2 and stated[0][0] == stated[1][0]:
        # "$2B, up 12%" may be claimed in either order, or by either half.
        halves = {bool(figure.direction): (place, figure) for place, figure in stated}
        if len(halves) == 2 and claimed:
            stated = [halves[bool(figure.direction)] for _, figure in claimed]
    negated = any(map(NEGATION.search, claim.words))
    return len(claimed) == len(stated) and all(
        place == other_place
        and compare(mine, theirs) == Fit.HOLDS
        and not (negated and (mine.bound, mine.value) != (theirs.bound, theirs.value))
        for (place, mine), (other_place, theirs) in zip(claimed, stated, strict=True)
    )
