"""Plain text or Markdown as a list of statements, whatever its line breaks, lists and tables."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from veroq_agentmesh._sentences import sentences

_ITEM = re.compile(r"(?:[-*+•‣◦]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"#{1,6}\s+")
_RULE = re.compile(r"[-=*_|: ]{3,}|```\w*")
_DECORATION = re.compile(r"\*\*|`(?!`)(?<!``)|\x1b\[[\d;]*m|[\0\ufeff\u200b\u00ad\ud800-\udfff]")
_FINISHED = re.compile(r"[.!?:。！？।][\"'”’)\]]*\Z")
_DANGLING = re.compile(r"(?:,|\b(?:a|an|the|of|to|in|by|for|and|or|that|if|not|no|is|was))\Z")
_QUOTATION_MARK = re.compile(r"[\"“”«»]")
_WRAPPED_LINE = 50
_LONGEST_LEAD_IN = 300


class Statement(NamedTuple):
    """A sentence. If it opens a list item, its `text` starts with the list's `lead_in`.

    It is `quoted` if it stands inside a quotation that an earlier sentence opened.
    """

    text: str
    lead_in: str
    quoted: bool


def statements(text: str) -> list[Statement]:
    """The sentences of `text`. A table gives one for each cell, with its row and column."""
    found = []
    for lead_in, block in _blocks(_lines(text)):
        marks = 0
        for sentence in sentences(block):
            found.append(Statement(lead_in + sentence, lead_in, marks % 2 == 1 or block[0] == ">"))
            lead_in = ""
            marks += len(_QUOTATION_MARK.findall(sentence))
    return found


def _lines(text: str) -> list[str]:
    """The lines of `text`, with those that were wrapped in mid-sentence joined again."""
    joined: list[list[str]] = [[""]]
    for raw in _DECORATION.sub("", unicodedata.normalize("NFC", text)).splitlines():
        line = " ".join(raw.split())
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


def _blocks(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each paragraph, list item or table cell, after its lead-in."""
    lead_in = ""
    header: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _RULE.fullmatch(line):
            continue
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip("|").split("|")]
            if following.startswith("|") and _RULE.fullmatch(following):
                header = cells
                # No cell carries the first heading, which may be more than a label.
                yield "", cells[0] if len(cells[0].split()) > 1 else ""
            else:
                yield from (("", cell) for cell in _row(header, cells))
        elif item := _ITEM.match(line):
            yield lead_in, line[item.end() :]
        else:
            lead_in, header = "", []
            if line.endswith(":") and _ITEM.match(following):
                *before, last = sentences(line)
                if len(last) <= _LONGEST_LEAD_IN:
                    lead_in, line = last + " ", " ".join(before)
            yield "", line[heading.end() :] if (heading := _HEADING.match(line)) else line


def _row(header: list[str], cells: list[str]) -> list[str]:
    if len(cells) < 2 or len(header) != len(cells):
        return [", ".join(cells)]
    columns = zip(header[1:], cells[1:], strict=True)
    return [f"{cells[0]} {name[:_LONGEST_LEAD_IN]}: {cell}" for name, cell in columns if cell]
