"""The types of the records that speak of an eval, and a draft of one."""

from dataclasses import dataclass
from typing import Literal

from counterfoil_core import Entry

from .attempt import Attempt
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
