"""Where sentences begin and end."""

import re
from collections.abc import Iterator

# A full stop after one of these seldom ends a sentence.
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Sgt|Capt|Rev|Sen|Rep|Gov|Bros|No|Vol|Fig"
    r"|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|Inc|Corp|Co|Ltd|vs?|approx|ca?|e\.g|i\.e)"
    r"|(?<![\w$€£])[A-Z])\Z"
)
_OPENER = re.compile(r"(?:The|It|Its|He|She|They|We|This|That|These|In|But|However)\b")
# The last form is a space that went missing, as in "ended.Then".
_STOP = re.compile(
    r"[.!?][\"'”’)\]*_]{0,4}(?:\[\^?\d\d?\]){0,9}\s+(?=\S)|[。！？।]\s*+(?=\S)"
    r"|(?<=[a-z\d]{3})\.(?=[A-Z][a-z]+ )"
)


def sentence_starts(text: str) -> Iterator[int]:
    """The offset of every sentence of `text` after the first."""
    for stop in _STOP.finditer(text):
        at, start = stop.span()
        if text[start].islower():
            continue
        abbreviated = text[at] == "." and _ABBREVIATION.search(text, max(0, at - 8), at)
        if not abbreviated or _OPENER.match(text, start):
            yield start


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, in order."""
    starts = [0, *sentence_starts(text)]
    pieces = (text[a:b].strip() for a, b in zip(starts, [*starts[1:], None], strict=True))
    return [piece for piece in pieces if piece]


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
