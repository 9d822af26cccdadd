"""The lines of a Markdown text, each with its part in the layout.

Markup is blanked where it stands, so offsets hold. Nothing else is dropped: a link's target or
a surplus table cell, which a renderer would hide, is still read.
"""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, Literal

import pyromark

_BLANK = "\0"
_UNSEEN = re.compile(
    r"\x1b\[[\d;]*m|[\u200b\u00ad\ud800-\udfff]|</?(?:b|i|u|em|strong|code|span)>", re.IGNORECASE
)
_SPACE = re.compile(r"\ufeff|</?(?:p|div|ul|ol|li|br ?/?)>", re.IGNORECASE)
_BULLET = re.compile(r"\A[•‣◦▪●]\s")
# A number of three digits, or one alone on its line, is a figure and no list marker.
_ITEM_MARKER = re.compile(rb"(?:[-*+]|\d{1,2}[.)])[ \t]+(?=\S)")
_HEADING_MARKER = re.compile(rb"#{1,6}")
_QUOTE_MARKER = re.compile(r"\A(?:>(?![ =]?[$€£]?\d) ?)+")
_RULE = re.compile(r"[-=*_|: \0]{3,}|(?:```|~~~)[\w+-]{0,12}")
_BOLD_LEVEL = 7


@dataclass(slots=True)
class Line:
    """A line without its indentation, which starts at the offset `start`."""

    text: str
    start: int
    indent: int
    role: Literal["prose", "item", "heading", "header", "row", "rule"] = "prose"
    level: int = 0
    quoted: bool = False


def plain(text: str) -> str:
    """A piece of a line as it reads: composed, singly spaced and without blanks."""
    return unicodedata.normalize("NFC", " ".join(text.replace(_BLANK, "").split()))


def blanked(found: re.Match[str]) -> str:
    return _BLANK * len(found[0])


def lines(text: str) -> list[Line]:
    """Every line of `text`, the empty ones too."""
    text = _SPACE.sub(lambda found: " " * len(found[0]), _UNSEEN.sub(blanked, text))
    found, start = [], 0
    for raw in text.splitlines(keepends=True):
        # The parser gets no indentation, or an indented document would be one block of code.
        body = raw.lstrip(" \t\0")
        indent = len(raw) - len(body)
        found.append(Line(_BULLET.sub("- ", body.rstrip()), start + indent, indent))
        start += len(raw)
    encoded = [line.text.encode() for line in found]
    starts = [0, *accumulate(len(line) + 1 for line in encoded)]
    page = bytearray(b"\n".join(encoded))
    for event, span in pyromark.events_with_range(
        page.decode(), options=pyromark.Options.ENABLE_TABLES
    ):
        if isinstance(event, dict) and ("Start" in event or "Code" in event):
            number = bisect_right(starts, span["start"]) - 1
            tag: Any = dict(event).get("Start", "Code")
            _apply(tag, page, span["start"], span["end"], found[number], starts[number])
    for line, marked in zip(found, page.decode().split("\n"), strict=False):
        line.text, line.quoted = _QUOTE_MARKER.sub(blanked, marked), marked.startswith(">")
        if _RULE.fullmatch(line.text):
            line.role = "rule"
    return found


def _apply(tag: Any, page: bytearray, start: int, end: int, line: Line, line_start: int) -> None:
    """Blank the markers of the element at `page[start:end]`, and give `line` its role."""

    def blank(first: int, last: int) -> None:
        page[first:last] = bytes(last - first)

    name = tag if isinstance(tag, str) else next(iter(tag))
    if name in ("Emphasis", "Strong", "Code"):
        if page[start - 1 : start].isdigit() and name != "Code":
            return  # 2*3*4
        width = 2 if name == "Strong" else 1
        blank(start, start + width)
        blank(end - width, end)
        whole_line = start == line_start and end - start == len(line.text.encode())
        if name == "Strong" and whole_line and chr(page[end - 3]) not in ".!:":
            line.role, line.level = "heading", _BOLD_LEVEL
    elif name == "Item" and (marker := _ITEM_MARKER.match(page, start)):
        blank(*marker.span())
        line.role = "item"
    elif name == "Heading" and page.count(b"\n", start, end - 1) < 2:
        if marker := _HEADING_MARKER.match(page, start):
            blank(*marker.span())
        line.role, line.level = "heading", int(tag[name]["level"][1])
    elif name in ("TableHead", "TableRow"):
        line.role = "header" if name == "TableHead" else "row"
    elif name == "Link":
        middle = page.find(b"](", start, end)
        if middle > 0 and not page[start + 1 : middle].isdigit():  # [1](...) is a citation
            page[start], page[middle] = 0, ord(" ")
