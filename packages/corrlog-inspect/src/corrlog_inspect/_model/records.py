"""The records that speak of an eval: their types, their shapes, and a draft of one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from counterfoil_core import Entry

from .attempt import Attempt
from .figures import Counts, Figure
from .receipt_digests import Digests
from .rows import Row
from .values import Json

SOURCE = "inspect_ai"
PRINCIPAL = ("inspect-operator", "organization")
# The records of release 0.3.0 have no `eval_format`.
FORMAT = 2

START = "eval.start"
SAMPLE = "eval.sample"
SCORES = "eval.scores"
SAMPLES = "eval.samples"
END = "eval.end"
AMENDMENT = "eval.amendment"
_STEPS = {START: "start", SAMPLE: "sample", END: "end", AMENDMENT: "amendment"}

Origin = Literal["run", "log"]
Change = Literal["amended", "scored", "redacted"]


class Statement(BaseModel):
    """What every record of ours says. Those of corrlog-inspect 0.1 have only `eval_id`."""

    line: int
    model: str
    eval_id: str
    task: str | None = None
    task_id: str | None = None
    eval_created: str = ""
    failure_rules: list[str] = []
    replayed: bool = False

    @property
    def lineage(self) -> str:
        """The ID that all attempts at the task share."""
        return self.task_id or self.eval_id


class Start(Statement):
    plan: Json
    header: dict[str, str]


class SampleReceipt(Statement):
    sample_id: str
    epoch: int
    failing_scorers: dict[str, Any]
    dataset_sample_id: Any = None
    errored: bool = False
    made_from: Origin = "run"
    digests: Digests | None = None


class Batch(Statement):
    """Rows of one edition of the log or, with no `edition`, of the running eval."""

    edition: str | None = None
    rows: list[Row]


class Edition(Statement):
    """A whole log as it was signed: at the eval's end, or by an amendment to the edition `base`.

    `root` is the Merkle root of its samples' digests, and None if the hook could not read the log.
    A proof shows one edition alone, so each repeats what its figures rest on: the number of samples
    `kept` from an earlier attempt, and the `earlier` kinds of change that led to its base.
    """

    record_id: str = ""
    edition: str
    status: str
    counts: Counts
    figures: list[Figure]
    samples: int = 0
    root: str | None = None
    header: dict[str, str] = {}
    layout: str | None = None
    base: str | None = None
    change: Change | None = None
    earlier: list[Change] = []
    kept: int = 0
    by: str = ""
    reason: str = ""
    changed: list[str] = []
    excuses: bool = False

    @property
    def changes(self) -> list[Change]:
        return list(dict.fromkeys([*self.earlier, *filter(None, [self.change])]))


@dataclass(frozen=True)
class Draft:
    """A record that is yet to be signed."""

    attempt: Attempt
    type: str
    members: Json
    replayed: bool = False

    @property
    def metadata(self) -> Json:
        return {
            "source": SOURCE,
            "eval_format": FORMAT,
            "step": _STEPS.get(self.type, "bookkeeping"),
            "task": self.attempt.task,
            "task_id": self.attempt.task_id,
            "eval_id": self.attempt.eval_id,
            "eval_created": self.attempt.created,
            "run_id": self.attempt.run_id,
            "eval_set_id": self.attempt.eval_set_id,
            **({"replayed": True} if self.replayed else {}),
            **self.members,
        }

    @property
    def is_whole(self) -> bool:
        """False of an end that has no digests of the log."""
        return self.type != END or "root" in self.members

    def entry(self) -> Entry:
        members = self.members
        common: Json = {
            "agent": self.attempt.model,
            "metadata": self.metadata,
            "principal": PRINCIPAL,
        }
        if self.type == SAMPLE:
            return Entry.correction(type=SAMPLE, reason=members["summary"].rstrip("."), **common)
        if members.get("status", "success") != "success":
            return Entry.unknown(subject=self.type, note=members["summary"], **common)
        return Entry.action(type=self.type, **common)
