"""The report: one HTML page, gathered from the records of a single verifying pass."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import orjson

from .._verify.result import MAX_LISTED, Verification
from .contents import Contents
from .listing import Actor, Listing, Row, Shape, pack
from .runs import Run, Runs
from .steps import Outcome
from .summary import Summary, summarize
from .tally import Stop, Tally
from .template import render
from .text import name, spelled, visible
from .verdict import verdict_on

# What an open receipt shows can be searched for. The second kind differs from call to call.
_SHARED_WORDS = ("decision", "findings", "severities", "claim", "verdict", "reason", "task")
_OWN_WORDS = ("tool_call_id", "trace_id")
_LARGEST_BOOKKEEPING = 8192


@dataclass(frozen=True)
class Basis:
    """The ledger's name, the keys trusted, the checkpoints' names and `verify`'s other flags."""

    name: str
    keys: list[str]
    checkpoints: list[str]
    flags: list[str]


class Page:
    def __init__(self, basis: Basis, contents: Contents | None) -> None:
        self._basis, self._contents = basis, contents
        self._signed = dict.fromkeys(basis.keys, 0)
        self._tally, self._runs, self._listing = Tally(), Runs(), Listing()
        self._stops: dict[str | tuple[str, str], Stop] = {}
        self._rejected: dict[int, str] = {}

    def add(self, line: int, record: dict[str, Any]) -> None:
        """Take in a record that a trusted key signed."""
        summary, metadata = summarize(record), record.get("metadata", {})
        run = self._runs.add(line, summary, metadata)
        answered = None
        if summary.step in ("approval", "override"):
            # Receipts that are signed in one batch cannot name each other, and share only a call.
            answered = self._stops.get(summary.answers or (summary.run, summary.call))
        row = _row(line, summary, metadata, run, answered)
        if summary.outcome in (Outcome.FAILED, Outcome.UNRESOLVED) and summary.call:
            stop = Stop(line, row.shape.rules, row.shape.detail)
            self._stops[summary.id] = self._stops[summary.run, summary.call] = stop
        self._signed[record["signature"]["publicKey"]] += 1
        self._tally.add(row, answered)
        content = self._contents.of(line, record) if self._contents else {}
        self._listing.add(row, _abridged(record, summary), content)

    def add_rejected(self, line: int, record: dict[str, Any]) -> None:
        """List a record that no trusted key signed, so that its fault leads to it."""
        if len(self._rejected) < MAX_LISTED:
            summary = summarize(record)
            row = _row(line, summary, record.get("metadata", {}), None, None)
            claims = f"It claims: {row.shape.detail}"
            shape = row.shape._replace(outcome="untrusted", label="Not trusted", detail=claims)
            self._rejected[line] = row.id
            self._listing.add(row._replace(shape=shape), record, {})

    def write(self, path: Path, result: Verification) -> None:
        self._listing.flush()
        pieces = render(
            basis=self._basis,
            made=f"{datetime.now(UTC):%Y-%m-%d %H:%M}",
            version=version("counterfoil-core"),
            result=result,
            verdict=verdict_on(result),
            signed=self._keys_shown(result),
            rejected=self._rejected,
            contents=self._contents,
            tally=self._tally,
            attempts=self._runs.attempts(),
            run_count=sum(1 for _ in self._runs),
            runs=pack(orjson.dumps(list(map(_packed_run, self._runs.by_id.values())))),
            listing=self._listing,
        )
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)

    def _keys_shown(self, result: Verification) -> list[tuple[str, int]]:
        """A secret given as --key by mistake looks like any wrong key, and must not be shown."""
        return [
            (key if receipts or result.ok else key[:8] + "…", receipts)
            for key, receipts in self._signed.items()
        ]


def _row(
    line: int, summary: Summary, metadata: dict[str, Any], run: Run | None, answered: Stop | None
) -> Row:
    words = [summary.by, summary.type, summary.reason]
    words += [name(metadata[member]) for member in _SHARED_WORDS if member in metadata]
    shape = Shape(
        summary.outcome.value,
        summary.label,
        summary.step,
        visible(summary.source),
        visible(summary.tool),
        # An override is found under the rules of what it let through.
        tuple(map(visible, summary.rules)) or (answered.rules if answered else ()),
        visible(summary.detail),
        summary.replayed,
        visible("\n".join(words)),
    )
    own = [name(metadata[member]) for member in _OWN_WORDS if member in metadata]
    if summary.id != summary.id.lower():
        own.append(summary.id)
    calls = run.calls if run else {}
    call, source = calls.get(summary.call), calls.get(summary.from_call)
    return Row(
        line,
        visible(summary.id),
        math.floor(summary.time.timestamp()),
        shape,
        Actor(visible(summary.run), visible(summary.agent), visible(summary.principal)),
        call.number if call else 0,
        source.number if source else -bool(summary.from_call),
        answered.line if answered else 0,
        visible(" ".join(own).lower()),
    )


def _abridged(record: dict[str, Any], summary: Summary) -> dict[str, Any]:
    """An eval signs digests by the thousand, which no reader wants and no page could hold."""
    if not summary.step or summary.outcome is not Outcome.RECORDED:
        return record
    metadata = dict(record.get("metadata", {}))
    for member, value in metadata.items():
        if (size := len(orjson.dumps(value))) > _LARGEST_BOOKKEEPING:
            metadata[member] = f"[{size:,} bytes are left out of this page]"
    return {**record, "metadata": metadata}


def _packed_run(run: Run) -> dict[str, object]:
    return {
        "id": visible(run.id),
        "principal": visible(", ".join(run.principals)),
        "agent": visible(", ".join(run.agents)),
        "began": spelled(run.began),
        "ended": spelled(run.ended),
        "receipts": run.receipts,
        "calls": len(run.calls),
        "outcome": run.outcome.value,
        "account": visible(run.account),
        "replayed": run.replayed,
        "waiting": [call.authorized for call in run.without_outcome],
    }
