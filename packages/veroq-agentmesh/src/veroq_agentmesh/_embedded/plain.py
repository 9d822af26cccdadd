"""Whether a sentence plainly states a claim: the same words in the same order, figures aside.

A claim may leave out a part of the sentence only where that is known to keep it true. Anything
else is for the entailment model, or stays unverifiable.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from veroq_agentmesh._embedded.comparison import Fit, compare
from veroq_agentmesh._embedded.figures import Figure, figures
from veroq_agentmesh._embedded.notation import DIRECTIONS

Token = str | Figure

DENIAL = re.compile(
    r"\b(?:false(?:ly|hoods?)?|untrue|myths?|hoax|fake|fabricat\w+|incorrect\w*|inaccurate|wrong\w*"
    r"|mistaken?\w*|erroneous\w*|typo|lies?|lied|den(?:y|ie[sd]|ials?)|debunk\w*|refut\w+|disput\w+"
    r"|disprov\w+|retract\w*|corrections?|misconceptions?|rumou?r\w*|alleg\w+|unconfirmed|unfounded"
    r"|baseless|hypothetical\w*|suppose|imagine|fictional"
    r"|(?:not|n't|never) (?:so|true|correct|accurate|happen\w*|the case))\b",
    re.IGNORECASE,
)
NEGATION = re.compile(r"\b(?:not?|never|neither|nor|none|nobody|nothing|cannot)\b|n['’]t\b", re.I)
# With one of these in the part left out, the sentence may not assert the rest.
_CAVEAT = re.compile(
    r"if|unless|whether|assuming|provided|when|until|only|except|exclud\w+|without|either|or|that"
    r"|may|might|could|would|should|perhaps|maybe|possibl\w+|probabl\w+|(?:un)?likely|reportedly"
    r"|supposedly|apparently|according|sa(?:y|ys|id)|claim\w*|believ\w+|think\w*|thought|doubt\w*"
    r"|expect\w*|estimat\w+|forecast\w*|project\w+|predict\w*|guidance|target\w*|plan\w*|hope\w*"
    r"|scenario|theory|simulat\w+|restat\w+|revis\w+|error|actually|instead|[?\"]"
)
_TOKEN = re.compile(r"'s\b|\w+(?:'(?!s\b)\w+)?|\S")
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_SILENT = frozenset(["a", "an", "the", ",", ".", "!", "。"])
# Dropped before a figure, so that "revenue of $2B" and "revenue was $2B" read alike.
_GLUE = frozenset(["is", "are", "was", "were", "of", "in", "on", "during", ":"])
_OWNS = frozenset(["'s", "reported", "posted", "recorded"])
_JOINS = frozenset(["and", "but", "while"])
_AFTER_FIGURE = frozenset(["in", "from", "for", "on", "at", "by", "with", "compared", "driven"])
_VERB = re.compile(r"it|[a-z]+(?:s|ed)")


@dataclass(frozen=True)
class _Reading:
    """The words of a clause, and its figures, each with the number of words after it."""

    words: tuple[str, ...]
    figures: tuple[tuple[int, Figure], ...]


def plainly_states(sentence: str, claim: str) -> bool:
    """Whether `sentence` asserts `claim` in so many words."""
    wanted = _read(_tokens(claim))
    if not wanted.words:
        return False
    tokens = _tokens(sentence)
    # "Acme reported revenue of $2B" also says "Acme's revenue was $2B" and "revenue was $2B".
    has_amount = any(figure.kind not in ("date", "code") for _, figure in wanted.figures)
    owner = _owner(_read(tokens).words) if has_amount else ()
    wording = _without_owning(wanted.words) if has_amount else wanted.words
    for clause in map(_read, _asserted_parts(tokens)):
        rest = clause.words[len(_owner(clause.words)) :] if has_amount else clause.words
        whole = clause.words if _owner(clause.words) else (*owner, *rest)
        alike = wording in (rest, _without_owning(whole) if has_amount else whole)
        if alike and _figures_hold(wanted, clause, loosely=has_amount):
            return True
    return False


def _tokens(text: str) -> list[Token]:
    text = text.translate(_QUOTES)
    tokens: list[Token] = []
    at = 0
    for figure in figures(text):
        tokens += [*_TOKEN.findall(text[at : figure.start].casefold()), figure]
        at = figure.end
    return [*tokens, *_TOKEN.findall(text[at:].casefold())]


def _read(tokens: Sequence[Token]) -> _Reading:
    """Read from the right, since what may be dropped depends on the figure that follows."""
    words: list[str] = []
    found: list[tuple[int, Figure]] = []
    ahead: Figure | None = None
    for before, token in reversed(list(zip(["", *tokens], tokens, strict=False))):
        if isinstance(token, Figure):
            ahead = token
            found.append((len(words), token))
        elif token not in _SILENT and not (ahead and _is_glue(before, token, ahead)):
            ahead = None
            words.append(token)
    return _Reading(tuple(reversed(words)), tuple(reversed(found)))


def _is_glue(before: Token, word: str, figure: Figure) -> bool:
    if figure.direction and (word == "by" or DIRECTIONS.get(word) == figure.direction):
        return True
    if isinstance(before, Figure) and before.direction and word == "to":
        return not figure.direction and figure.kind != before.kind  # "rose 12% to $2B"
    return word in _GLUE


def _owner(words: tuple[str, ...]) -> tuple[str, ...]:
    """The opening words that say whose figures these are, as in "Acme Corp reported"."""
    return next((words[: at + 1] for at, word in enumerate(words[:5]) if word in _OWNS), ())


def _without_owning(words: tuple[str, ...]) -> tuple[str, ...]:
    owner = _owner(words)
    return (*owner[:-1], *words[len(owner) :])


def _asserted_parts(tokens: list[Token]) -> Iterator[list[Token]]:
    """The sentence, and each run of its clauses that it asserts just as firmly."""
    starts, ends = [0], [len(tokens)]
    for at in range(1, len(tokens) - 1):
        before, rest = tokens[at - 1], tokens[at:]
        if rest[0] == ",":
            rest = rest[1:]
        after_figure = isinstance(before, Figure)
        after_amount = isinstance(before, Figure) and before.kind not in ("date", "code")
        if rest[0] == ";" or (after_amount and rest[0] in _JOINS):
            starts.append(len(tokens) - len(rest) + 1)
            ends.append(at)
        elif after_figure and (rest[0] in _AFTER_FIGURE or rest[0] in DIRECTIONS):
            if tokens[at] == "," or rest[0] in _AFTER_FIGURE:
                ends.append(at)
        elif rest[0] in ("and", "which") and len(rest) > 3 and _VERB.fullmatch(str(rest[1])):
            ends.append(at)
    caveats = [at for at, token in enumerate(tokens) if _is_caveat(token)]
    for start in starts:
        for end in ends:
            if start < end and all(start <= at < end for at in caveats):
                yield tokens[start:end]


def _is_caveat(token: Token) -> bool:
    if isinstance(token, Figure):
        return False
    return bool(_CAVEAT.fullmatch(token) or NEGATION.search(token) or DENIAL.search(token))


def _figures_hold(claim: _Reading, clause: _Reading, *, loosely: bool) -> bool:
    claimed, stated = list(claim.figures), list(clause.figures)
    dates = [figure for _, figure in stated if figure.kind == "date"]
    claimed_dates = [figure for _, figure in claimed if figure.kind == "date"]
    if len(dates) == 1 and (loosely or not claimed_dates):
        # A lone date may be left out, and beside an amount it may stand anywhere.
        if any(compare(date, dates[0]) != Fit.HOLDS for date in claimed_dates):
            return False
        claimed = [pair for pair in claimed if pair[1].kind != "date"]
        stated = [pair for pair in stated if pair[1].kind != "date"]
    if len(claimed) == 1 and len(stated) == 2 and stated[0][0] == stated[1][0]:
        # Of "$2B, up 12%", either half may be claimed alone.
        stated = [
            pair for pair in stated if bool(pair[1].direction) == bool(claimed[0][1].direction)
        ]
    negated = any(map(NEGATION.search, claim.words))
    return len(claimed) == len(stated) and all(
        place == other_place
        and compare(mine, theirs) == Fit.HOLDS
        and not (negated and (mine.bound, mine.value) != (theirs.bound, theirs.value))
        for (place, mine), (other_place, theirs) in zip(claimed, stated, strict=True)
    )
