"""Tables, in Markdown or as delimited or aligned lines, as one sentence for each cell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veroq_agentmesh._text.markdown import Line, plain

_LONGEST_LABEL = 300
_NUMBER = r"\(?[-−]?[$€£¥]? ?\(?\d[\d,]*(?:\.\d+)?\)?"
_PIPED = re.compile(r"(?:^\||^(?!\|)|(?<=.)\|(?!$))((?:\\\||[^|])*)")
_DELIMITED = [
    _PIPED,
    re.compile(r"(?:^|\t)([^\t]*)"),
    re.compile(r"(?:^|;(?! ))((?:[^;]|; )*)"),
    re.compile(r"(?:^|,(?! ))(\"[^\"]*\"|(?:[^,]|, )*)"),
    re.compile(r"(\S+(?: \S+)*)"),
]
_FIGURE_CELL = re.compile(rf"(?:(?:FY|Q[1-4]) ?)?{_NUMBER}(?:%|[kKMB])?(?= |\Z)")
_SCALE_NOTE = re.compile(
    r"(?:\b(?:in|of)|[$€£(,]|\b[A-Z]{3}) ?(?P<word>(?i:thousand|million|billion))s\b(?! of (?!"
    r"(?i:u\.?s\.?|dollars|euros?|pounds|usd|eur|gbp)))"
    r"|\((?:in )?(?:(?:US)?[$€£]|[A-Z]{3} )? ?(?P<sign>['’]?000s?|(?<!\()(?i:k|mm?|mn|bn?))\)"
    r"|\((?:in )?(?:[$€£]|[A-Z]{3}) ?(?P<single>thousand|million|billion)\)"
)
_SCALES = {"k": "thousand", "0": "thousand", "t": "thousand", "m": "million", "b": "billion"}
_CURRENCIES = {"$": r"\$|USD|[Dd]ollars", "€": r"€|EUR|[Ee]uros", "£": r"£|GBP"}
_UNSCALED = re.compile(
    r"(?i)\bper\b|%|\b(?:eps|percent\w*|ratio|rate|price|fee|employees|headcount|number of|year)\b"
)
_UNIT_NOTE = re.compile(r"\((?:in )?(%|[$€£]|[A-Za-zµ/]{1,7})\)\Z")


class Cell(NamedTuple):
    text: str
    start: int
    end: int


def scale_note(text: str) -> str:
    """The scale that `text` declares, as "$ million" for "(dollars in millions)", or ""."""
    note = _SCALE_NOTE.search(text)
    if not note or len(text) > _LONGEST_LABEL:
        return ""
    sign = next((sign for sign, names in _CURRENCIES.items() if re.search(names, text)), "")
    spelled = (note["word"] or note["sign"] or note["single"]).lower().lstrip("'’")
    return f"{sign} {_SCALES[spelled[0]]}"


def rows_at(lines: Sequence[Line], at: int) -> list[list[Cell]]:
    """The rows of the table whose header is `lines[at]`, one for each line; or none."""
    first = lines[at]
    if first.role == "header":
        end = at + 1
        while end < len(lines) and lines[end].role in ("row", "rule"):
            end += 1
        return [[] if n.role == "rule" else _split(n, _PIPED) for n in lines[at:end]]
    if first.role != "prose" or not _may_be_a_row(first):
        return []
    for form in (*_DELIMITED, None):
        rows = [_split(first, form)]
        if len(rows[0]) < 2 or (form and any(len(c.text.split()) > 6 for c in rows[0])):
            continue
        for line in map(lines.__getitem__, range(at + 1, len(lines))):
            row = _split(line, form) if line.role == "prose" and _may_be_a_row(line) else []
            if len(rows) == 1 and len(row) == len(rows[0]) + 1 and _are_years(rows[0]):
                rows[0].insert(0, Cell("", first.start, first.start))
            if len(row) != len(rows[0]):
                break
            rows.append(row)
        # "Paid $1,000" over "Owed $2,000" is no header over a row.
        named = not any(re.match(_NUMBER, cell.text) for cell in rows[0][1:])
        if len(rows) > 1 and (named or _are_years(rows[0][1:])):
            return rows
    return []


def cell_sentences(rows: list[list[Cell]], scale: str) -> Iterator[Cell]:
    """Each cell with its row and column, as in "Revenue 2023: $1,577 million"."""
    header, *body = filter(None, rows)
    scale = scale_note(header[0].text) or scale
    for row in body or [header]:
        labels = [cell.text for cell in (row[0], *header)]
        regular = len(row) == len(header) and max(map(len, labels)) <= _LONGEST_LABEL
        if not (body and regular and any(cell.text for cell in row[1:])):
            scale = scale_note(row[0].text) or scale
            yield Cell(", ".join(c.text for c in row if c.text), row[0].start, row[-1].end)
            continue
        for column, cell in zip(header[1:], row[1:], strict=True):
            if cell.text:
                yield cell._replace(text=scaled(f"{row[0].text} {column.text}", cell.text, scale))


def scaled(label: str, value: str, scale: str) -> str:
    """ "label: value", where a bare number takes the scale or unit that is declared for it."""
    own = scale_note(label)
    if re.fullmatch(_NUMBER, value):
        if own or (scale and not _UNSCALED.search(label)):
            sign, _, word = (own or scale).partition(" ")
            sign = "" if re.search("[$€£¥]", value) or "share" in label.lower() else sign
            value = re.sub(r"\d[\d,.]*", rf"{sign}\g<0> {word}", value)
        elif unit := _UNIT_NOTE.search(label):
            value = unit[1] + value if unit[1] in "$€£" else f"{value} {unit[1]}"
    return f"{label.strip()}: {value}"


def _may_be_a_row(line: Line) -> bool:
    return 0 < len(line.text) <= 4 * _LONGEST_LABEL and line.text[-1] not in ".!?:"


def _are_years(cells: Sequence[Cell]) -> bool:
    return all(re.search(r"(?<![\d,])(?:19|20)\d\d\Z|^Q[1-4]", cell.text) for cell in cells)


def _split(line: Line, form: re.Pattern[str] | None) -> list[Cell]:
    """The cells of `line`. With no `form`, they are a label and the figures that end the line."""
    if form:
        spans = [found.span(1) for found in form.finditer(line.text)]
    else:
        spans, end = [], len(line.text)
        for found in reversed(list(_FIGURE_CELL.finditer(line.text))):
            if line.text[found.end() : end].strip():
                break
            spans.insert(0, found.span())
            end = found.start()
        spans = [(0, end), *spans] if len(spans) > 1 else []
    cells = []
    for start, end in spans:
        raw = line.text[start:end]
        first = line.start + end - len(raw.lstrip())
        cells.append(Cell(plain(raw).strip('"'), first, first + len(raw.strip())))
    return cells
