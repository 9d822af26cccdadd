"""Plain text or Markdown as a list of statements, whatever its line breaks, lists and tables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from veroq_agentmesh._text.grammar import DENIAL, NEGATION
from veroq_agentmesh._text.markdown import Line, lines, plain
from veroq_agentmesh._text.sentences import sentence_spans
from veroq_agentmesh._text.tables import cell_sentences, rows_at, scale_note, scaled

# What stands under "Myths" or after "Never do this:" or "He said:" is not asserted by itself.
_DISOWNS = re.compile(
    r"\b(?:myths?|misconceptions?|rumou?rs|false claims)\b"
    r"|\b(?:never|don['’]ts?|not(?: to do| \w+e[dn])?):?\Z",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    rf"{DENIAL.pattern}|{NEGATION.pattern}|\b(?:said|says|wrote|claim\w*|if)\b", re.IGNORECASE
)
_FINISHED = re.compile(r"[.!?:。！？।][\"'”’)\]\0]*\Z|[\]】]\Z")
_DANGLING = re.compile(r"(?:,|\b(?:a|an|the|of|to|in|by|for|and|or|that|if|not|no|is|was))\Z")
_QUOTATION_MARK = re.compile(r"[\"“”«»]")
_LABELLED_NUMBER = re.compile(r"([^\d:]{1,100}):? (\(?[$€£]? ?[\d,.]*\d\)?)")
_WRAPPED_LINE = 50
_LONGEST_LEAD_IN = 300
_DEEPEST_LIST = 4


@dataclass(slots=True)
class Statement:
    """A sentence, which spans `start` to `end` of its text.

    `lead_ins` introduce the lists that it opens an item of, and `headings` stand above it, both
    outermost first. `disowner` is those of the headings that take it back. It is `quoted` inside a
    quotation that an earlier sentence opened.
    """

    text: str
    start: int
    end: int
    role: Literal["prose", "item", "heading", "lead-in", "cell"]
    lead_ins: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()
    disowner: str = ""
    quoted: bool = False


def statements(text: str) -> Iterator[Statement]:
    """The sentences of `text`. A table gives one for each cell, with its row and column."""
    path: dict[int, str] = {}
    headings: tuple[str, ...] = ()
    disowner = ""
    for level, statement in _walk(_unwrapped(lines(text))):
        if level:
            yield statement
            path = {outer: name for outer, name in path.items() if outer < level}
            path[level] = statement.text[:_LONGEST_LEAD_IN]
            headings = tuple(path.values())
            disowner = "".join(f"{name}: " for name in headings if _DISOWNS.search(name))
        else:
            yield replace(statement, headings=headings, disowner=disowner) if path else statement


def _unwrapped(found: list[Line]) -> list[Line | list[Statement]]:
    """Tables as their statements, and other lines with those that wrap joined again."""
    blocks: list[Line | list[Statement]] = []
    scale, earlier, at = "", "", 0
    while at < len(found):
        line = found[at]
        if rows := rows_at(found, at):
            # No cell carries the corner, which may be more than a label.
            corner = [Statement(*c, "heading") for c in rows[0][:1] if " " in c.text]
            at += len(rows)
            scale = scale or _note_below(found, at)
            # A scale that was declared for an earlier table still holds for sums of money.
            priced = any(cell.text[:1] in ("$", "€", "£") for row in rows for cell in row)
            cells = cell_sentences(rows, scale or (earlier if priced else ""))
            blocks.append(corner + [Statement(*cell, "cell") for cell in cells])
            scale, earlier = "", scale or earlier
            continue
        at += 1
        if scale and (entry := _LABELLED_NUMBER.fullmatch(plain(line.text))):
            span = line.start, line.start + len(line.text)
            blocks.append([Statement(scaled(entry[1], entry[2], scale), *span, "cell")])
            continue
        scale = scale_note(line.text) or scale
        pieces, last = [line.text], line
        while at < len(found) and _continues(last, found[at]):
            pieces += [" " * (found[at].start - last.start - len(last.text)), found[at].text]
            last, at = found[at], at + 1
        if line.text and line.role != "rule":
            blocks.append(replace(line, text="".join(pieces)))
    return blocks


def _note_below(found: list[Line], at: int) -> str:
    """The scale in a line under a table, unless that line is the caption of the next."""
    below = [place for place in range(at, min(at + 5, len(found))) if found[place].text][:2]
    is_caption = len(below) > 1 and rows_at(found, below[1])
    return scale_note(found[below[0]].text) if below and not is_caption else ""


def _continues(previous: Line, line: Line) -> bool:
    if not (previous.text and line.text and line.role == "prose"):
        return False
    ending = previous.text[-8:]
    if previous.role not in ("prose", "item") or _FINISHED.search(ending):
        return False
    if "|" in line.text or "\t" in line.text or scale_note(previous.text):
        return False
    wraps = len(previous.text) >= _WRAPPED_LINE and not re.match(r"[\w\0 ]{1,20}:", line.text)
    return line.text.lstrip("\0")[:1].islower() or wraps or bool(_DANGLING.search(ending))


def _walk(blocks: list[Line | list[Statement]]) -> Iterator[tuple[int, Statement]]:
    """Each statement, after its level if it is a heading."""
    open_lists: list[tuple[int, str]] = []  # the indentation of a lead-in, and its text
    led = False
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, list):
            open_lists, led = [], False
            yield from ((0, cell) for cell in block)
            continue
        if block.role == "heading":
            open_lists, led = [], False
            body = block.text.lstrip("\0 ")
            start = block.start + len(block.text) - len(body)
            yield block.level, Statement(plain(body), start, start + len(body), "heading")
            continue
        if block.role == "item":
            open_lists = [entry for entry in open_lists if entry[0] < block.indent]
        elif not (led or block.indent):
            open_lists = []
        carried = open_lists[-_DEEPEST_LIST:] if block.role == "item" or led else []
        found = _sentences(block, tuple(text for _, text in carried))
        led = bool(found) and isinstance(following, Line) and _leads(found[-1], block, following)
        if led:
            found[-1] = replace(found[-1], role="lead-in")
            depth = block.indent if block.role == "item" else -1
            open_lists = [*(open_lists if block.role == "item" else ()), (depth, found[-1].text)]
        yield from ((0, statement) for statement in found)


def _sentences(block: Line, lead_ins: tuple[str, ...]) -> list[Statement]:
    found: list[Statement] = []
    marks = 0
    for start, end in sentence_spans(block.text):
        if sentence := plain(block.text[start:end]):
            span = block.start + start, block.start + end
            role: Literal["item", "prose"] = "item" if block.role == "item" else "prose"
            quoted = block.quoted or marks % 2 == 1
            found.append(Statement(sentence, *span, role, () if found else lead_ins, quoted=quoted))
            marks += len(_QUOTATION_MARK.findall(sentence))
    return found


def _leads(last: Statement, block: Line, following: Line) -> bool:
    """Whether `last`, the end of `block`, must be read with what follows."""
    if len(last.text) > _LONGEST_LEAD_IN:
        return False
    if following.role == "item":
        if block.role != "item":
            return last.text.endswith(":")
        return following.indent > block.indent and last.text[-1] not in ".!?"
    qualifies = last.text.endswith(":") and _QUALIFIES.search(last.text)
    return bool(qualifies) and following.role == "prose" and not last.lead_ins
