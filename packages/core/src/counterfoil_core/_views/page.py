"""The report: one HTML page, gathered from the records of a single verifying pass."""

import math
from base64 import b64encode
from collections import Counter
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from .._verify.result import Verification
from ..wording import counted, printable
from .listing import Listing
from .summary import summarize, visible
from .timeline import Timeline
from .verdict import MEANINGS, verdict_on

# From the foot of a timeline bar to its top.
_OUTCOMES = {
    "failed": "Failed a check or was corrected",
    "unresolved": "A check could not decide",
    "passed": "Passed its check",
    "recorded": "From another program, unchecked",
}
_LONGEST_DETAIL = 300


class Page:
    """`name` names the ledger, `keys` are those trusted, and `checkpoints` name those given."""

    def __init__(self, name: str, keys: list[str], checkpoints: list[str]) -> None:
        self._name = name
        self._checkpoints = checkpoints
        self._signed = dict.fromkeys(keys, 0)
        self._outcomes: Counter[str] = Counter()
        self._failures: dict[str, Counter[str]] = {
            group: Counter() for group in ("adapter", "agent", "tool", "rule")
        }
        self._timeline = Timeline()
        self._listing = Listing()

    def add(self, line: int, record: dict[str, Any]) -> None:
        """Take in a record that a trusted key signed."""
        summary = summarize(record)
        outcome = _outcome(summary.kind, record)
        second = math.floor(summary.time.timestamp())
        adapter, agent, tool = map(visible, (summary.source, summary.agent, summary.tool))
        rules = [visible(rule) for rule in summary.rules]
        self._signed[record["signature"]["publicKey"]] += 1
        self._outcomes[outcome] += 1
        self._timeline.add(second, outcome)
        if outcome == "failed":
            self._failures["adapter"][adapter] += 1
            self._failures["agent"][agent] += 1
            self._failures["tool"][tool] += 1
            for rule in rules or [""]:
                self._failures["rule"][rule] += 1
        if len(detail := summary.detail) > _LONGEST_DETAIL:
            detail = detail[:_LONGEST_DETAIL] + "…"
        # In the order that `toReceipt` in report.js reads.
        row = (line, visible(summary.id), second, outcome, adapter, agent, tool, rules)
        self._listing.add((*row, visible(detail)), record)

    def write(self, path: Path, result: Verification) -> None:
        self._listing.flush()
        style, script = _asset("report.css"), _asset("report.js")
        pieces = _template().generate(
            name=printable(self._name),
            made=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
            version=version("counterfoil-core"),
            result=result,
            verdict=verdict_on(result),
            meanings=MEANINGS,
            signed=self._keys_shown(result),
            checkpoints=self._checkpoints,
            explained=_OUTCOMES,
            outcomes=self._outcomes,
            chart=self._timeline.chart(),
            failures=self._failures,
            listing=self._listing,
            style=style,
            script=script,
        )
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)

    def _keys_shown(self, result: Verification) -> list[tuple[str, int]]:
        """A secret given as --key by mistake looks like any wrong key, and must not be shown."""
        return [
            (key if receipts or result.ok else key[:8] + "…", receipts)
            for key, receipts in self._signed.items()
        ]


def _outcome(kind: str, record: dict[str, Any]) -> str:
    if kind == "action":
        # Other writers record an action before any check, and may correct it on a later line.
        return "passed" if "ledger" in record else "recorded"
    return "failed" if kind == "correction" else "unresolved"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted, figure="{:,}".format, printable=printable, hash_source=_hash_source
    )
    return environment.get_template("report.html")


def _asset(name: str) -> str:
    return files("counterfoil_core._views").joinpath("assets", name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """How a content security policy names the one inline script or style that may run."""
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
