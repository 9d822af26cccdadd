"""Rows as a table for a terminal, printed while they are read."""

from collections.abc import Sequence

from .terminal import padded, width, wrapped

# The first rows set the widths. A later cell that is wider pushes its own row along.
_ROWS_MEASURED = 1000
_WIDEST_COLUMN = 40
_NARROWEST_LAST = 50
_MOST_LINES = 8
_GAP = "  "

_Row = Sequence[str]


class Table:
    """`columns` is the terminal's width, or 0 for one whole line a row.

    Only the last cell is ever wrapped. In a narrow terminal it goes below the others, with the
    `moved` cells before it. `expected` is a row as wide as those that may come later.
    """

    def __init__(self, headings: _Row, columns: int, expected: _Row, moved: int = 0) -> None:
        self._headings = headings
        self._columns = columns
        self._expected = expected
        self._kept = len(headings) - 1 - moved
        self._held: list[tuple[_Row, Sequence[str]]] = []
        self._widths: list[int] = []
        self._stacked = False

    def add(self, row: _Row, below: Sequence[str] = ()) -> None:
        """`below` are lines to print under the last cell."""
        if self._widths:
            print(self._laid_out(row, below))
            return
        self._held.append((row, below))
        if len(self._held) == _ROWS_MEASURED:
            self.flush(more=True)

    def flush(self, *, more: bool = False) -> None:
        if not self._held:
            return
        held, self._held = [(self._headings, ()), *self._held], []
        rows = [row for row, _ in held] + [self._expected] * more
        *self._widths, last = (max(map(width, cells)) for cells in zip(*rows, strict=True))
        self._widths = [min(cells, _WIDEST_COLUMN) for cells in self._widths]
        needed = sum(self._widths) + len(_GAP) * len(self._widths)
        self._stacked = 0 < self._columns < needed + min(last, _NARROWEST_LAST)
        print(*(self._laid_out(*row) for row in held), sep="\n")

    def _laid_out(self, row: _Row, below: Sequence[str]) -> str:
        cells = list(map(padded, row, self._widths))
        if self._headings[0] == "LINE":
            cells[0] = row[0].rjust(self._widths[0])
        lines = []
        if self._stacked:
            lines.append(_GAP.join(cells[: self._kept]).rstrip())
            cells = [" " * len("LINE"), *cells[self._kept :]]
        start = _GAP.join(cells) + _GAP
        room = self._columns and max(self._columns - width(start), 20)
        first, *rest = wrapped(row[-1], room, _MOST_LINES) or [""]
        lines.append(start + first)
        if rest or below:
            # In a pipe the last column is far to the right, where nobody would look.
            indent = " " * (width(start) if self._columns else len("LINE  "))
            lines += [indent + line for line in (*rest, *below)]
        return "\n".join(lines)
