"""Attempts at an eval, with the figures that were signed for each."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ..wording import counted
from .summary import Summary
from .text import name

_COUNTS = ("planned", "scored", "errored", "unscored")


@dataclass(frozen=True)
class Statement:
    """The figures of an end or of an amendment, and for an amendment those that it replaces.

    One that `redacts` is of a copy of some earlier edition, and says nothing new of the figures.
    """

    line: int
    amends: bool
    redacts: bool
    kept: int
    status: str
    figures: list[tuple[str, Any]]
    before: list[tuple[str, Any]]
    counts: dict[str, Any]
    replayed: bool
    by: str
    reason: str

    @property
    def denominator(self) -> str:
        return ", ".join(f"{shown(count)} {what}" for what, count in self.counts.items())

    @property
    def changes(self) -> list[str]:
        before, after = dict(self.before), dict(self.figures)
        return [
            f"{figure} {shown(before.get(figure))} → {shown(after.get(figure))}"
            for figure in before | after
            if before.get(figure) != after.get(figure)
        ]

    @property
    def history(self) -> str:
        """What this changed, where it is not an attempt's first statement."""
        what = "Amended" if self.amends else "Signed again"
        what = "A copy was redacted" if self.redacts else what
        by, why = self.by and f" by {self.by}", self.reason and f" Reason: {self.reason}"
        return f"{what}{by}: {'; '.join(self.changes) or 'no figure changed'}.{why}"


@dataclass
class Attempt:
    """One task on one model, once."""

    id: str
    run: str
    task: str
    model: str
    began: datetime
    started: bool = False
    failures: int = 0
    statements: list[Statement] = field(default_factory=list)

    def add(self, line: int, summary: Summary, metadata: dict[str, Any]) -> None:
        self.started |= summary.step == "start"
        self.failures += summary.step == "sample" and summary.kind == "correction"
        if summary.step not in ("end", "amendment"):
            return
        counts = metadata.get("counts")
        counts = counts if isinstance(counts, dict) else {}
        statement = Statement(
            line,
            amends=summary.step == "amendment",
            redacts=metadata.get("change") == "redacted",
            kept=kept if type(kept := metadata.get("kept")) is int else 0,
            status=name(metadata.get("status")),
            figures=_figures(metadata.get("figures")),
            before=_figures(metadata.get("before")) or (self.last.figures if self.last else []),
            counts={what: counts[what] for what in _COUNTS if what in counts},
            replayed=summary.replayed,
            by=summary.by,
            reason=name(metadata.get("reason")),
        )
        self.statements.append(statement)

    @property
    def last(self) -> Statement | None:
        return next((said for said in reversed(self.statements) if not said.redacts), None)

    @property
    def amendments(self) -> list[Statement]:
        return [said for place, said in enumerate(self.statements) if place or said.amends]

    @property
    def finished(self) -> bool:
        return self.last is not None and self.last.status == "success"

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before quoting its figures."""
        if self.last is None:
            return ["no end was signed" if self.started else "only its failures were signed"]
        cautions = {
            f"did not finish ({self.last.status or 'no status'})": not self.finished,
            "signed afterwards from a log": self.statements[0].replayed,
            f"a retry that kept {counted(self.last.kept, 'sample')}": self.last.kept > 0,
            "amended": any(not said.redacts for said in self.amendments),
        }
        return [caution for caution, applies in cautions.items() if applies]

    @property
    def headline(self) -> str:
        figures = self.last.figures[:1] if self.last else []
        return ", ".join([f"{figure} {shown(value)}" for figure, value in figures] + self.cautions)

    def to_dict(self) -> dict[str, Any]:
        last = self.last
        return {
            "eval_id": self.id,
            "task": self.task,
            "model": self.model,
            "status": last and last.status,
            "counts": last and last.counts,
            "figures": [{"name": n, "value": value} for n, value in last.figures] if last else [],
            "cautions": self.cautions,
        }


def shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if type(value) is int else name(value) or "none"


def _figures(listed: object) -> list[tuple[str, Any]]:
    items = listed if isinstance(listed, list) else []
    return [(name(item.get("name")), item.get("value")) for item in items if isinstance(item, dict)]
