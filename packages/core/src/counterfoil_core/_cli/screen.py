"""What `show` prints: a table of records, the story of a run, or JSON."""

import re
import shutil
import sys
from collections import deque
from typing import Any

from .._views.contents import Contents
from .._views.runs import Runs
from .._views.story import Story, ending
from .._views.summary import Summary, summarize
from .._views.table import Table
from .._views.terminal import content_lines
from .._views.text import spelled
from ..commands import print_json
from ..wording import printable
from .filters import Filter
from .reading import tell

_HEADINGS = ("LINE", "TIME (UTC)", "RECEIPT", "KIND", "AGENT", "DETAIL")
_WIDE_ROW = ("1000000", "", "", "correction", "", "…" * 80)
_DIGEST = re.compile(r"(sha256:[0-9a-f]{8})[0-9a-f]{56}")
_REJECTED_NAMED = 20


def columns() -> int:
    """The terminal's width, or 0 in a pipe."""
    return shutil.get_terminal_size(fallback=(0, 0)).columns


class Screen:
    def __init__(
        self,
        wanted: Filter,
        run: str | None,
        last: int | None,
        contents: Contents | None,
        *,
        as_json: bool,
    ) -> None:
        self.matches = 0
        self.runs = Runs()
        self._wanted, self._run, self._contents, self._as_json = wanted, run, contents, as_json
        self._columns = columns()
        self._table = Table(_HEADINGS, self._columns, _WIDE_ROW, moved=1)
        self._story = Story(self._columns)
        self._holding = last is not None
        self._held: deque[tuple[int, dict[str, Any], Summary]] = deque(maxlen=last)
        self._rejected: list[str] = []

    def add(self, line: int, record: dict[str, Any]) -> None:
        summary = summarize(record)
        # An eval is told beside the other attempts at it, which other runs hold.
        if self._run is not None and (summary.run == self._run or not summary.call):
            self.runs.add(line, summary, record.get("metadata", {}))
        if self._wanted.matches(summary):
            self.matches += 1
            if self._holding:
                self._held.append((line, record, summary))
            else:
                self._put(line, record, summary)

    def add_rejected(self, line: int, record: dict[str, Any]) -> None:
        """A record that was asked for and is not trusted must not just be absent."""
        asked = self._wanted.names.keys() & {"id", "run"}
        if asked and len(self._rejected) < _REJECTED_NAMED:
            summary = summarize(record)
            if self._wanted.matches(summary):
                self._rejected.append(
                    f"Not shown: line {line}, receipt {summary.id}, is not trusted."
                )

    def flush(self, *, more: bool) -> None:
        self._holding = False
        while self._held:
            self._put(*self._held.popleft())
        self._table.flush(more=more)
        self._story.flush(more=more)
        sys.stdout.flush()

    def finish(self) -> None:
        self.flush(more=False)
        if self._run is not None and self._run in self.runs.by_id and not self._as_json:
            print(*map(printable, ending(self.runs.by_id[self._run], self.runs)), sep="\n")
        if self._rejected:
            tell(*self._rejected)

    def _put(self, line: int, record: dict[str, Any], summary: Summary) -> None:
        content = self._contents.of(line, record) if self._contents else {}
        if self._as_json:
            print_json({"record": record, "content": content} if self._contents else record)
        elif self._run is not None:
            self._story.add(line, summary, self.runs.by_id[self._run], content_lines(content))
        else:
            detail = _DIGEST.sub(r"\1…", summary.detail) if self._columns else summary.detail
            texts = map(printable, (summary.id, summary.kind, summary.agent, detail))
            self._table.add((str(line), spelled(summary.time), *texts), content_lines(content))
