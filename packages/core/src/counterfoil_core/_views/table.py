"""Records as a table for a terminal, printed while they are read."""

import re

from ..wording import printable
from .summary import Summary

_HEADINGS = ("LINE", "TIME (UTC)", "RECEIPT", "KIND", "AGENT", "DETAIL")
# The first rows set the widths. A later cell that is wider pushes its own row along.
_ROWS_MEASURED = 1000
_WIDEST_COLUMN = 40
_NARROWEST_DETAIL = 40
_GAP = "  "
_DIGEST = re.compile(r"(sha256:[0-9a-f]{8})[0-9a-f]{56}")

_Row = tuple[str, ...]


class Table:
    """`columns` is the terminal's width, or 0 for one whole line a record. An ID is never cut."""

    def __init__(self, columns: int) -> None:
        self._columns = columns
        self._held: list[_Row] = []
        self._widths: list[int] = []
        self._stacked = False

    def add(self, line: int, summary: Summary) -> None:
        detail = _DIGEST.sub(r"\1…", summary.detail) if self._columns else summary.detail
        row = (
            str(line),
            summary.time.isoformat(" ", "seconds").removesuffix("+00:00"),
            printable(summary.id),
            summary.kind,
            printable(summary.agent),
            printable(detail),
        )
        if self._widths:
            print(self._laid_out(row))
            return
        self._held.append(row)
        if len(self._held) == _ROWS_MEASURED:
            self.flush()

    def flush(self) -> None:
        if not self._held:
            return
        rows, self._held = [_HEADINGS, *self._held], []
        widths = [min(max(map(_width, cells)), _WIDEST_COLUMN) for cells in zip(*rows, strict=True)]
        if len(rows) > _ROWS_MEASURED:
            widths[0] = max(widths[0], len("1000000"))
            widths[3] = len("correction")
        self._widths = widths[:-1]
        needed = sum(self._widths) + len(_GAP) * len(self._widths)
        self._stacked = 0 < self._columns < needed + min(widths[-1], _NARROWEST_DETAIL)
        print(*map(self._laid_out, rows), sep="\n")

    def _laid_out(self, row: _Row) -> str:
        line, time, receipt, kind, agent = map(_padded, row, self._widths)
        start = _GAP.join((row[0].rjust(len(line)), time, receipt, kind))
        rest = agent + _GAP + row[-1]
        if self._stacked:
            indent = " " * len(line) + _GAP
            return f"{start.rstrip()}\n{indent}{_cut(rest, self._columns - len(indent))}"
        if self._columns:
            rest = _cut(rest, self._columns - _width(start) - len(_GAP))
        return start + _GAP + rest


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, max(width - 1, 0)) + "…"
