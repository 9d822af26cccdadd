"""The parts of a sentence that it asserts, as words and figures."""

import re
from collections.abc import Iterator
from itertools import takewhile

from veroq_agentmesh._figures.notation import DIRECTIONS
from veroq_agentmesh._figures.reading import Figure, figures
from veroq_agentmesh._text.grammar import DENIAL, NEGATION

Token = str | Figure

_CAVEAT = re.compile(
    r"if|unless|whether|assuming|provided|when|until|only|except|exclud\w+|without|either|or|that"
    r"|may|might|could|would|should|perhaps|maybe|possibl\w+|probabl\w+|(?:un)?likely|reportedly"
    r"|supposedly|apparently|according|sa(?:y|ys|id)|claim\w*|believ\w+|think\w*|thought|doubt\w*"
    r"|expect\w*|estimat\w+|forecast\w*|project\w+|predict\w*|guidance|target\w*|plan\w*|hope\w*"
    r"|scenario|theory|simulat\w+|restat\w+|revis\w+|error|actually|instead|half|[?\"]"
)
_TOKEN = re.compile(r"'s\b|\w+(?:'(?!s\b)\w+)?|\S")
_SIGNS = str.maketrans("‘’“”–", "''\"\"-")
_CONTRACTION = re.compile(r"\b(is|are|was|were|do|does|did|has|have|had)n't\b")
OWNS = frozenset(["'s", "reported", "posted", "recorded"])
_JOINS = frozenset(["and", "but", "while"])
_PREPOSITIONS = frozenset(["in", "from", "for", "on", "at", "by", "with", "over", "during"])
_ENDS_A_NOUN = _JOINS | _PREPOSITIONS | {",", ".", ";"}
_TIME = re.compile(
    r"an?|the|to|last|prior|previous|same|earlier|ago|fiscal|year|quarter|month|period|yoy|-|'s"
)
_VERB = re.compile(r"it|[a-z]+(?:s|ed)")


def tokenized(text: str) -> list[Token]:
    """The figures, lower-case words and signs of `text`."""
    text = _CONTRACTION.sub(r"\1 not", text.translate(_SIGNS))
    tokens: list[Token] = []
    at = 0
    for figure in figures(text):
        tokens += [*_TOKEN.findall(text[at : figure.start].casefold()), figure]
        at = figure.end
    return _noun_first([*tokens, *_TOKEN.findall(text[at:].casefold())])


def _noun_first(tokens: list[Token]) -> list[Token]:
    """Turn "reported $2B in Q4 revenue" into "reported Q4 revenue $2B"."""
    for at in range(1, len(tokens) - 2):
        if tokens[at - 1] in OWNS and _is_amount(tokens[at]) and tokens[at + 1] == "in":
            noun = list(takewhile(lambda token: token not in _ENDS_A_NOUN, tokens[at + 2 :]))
            if len(noun) <= 3 and not any(map(_is_amount, noun)):
                return [*tokens[:at], *noun, tokens[at], *tokens[at + 2 + len(noun) :]]
    return tokens


def asserted_parts(tokens: list[Token]) -> Iterator[list[Token]]:
    """The sentence, and each run of its clauses that it asserts just as firmly."""
    starts, ends = [0], [len(tokens)]
    for at in range(1, len(tokens) - 1):
        before, rest = tokens[:at], tokens[at + 1 :] if tokens[at] == "," else tokens[at:]
        if _is_new_clause(before, rest):
            starts.append(len(tokens) - len(rest) + 1)
            ends.append(at)
        elif _only_adds_detail(before, rest):
            ends.append(at)
    caveats = [at for at, token in enumerate(tokens) if is_caveat(token)]
    for start in starts:
        for end in ends:
            if start < end and all(start <= at < end for at in caveats):
                yield tokens[start:end]


def _is_new_clause(before: list[Token], rest: list[Token]) -> bool:
    if rest[0] == ";":
        return True
    after_amount = isinstance(before[-1], Figure) and any(map(_is_amount, before[-3:]))
    return after_amount and rest[0] in _JOINS and not any(map(_is_date, rest[1:2]))


def _only_adds_detail(before: list[Token], rest: list[Token]) -> bool:
    """Whether `before` stays true without `rest`. "$2B in Europe" does not mean "$2B"."""
    if rest[0] in ("and", "which"):
        return len(rest) > 3 and bool(_VERB.fullmatch(str(rest[1])))
    if not isinstance(before[-1], Figure):
        return False
    if not any(map(_is_amount, before)):
        return rest[0] in _PREPOSITIONS
    if rest[0] in ("compared", "driven") or (rest[0] in DIRECTIONS and "from" in rest[1:2]):
        return True
    phrase = list(takewhile(lambda token: token not in {",", ".", ";", *_JOINS}, rest))
    # "$5 a month" is a rate, and "2023 to 2025" a span.
    opens = rest[0] in _PREPOSITIONS or rest[0] in ("up", "down", "year", "yoy")
    return opens and all(map(_tells_change_or_time, phrase))


def _tells_change_or_time(token: Token) -> bool:
    if isinstance(token, Figure):
        return token.kind == "date" or bool(token.direction)
    return token in _PREPOSITIONS or token in ("up", "down") or bool(_TIME.fullmatch(token))


def _is_amount(token: Token) -> bool:
    return isinstance(token, Figure) and token.is_amount


def _is_date(token: Token) -> bool:
    return isinstance(token, Figure) and token.kind == "date"


def is_caveat(token: Token) -> bool:
    """Whether a sentence may not assert what is left once `token` is left out."""
    if isinstance(token, Figure):
        return False
    return bool(_CAVEAT.fullmatch(token) or NEGATION.search(token) or DENIAL.search(token))
