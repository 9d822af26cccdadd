"""What each record says, as an audit reads it."""

from typing import Any

from pydantic import BaseModel

from .figures import Counts, Figure
from .receipt_digests import Digests
from .records import Change, Origin
from .values import Json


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
    rows: list[Any]


class Edition(Statement):
    """A whole log as it was signed: at the eval's end, or by an amendment to the edition `base`.

    `root` is the Merkle root of its samples' digests, and None if the hook could not read the log.
    A proof shows one edition alone, so each repeats what its figures rest on: the number of samples
    `kept` from an earlier attempt, and the `earlier` kinds of change that led to its base.
    A redaction takes the salts with which a retry's settings are compared, so it repeats the names
    of those that were `unlike` an earlier attempt's.
    """

    record_id: str = ""
    signer: str = ""
    edition: str
    status: str
    counts: Counts
    figures: list[Figure]
    samples: int = 0
    root: str | None = None
    header: dict[str, str] = {}
    layout: str | None = None
    data: str | None = None
    base: str | None = None
    change: Change | None = None
    earlier: list[Change] = []
    kept: int = 0
    by: str = ""
    reason: str = ""
    changed: list[str] = []
    excuses: bool = False
    unlike: list[str] = []

    @property
    def changes(self) -> list[Change]:
        return list(dict.fromkeys([*self.earlier, *filter(None, [self.change])]))
