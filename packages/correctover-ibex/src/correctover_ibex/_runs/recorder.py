"""Where a note goes: the ledger, the content folder and the application's trace."""

import copy
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

import counterfoil_core
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._runs import tracing
from correctover_ibex._runs.notes import Note, name_of

if TYPE_CHECKING:
    from counterfoil_core import Entry, Ledger, Receipt

_TYPES = {
    "start": "run.start",
    "end": "run.end",
    "authorization": "tool.authorize",
    "approval": "tool.approve",
    "outcome": "tool.call",
    "override": "tool.release",
    "withheld": "tool.withhold",
    "cancelled": "tool.cancel",
    "bookkeeping": "run.note",
}


class Recorder:
    """Writes the receipts of one run, or of the calls outside any."""

    run_id: str | None = None
    principal: str | None = None

    def __init__(self, policy: Policy, ledger: "Ledger | None") -> None:
        self.policy, self.ledger, self.origin = policy, ledger, self

    def of_run(self, run_id: str | None, principal: str | None) -> Self:
        recorder = copy.copy(self)
        recorder.run_id, recorder.principal = run_id, principal
        return recorder

    def is_on(self) -> bool:
        """Whether a note would go anywhere."""
        return self.ledger is not None or tracing.is_traced()

    def write(self, note: Note) -> "Receipt | None":
        if self.ledger is None or tracing.is_traced():
            return self.write_many([note])[0]
        return self.ledger.append(self.entry(note, self.metadata(note)))

    def write_many(self, notes: list[Note]) -> "Sequence[Receipt | None]":
        """Notes that share one sync."""
        metadata = [self.metadata(note) for note in notes]
        with ExitStack() as stack:
            spans = [
                stack.enter_context(tracing.span_of(facts, self._agent(note), note.started_ns))
                for note, facts in zip(notes, metadata, strict=True)
                if tracing.is_traced()
            ]
            if self.ledger is None:
                return [None] * len(notes)
            receipts = self.ledger.append_many(map(self.entry, notes, metadata))
            for attributes, receipt in zip(spans, receipts, strict=False):
                attributes["counterfoil.receipt.id"] = receipt.id
            return receipts

    def metadata(self, note: Note) -> dict[str, Any]:
        given = {
            "source": "correctover-ibex",
            "step": note.step,
            "run_id": self.run_id,
        } | note.facts
        metadata = {name: value for name, value in given.items() if value is not None}
        for name in metadata.keys() & {"tool", "tool_call_id", "by"}:
            metadata[name] = name_of(metadata[name])
        return metadata

    def entry(self, note: Note, metadata: dict[str, Any]) -> "Entry":
        target = note.envelope["tool_identity"] if note.envelope else metadata.get("tool")
        shared: dict[str, Any] = {"agent": self._agent(note), "metadata": metadata}
        if self.principal is not None:
            kind, colon, _ = self.principal.partition(":")
            shared["principal"] = self.principal, kind if colon and kind else "user"
        entry, kind = counterfoil_core.Entry, _TYPES[note.step]
        if note.decision == "ALLOW":
            return entry.action(type=kind, target=target, **shared)
        reason = ", ".join(metadata.get("rules", ())) or note.step
        if note.decision == "ESCALATE":
            return entry.unknown(subject=target or note.step, note=reason, **shared)
        return entry.correction(type=kind, target=target, reason=reason, **shared)

    def _agent(self, note: Note) -> str:
        return note.envelope["caller_identity"] if note.envelope else self.policy.caller
