"""What goes into the ledger, and reading it back."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from counterfoil_core import Entry

from .digests import VERSION, Digests, as_logged
from .outcomes import Attempt, Outcome
from .rules import Rules

SOURCE = "inspect_ai"
SAMPLE_TYPE = "eval.sample"
RULES_TYPE = "eval.failure_rules"
PRINCIPAL = ("inspect-operator", "organization")

Origin = Literal["run", "log"]


class Statement(BaseModel):
    """What every record of ours says. Those of corrlog-inspect 0.1 have only `eval_id`."""

    line: int | None
    model: str
    eval_id: str
    task: str | None = None
    task_id: str | None = None
    eval_created: str = ""
    failure_rules: list[str] = []

    @property
    def lineage(self) -> str:
        """The ID that all attempts at the task share."""
        return self.task_id or self.eval_id


class SampleReceipt(Statement):
    sample_id: str
    epoch: int
    failing_scorers: dict[str, Any]
    dataset_sample_id: Any = None
    errored: bool = False
    made_from: Origin = "run"
    digests: Digests | None = None


def failure_entry(attempt: Attempt, outcome: Outcome, rules: Rules, made_from: Origin) -> Entry:
    metadata = _failure_metadata(attempt, outcome, rules, made_from)
    return Entry.correction(
        agent=attempt.model,
        type=SAMPLE_TYPE,
        reason=f"Sample {outcome.id}, epoch {outcome.epoch}, of {attempt.task} failed "
        + ", ".join(metadata["rules"]),
        metadata=metadata,
        principal=PRINCIPAL,
    )


def planned_receipt(attempt: Attempt, outcome: Outcome, rules: Rules) -> SampleReceipt:
    """A backfilled receipt as it will read once it is in the ledger."""
    metadata = _failure_metadata(attempt, outcome, rules, "log")
    return SampleReceipt(line=None, model=attempt.model, **metadata)


def rules_entry(attempt: Attempt, rules: Rules) -> Entry:
    """The declared rules of a task that has no receipt to carry them."""
    return Entry.action(
        agent=attempt.model,
        type=RULES_TYPE,
        metadata=_task_metadata(attempt, rules),
        principal=PRINCIPAL,
    )


@dataclass
class Signed:
    """Our records in a ledger, gathered as it is verified.

    `extent` is how many records a checkpoint must cover to include all of ours.
    """

    receipts: list[SampleReceipt] = field(default_factory=list)
    rules: list[Statement] = field(default_factory=list)
    unreadable_lines: list[int] = field(default_factory=list)
    extent: int = 0
    _records: int = 0

    def add(self, line: int, record: dict[str, Any]) -> None:
        self._records += 1
        metadata = record.get("metadata") or {}
        if metadata.get("source") != SOURCE:
            return
        self.extent = self._records
        members = {**metadata, "line": line, "model": record["agent"]["id"]}
        digests = members.get("digests")
        if isinstance(digests, dict) and digests.get("version") != VERSION:
            del members["digests"]
        kind = record.get("action", {}).get("type")
        try:
            if kind == RULES_TYPE:
                self.rules.append(Statement.model_validate(members))
            elif kind == SAMPLE_TYPE and "supersedes" in record:
                self.receipts.append(SampleReceipt.model_validate(members))
        except ValidationError:
            self.unreadable_lines.append(line)


def _task_metadata(attempt: Attempt, rules: Rules) -> dict[str, Any]:
    return {
        "source": SOURCE,
        "task": attempt.task,
        "task_id": attempt.task_id,
        "eval_id": attempt.eval_id,
        "eval_created": attempt.created,
        "run_id": attempt.run_id,
        "eval_set_id": attempt.eval_set_id,
        "failure_rules": rules.texts,
    }


def _failure_metadata(
    attempt: Attempt, outcome: Outcome, rules: Rules, made_from: Origin
) -> dict[str, Any]:
    failures = rules.failures(outcome.scores)
    return {
        **_task_metadata(attempt, rules),
        "severity": "incorrect",
        "failing_scorers": as_logged(failures),
        "rules": sorted(failures),
        "sample_id": outcome.uuid,
        "dataset_sample_id": outcome.id,
        "epoch": outcome.epoch,
        "subject_ref": f"inspect:{attempt.eval_id}/{outcome.uuid}",
        "errored": outcome.errored,
        "made_from": made_from,
        "digests": outcome.digests.model_dump(),
    }
