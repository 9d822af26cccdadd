"""What `audit` and `backfill` return."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remark:
    """One thing that an audit saw. `cause` is a stable code; `str()` is a sentence."""

    cause: str
    message: str
    log: str | None = None
    sample: object = None
    epoch: int | None = None
    fields: tuple[str, ...] = ()
    line: int | None = None

    def __str__(self) -> str:
        places = [
            self.log,
            self.epoch is not None and f"sample {self.sample}, epoch {self.epoch}",
            self.message,
        ]
        receipt = f" (ledger line {self.line})" if self.line else ""
        return ": ".join(place for place in places if place) + receipt


@dataclass
class Audit:
    """Logs compared with a ledger.

    `faults` are disagreements, `uncompared` is what could not be checked either way, and `notes`
    need no action. `samples` counts those with a score that the rules could call a failure.
    """

    logs: int = 0
    samples: int = 0
    receipts: int = 0
    matched: int = 0
    matched_from_log: int = 0
    rules: list[str] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)
    uncompared: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    partial: bool = False

    @property
    def ok(self) -> bool:
        if self.faults:
            return False
        if self.uncompared:
            return self.partial and self.matched > 0
        return self.samples > 0


@dataclass(frozen=True)
class Backfill:
    """How many receipts were signed, the ledger's printable name, and what was left alone."""

    written: int
    location: str
    uncompared: list[Remark]
