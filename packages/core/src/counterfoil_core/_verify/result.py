"""The result of verifying a ledger."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from datetime import datetime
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


@dataclass(frozen=True)
class Attestation:
    """A witness or a time-stamp authority saw the first `size` records by `time`, in UTC."""

    by: str
    size: int
    time: datetime

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "time": self.time.isoformat()}


@dataclass(kw_only=True)
class Attested:
    """What trusted third parties vouch for: the furthest word of each.

    `witnessed` is the number of records that the policy's quorum covers, or None if it is not met.
    """

    witnessed: int | None = None
    cosignatures: list[Attestation] = field(default_factory=list)
    timestamps: list[Attestation] = field(default_factory=list)

    def sentences(self) -> list[str]:
        return [
            f"{seen.by} {verb} the first {counted(seen.size, 'record')} at "
            f"{seen.time:%Y-%m-%d %H:%M:%S} UTC."
            for verb, group in (("cosigned", self.cosignatures), ("time-stamped", self.timestamps))
            for seen in group
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "witnessed": self.witnessed,
            "cosignatures": [seen.to_dict() for seen in self.cosignatures],
            "timestamps": [seen.to_dict() for seen in self.timestamps],
        }


@dataclass
class Verification(Attested):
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
        """Sentences on how far the records are sealed and witnessed, and what would not show."""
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
        if self.witnessed is not None:
            lines.append(f"Witnesses vouch for {self.witnessed:,} of {records}.")
        return lines + self.sentences()

    def to_dict(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            **vars(self),
            **super().to_dict(),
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
