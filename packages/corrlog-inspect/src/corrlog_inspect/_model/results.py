"""What `audit`, `backfill`, `amend` and `redact` return."""

from dataclasses import dataclass, field

from .figures import Counts, Figure
from .remark import Remark


@dataclass(frozen=True)
class Amendment:
    """A signed change to a log. `change` is `amended`, `scored` or `redacted`.

    `changes` names each place. `applied` is false if the audited log is from before the change.
    """

    change: str
    by: str
    reason: str
    before: list[Figure]
    after: list[Figure]
    changes: list[Remark]
    applied: bool = True


@dataclass(frozen=True)
class AttemptReport:
    """One attempt at a task, with the figures that were signed for it.

    `confirmed` says that `log` agrees with them. `status` is `started` if no end was signed.
    `replayed` figures were signed afterwards from a log, not by the run. `failures` counts its
    receipts. A merged log has the report of each of its `shards`.

    `data` is a digest of what the dataset gave the samples of `log`. For an attempt without one,
    `other_data` counts the samples whose data the audited logs lack, if that can be told.
    """

    task: str
    model: str
    eval_id: str
    created: str
    status: str
    counts: Counts | None
    figures: list[Figure]
    plan: dict[str, object]
    replayed: bool
    amendments: list[Amendment]
    log: str | None = None
    confirmed: bool = False
    failures: int = 0
    data: str | None = None
    other_data: int | None = None
    shards: list["AttemptReport"] = field(default_factory=list)


@dataclass
class Audit:
    """Logs compared with a ledger.

    `faults` are disagreements, `uncompared` is what could not be checked either way, and `notes`
    need no action. `evals` has the figures of the logs, and `other_attempts` those of every other
    attempt at the same task and model. `samples` counts scored samples, each once however often it
    was retried or copied. `failures_only` names the logs whose receipts cover nothing else.
    `coverage` says in sentences how far the ledger is sealed and witnessed, by whom and when.
    `reach` is the same in the few words of a verdict, such as `witnessed only in part`.
    """

    logs: int = 0
    samples: int = 0
    receipts: int = 0
    matched: int = 0
    matched_from_log: int = 0
    rules: list[str] = field(default_factory=list)
    evals: list[AttemptReport] = field(default_factory=list)
    other_attempts: list[AttemptReport] = field(default_factory=list)
    failures_only: list[str] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)
    uncompared: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    coverage: list[str] = field(default_factory=list)
    reach: list[str] = field(default_factory=list)
    witnessed: int | None = None
    cosignatures: list[dict[str, object]] = field(default_factory=list)
    timestamps: list[dict[str, object]] = field(default_factory=list)
    partial: bool = False

    @property
    def ok(self) -> bool:
        return self.ok_in_part and (self.partial or not self.uncompared)

    @property
    def ok_in_part(self) -> bool:
        """What `partial` makes of it, which never excuses a log whose figures are in doubt."""
        if self.faults or not self.samples or not all(each.confirmed for each in self.evals):
            return False
        return bool(self.evals or self.matched or not self.uncompared)


@dataclass(frozen=True)
class Backfill:
    """How many receipts and `logs` were signed, into which ledger, and what was left alone."""

    written: int
    location: str
    uncompared: list[Remark]
    logs: int = 0
