"""The result of verifying a ledger."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from ..wording import counted

MAX_LISTED = 1000


@dataclass(frozen=True)
class Remark:
    """A fault or a note. `cause` is stable; `line` counts from 1, and is None for the whole."""

    line: int | None
    cause: str
    message: str

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


@dataclass
class Verification:
    """What a verification found. It is true only when `ok` is.

    `records` counts well-formed records, `kinds` those that a pinned key signed, and `unchained`
    those that no chain commits to. `covered` is the size of the largest checkpoint that holds, or
    None if there is none. Only the first 1,000 faults and notes are listed.
    """

    ledger_id: str | None = None
    records: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    unchained: int = 0
    covered: int | None = None
    fault_count: int = 0
    faults: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.fault_count == 0 and (self.records > 0 or self.covered is not None)

    def __bool__(self) -> bool:
        return self.ok

    def coverage(self) -> list[str]:
        """Sentences on how far the records are sealed, and on what would not show past that."""
        records, lines = counted(self.records, "record"), []
        if self.unchained > (self.covered or 0):
            lines.append(
                "The records are unchained: each is signed, but a deletion would not show."
            )
        if self.covered is None:
            lines.append("No checkpoint covers any record: a cut at the end would not show.")
        else:
            rest = ": a cut after them would not show" if self.covered < self.records else ""
            lines.append(f"A checkpoint covers {self.covered:,} of {records}{rest}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            **vars(self),
            "kinds": dict(self.kinds),
            "faults": [asdict(fault) for fault in self.faults],
            "notes": [asdict(note) for note in self.notes],
        }

    def add_fault(self, line: int | None, cause: str, message: str) -> None:
        self.fault_count += 1
        if len(self.faults) < MAX_LISTED:
            self.faults.append(Remark(line, cause, message))

    def add_note(self, line: int | None, cause: str, message: str) -> None:
        if len(self.notes) < MAX_LISTED:
            self.notes.append(Remark(line, cause, message))
