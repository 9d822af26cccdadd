"""Plain text or Markdown as a list of statements, whatever its line breaks, lists and tables."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from veroq_agentmesh._text.clauses import DENIAL, NEGATION
from veroq_agentmesh._text.sentences import sentences

_ITEM = re.compile(r"(?:[-*+•‣◦]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+")
_RULE = re.compile(r"[-=*_|: ]{3,}|```\w*")
_DECORATION = re.compile(
    r"(?<!\d)\*\*|\*\*(?!\d)|`(?!`)(?<!``)|\x1b\[[\d;]*m|[\0\ufeff\u200b\u00ad\ud800-\udfff]"
)
_ITALIC = re.compile(r"(?<![\w*])\*(?=\S)([^*]+)(?<=\S)\*(?!\w)")
# What stands under "Myths" or after "Never do this:" or "He said:" is not asserted by itself.
_DISOWNS = re.compile(
    r"\b(?:myths?|misconceptions?|rumou?rs|false claims)\b"
    r"|\b(?:never|don['’]ts?|not(?: to do| \w+e[dn])?):?\Z",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    rf"{DENIAL.pattern}|{NEGATION.pattern}|\b(?:said|says|wrote|claim\w*|if)\b", re.IGNORECASE
)
_FINISHED = re.compile(r"[.!?:。！？।][\"'”’)\]]*\Z")
_DANGLING = re.compile(r"(?:,|\b(?:a|an|the|of|to|in|by|for|and|or|that|if|not|no|is|was))\Z")
_QUOTATION_MARK = re.compile(r"[\"“”«»]")
_WRAPPED_LINE = 50
_LONGEST_LEAD_IN = 300


class Statement(NamedTuple):
    """A sentence. If it opens a list item, its `text` starts with the list's `lead_in`.

    It is `quoted` if it stands inside a quotation that an earlier sentence opened. `headings`
    are the Markdown headings above it, outermost first.
    """

    text: str
    lead_in: str
    quoted: bool
    headings: tuple[str, ...]


def statements(text: str) -> list[Statement]:
    """The sentences of `text`. A table gives one for each cell, with its row and column."""
    found = []
    for headings, lines in _sections(_lines(text)):
        disowner = "".join(f"{heading}: " for heading in headings if _DISOWNS.search(heading))
        for lead_in, block in _blocks(lines):
            marks = 0
            for number, sentence in enumerate(sentences(block)):
                opening = disowner + (lead_in if number == 0 else "")
                quoted = marks % 2 == 1 or block[0] == ">"
                found.append(Statement(opening + sentence, opening, quoted, headings))
                marks += len(_QUOTATION_MARK.findall(sentence))
    return found


def _lines(text: str) -> list[str]:
    """The lines of `text`, with those that were wrapped in mid-sentence joined again."""
    joined: list[list[str]] = [[""]]
    for raw in _DECORATION.sub("", unicodedata.normalize("NFC", text)).splitlines():
        line = _ITALIC.sub(r"\1", " ".join(raw.split()))
        if _continues(joined[-1][-1], line):
            joined[-1].append(line)
        else:
            joined.append([line])
    return [line for parts in joined if (line := " ".join(parts))]


def _continues(previous: str, line: str) -> bool:
    if not previous or not line or previous[0] in "#|" or line[0] in "#|":
        return False
    if _ITEM.match(line) or _RULE.fullmatch(line) or _RULE.fullmatch(previous):
        return False
    ending = previous[-8:]
    if _FINISHED.search(ending):
        return False
    return line[0].islower() or len(previous) >= _WRAPPED_LINE or bool(_DANGLING.search(ending))


def _sections(lines: list[str]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    """Each heading, and each run of other lines, after the headings that it stands under."""
    path: dict[int, str] = {}
    for is_heading, run in groupby(lines, lambda line: bool(_HEADING.match(line))):
        if not is_heading:
            yield tuple(path.values()), list(run)
            continue
        for line in run:
            marks, _, title = line.partition(" ")
            path = {level: name for level, name in path.items() if level < len(marks)}
            yield (), [title]
            path[len(marks)] = title[:_LONGEST_LEAD_IN]


def _blocks(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item or table cell, after its lead-in."""
    lead_in = ""
    header: list[str] = []
    padded = ["", *lines, "", ""]
    for at, line in enumerate(lines):
        previous, _, following, third = padded[at : at + 4]
        if _RULE.fullmatch(line):
            continue
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if following.startswith("|") and _RULE.fullmatch(following) and third.startswith("|"):
                header = cells
                # No cell carries the first heading, which may be more than a label.
                yield "", cells[0] if len(cells[0].split()) > 1 else ""
                yield from (("", name) for name in cells[1:] if len(name) > _LONGEST_LEAD_IN)
            else:
                yield from (("", cell) for cell in _row(header, cells))
        elif item := _ITEM.match(line):
            yield lead_in, line[item.end() :]
        else:
            own = lead_in if previous.endswith(":") and not _ITEM.match(previous) else ""
            lead_in, header = "", []
            if line.endswith(":"):
                *before, last = sentences(line)
                if not own and len(last) <= _LONGEST_LEAD_IN and _leads(last, following):
                    lead_in, line = last + " ", " ".join(before)
            yield own, line


def _leads(opening: str, following: str) -> bool:
    """Whether `opening`, which ends in a colon, must be read with the line that follows."""
    is_prose = following[:1].isalnum()
    return bool(_ITEM.match(following) or (is_prose and _QUALIFIES.search(opening)))


def _row(header: list[str], cells: list[str]) -> list[str]:
    if len(header) != len(cells) or not any(cells[1:]) or len(cells[0]) > _LONGEST_LEAD_IN:
        return [", ".join(filter(None, cells))]
    columns = zip(header[1:], cells[1:], strict=True)
    return [f"{cells[0]} {name[:_LONGEST_LEAD_IN]}: {cell}" for name, cell in columns if cell]
