"""Where a note goes: the ledger, the content folder and the application's trace."""

import copy
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

import counterfoil_core
from correctover_ibex._engine.redaction import masked
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._reading.json_text import NOT_JSON
from correctover_ibex._reading.reader import read
from correctover_ibex._runs import tracing
from correctover_ibex._runs.notes import Note, name_of

if TYPE_CHECKING:
    from counterfoil_core import Entry, Ledger, Receipt
    from counterfoil_core.content import ContentFolder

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

    content: "ContentFolder | None" = None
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
            entries = [*map(self.entry, notes, metadata)]
            is_one = len(entries) == 1
            receipts = (
                [self.ledger.append(*entries)] if is_one else self.ledger.append_many(entries)
            )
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
        if self.content is not None and note.content is not None:
            kept = {name: _as_data(value) for name, value in note.content.items()}
            metadata["content"] = self.content.keep(self.run_id, kept, mask=masked)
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


def _as_data(value: Any) -> Any:
    """A value as it was read, which for an SDK's object or an exception is what it says."""
    if type(value) is str:
        return value
    reading = read(value)
    if reading.unread:
        return f"It could not be read: {reading.unread}."
    return reading.text.decode() if reading.data is NOT_JSON else reading.data
