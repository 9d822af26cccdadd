"""Records as CSV in which a spreadsheet finds no formula and changes no text."""

import csv
import re
from functools import lru_cache
from typing import Any, TextIO

from .._verify.result import Remark
from .summary import summarize
from .text import as_json, visible

_COLUMNS = (
    *("line", "timestamp", "receipt_id", "kind", "source", "agent", "tool", "rules"),
    *("type", "target", "reason", "signed_by", "metadata", "run", "outcome", "what"),
)
# Excel holds 32,767 UTF-16 units in a cell and spills the rest of a longer one into new rows.
_LONGEST_CELL = 16_000
_CUT = " [cut: the JSONL export has the rest]"

_FORMULA = "=+\\-@＝＋－＠"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_FIGURES = r"[\d\s.,:/%$€£¥()+-]"
_NOT_READ_AS_TEXT = re.compile(
    rf"""\s*+(?:
        [{_FORMULA}'\#]  # A formula, an error value, or what would pass for our own mark.
      | (?:true|false)\s*+\Z
      | (?=\D*+\d)  # A number, a date or a time.
        {_FIGURES}*+ (?:e|t|{_MONTH})? {_FIGURES}*+ (?:z|[ap]m)? \s*+\Z
    )""",
    re.IGNORECASE | re.VERBOSE,
)
# Where the list separator is a semicolon, Excel ignores our quotes and starts cells at these.
_FORMULA_INSIDE = re.compile(rf'([;\t\n])(?="*+[{_FORMULA}])')


class Spreadsheet:
    """Writes to a file that was opened as `utf-8-sig`, the only UTF-8 that Excel recognises."""

    def __init__(self, file: TextIO) -> None:
        self._write = csv.writer(file).writerow
        self._write(_COLUMNS)

    def add(self, line: int, record: dict[str, Any]) -> None:
        summary = summarize(record)
        texts = (
            summary.id,
            summary.kind,
            summary.source,
            summary.agent,
            summary.tool,
            ", ".join(summary.rules),
            summary.type,
            summary.target,
            summary.reason,
            record["signature"]["publicKey"],
            as_json(record.get("metadata", {})),
            summary.run,
            summary.outcome.value,
            summary.detail,
        )
        self._write((line, summary.time.isoformat(), *map(_as_text, texts)))

    def add_finding(self, kind: str, finding: Remark) -> None:
        """A row for what is wrong, so that the file cannot pass for that of a sound ledger."""
        cells = {"line": finding.line, "kind": kind, "type": finding.cause}
        cells["reason"] = _as_text(finding.message)
        self._write(map(cells.get, _COLUMNS))


# Most cells repeat one from the rows just above.
@lru_cache(maxsize=64)
def _as_text(text: str) -> str:
    text = _FORMULA_INSIDE.sub(r"\1'", visible(text))
    if len(text) > _LONGEST_CELL:
        text = text[:_LONGEST_CELL] + _CUT
    return "'" + text if _NOT_READ_AS_TEXT.match(text) else text
