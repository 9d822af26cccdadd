"""Where sentences begin and end."""

import re
from collections.abc import Iterator

# A full stop after one of these seldom ends a sentence.
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Rev|Sen|Rep|Gov|Bros|No|Vol|Fig"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Inc|Corp|Co|Ltd|vs?|approx|pp?|ca?|e\.g|i\.e)"
    r"|(?<![\w$€£])[A-Z])\Z"
)
_OPENER = re.compile(r"(?:The|It|Its|He|She|They|We|This|That|These|In|But|However)\b")
_LIST_NUMBER = re.compile(r"\0*\d\d?")
_PADDING = " \t\r\n\0\xa0"
# A citation after a full stop belongs to the sentence before it.
_CITED = (
    r"\[[^\[\]]{1,60}\](?:\(\S{1,500}\))?|"
    r"【[^】]{1,80}】|\((?i:source|doc|passage)[^()]{1,60}\)|[⁰¹²³⁴-⁹]"
)
# The last form is a space that went missing, as in "ended.Then".
_STOP = re.compile(
    rf"[.!?][\"'”’)\]*_\0]{{0,4}}(?: ?(?:{_CITED})){{0,9}}+\s[\s\0]*+(?=\S)|[。！？।]\s*+(?=\S)"
    r"|(?<=[a-z\d]{3})\.(?=[A-Z][a-z]+ )"
)


def sentence_starts(text: str) -> Iterator[int]:
    """The offset of every sentence of `text` after the first."""
    for stop in _STOP.finditer(text):
        at, start = stop.span()
        if text[start].islower() or _LIST_NUMBER.fullmatch(text, 0, at):
            continue
        abbreviated = text[at] == "." and _ABBREVIATION.search(text, max(0, at - 8), at)
        if not abbreviated or _OPENER.match(text, start):
            yield start


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence of a paragraph starts and ends, less spaces and blanked markup."""
    starts = [0, *sentence_starts(text)]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end].rstrip(_PADDING)
        if body := piece.lstrip(_PADDING):
            yield start + len(piece) - len(body), start + len(piece)


def chunks(text: str, size: int) -> list[str]:
    """All of `text` in pieces of at most `size` characters, cut between sentences if possible."""
    pieces, at = [], 0
    while len(text) - at > size:
        window = text[at : at + size]
        cut = max(window.rfind("\n\n") + 1, 0, *sentence_starts(window))
        cut = cut or window.rfind("\n") + 1 or window.rfind(" ") + 1 or size
        pieces.append(window[:cut])
        at += cut
    return [*pieces, text[at:]]
