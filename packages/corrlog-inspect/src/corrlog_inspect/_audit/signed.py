"""What a ledger says of evals, gathered while it is verified."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from pydantic import ValidationError

from .._logs.shelf import Shelf
from .._model import records
from .._model.records import Draft
from .._model.rows import Row
from .._model.statements import Batch, Edition, SampleReceipt, Start, Statement
from .._model.values import Json
from .failures_only.receipts import OldRecords


@dataclass(eq=False)
class Trail:
    """All the records of one attempt. Its rows are on a shelf, in the groups that it names."""

    first: Statement
    start: Start | None = None
    end: Edition | None = None
    amendments: list[Edition] = field(default_factory=list)
    rules: set[str] = field(default_factory=set)

    @property
    def live(self) -> str:
        """The scores that were signed as each sample ended."""
        return f"live {self.first.eval_id}"

    @property
    def late(self) -> str:
        """The scores of samples that a retry brought along unsigned, and a backfill signed."""
        return f"late {self.first.eval_id}"

    @property
    def failed(self) -> str:
        return f"failed {self.first.eval_id}"

    @property
    def editions(self) -> list[Edition]:
        """The logs that can be compared, with the original first."""
        return [self.end, *self.amendments] if self.end and self.end.root else []

    @property
    def merged(self) -> bool:
        """Whether it is a merged log that was backfilled."""
        return bool(self.start and self.start.replayed and "eval.shards" in self.start.header)

    @property
    def order(self) -> tuple[str, int]:
        return self.first.eval_created, self.first.line

    def chain(self, edition: Edition) -> list[Edition]:
        """The editions that lead from the original to this one."""
        chain = [edition]
        for earlier in reversed(self.editions):
            if earlier.edition == chain[0].base:
                chain.insert(0, earlier)
        return chain


class Signed:
    """`extent` is how many records a checkpoint must cover to include all of ours."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.trails: dict[str, Trail] = {}
        self.trail_of: dict[str, Trail] = {}
        self.editions: dict[str, Edition] = {}
        self.old = OldRecords()
        self.receipts = 0
        self.unreadable_lines: list[int] = []
        self.extent = 0
        self.last_key: str | None = None
        self._lineages: dict[str, list[Trail]] = {}
        self._records = self._line = 0

    def add(self, line: int, record: Json) -> None:
        self._records += 1
        self._line, self.last_key = line, record["signature"]["publicKey"]
        metadata = record.get("metadata") or {}
        if metadata.get("source") != records.SOURCE:
            return
        self.extent = self._records
        members = {**metadata, "line": line, "model": record["agent"]["id"]}
        members |= {"record_id": record.get("correctionId", ""), "signer": self.last_key}
        kind = record.get("action", {}).get("type") or record.get("subject")
        try:
            if "eval_format" not in members:
                self.old.add(kind, members, "supersedes" in record)
            elif members["eval_format"] != records.FORMAT or not self._add(kind, members):
                self.unreadable_lines.append(line)
        except (ValidationError, msgspec.ValidationError):
            self.unreadable_lines.append(line)

    def stage(self, draft: Draft, signer: str) -> None:
        """Take a draft as if it were the next record, to see what an audit would then say."""
        self._line += 1
        members = {**draft.metadata, "line": self._line, "model": draft.attempt.model}
        self._add(draft.type, {**members, "signer": signer})

    def lineage(self, task_id: str) -> list[Trail]:
        """The attempts at one task, earliest first."""
        return sorted(self._lineages.get(task_id, ()), key=lambda trail: trail.order)

    def trails_with(self, uuid: str) -> list[Trail]:
        """The attempts whose whole log had this sample."""
        groups = self.shelf.groups_with(uuid)
        return [self.trail_of[group] for group in groups if group in self.editions]

    def other_questions(self, end: Edition, others: list[Edition]) -> int | None:
        """How many samples of an attempt have data that the others lack, if tags can tell."""
        if not all(each.data and each.signer == end.signer for each in (end, *others)):
            return None
        return self.shelf.count_other_questions(end.edition, [each.edition for each in others])

    def receipts_for(self, uuid: str) -> Iterator[tuple[int, Json, str]]:
        """The line, the failed scores and the origin of each receipt for a sample."""
        for group in dict.fromkeys(self.shelf.groups_with(uuid)):
            if group.startswith("failed "):
                yield from self.shelf.extras(group, uuid)

    def _add(self, kind: object, members: dict[str, Any]) -> bool:
        if kind == records.START:
            trail = self._trail(start := Start.model_validate(members))
            trail.start = trail.start or start
        elif kind == records.SAMPLE:
            self._add_receipt(SampleReceipt.model_validate({**members, "digests": None}))
        elif kind in (records.SCORES, records.SAMPLES):
            return self._add_batch(Batch.model_validate(members))
        elif kind in (records.END, records.AMENDMENT):
            edition = Edition.model_validate(members)
            return self._add_end(edition) if kind == records.END else self._add_amendment(edition)
        else:
            return False
        return True

    def _trail(self, statement: Statement) -> Trail:
        if not (trail := self.trails.get(statement.eval_id)):
            first = Statement(**{name: getattr(statement, name) for name in Statement.model_fields})
            trail = self.trails[statement.eval_id] = Trail(first)
            self._lineages.setdefault(first.lineage, []).append(trail)
            self.trail_of |= dict.fromkeys((trail.live, trail.late, trail.failed), trail)
        trail.rules.update(statement.failure_rules)
        return trail

    def _add_receipt(self, receipt: SampleReceipt) -> None:
        self.receipts += 1
        row = Row(
            uuid=receipt.sample_id,
            id=receipt.dataset_sample_id,
            epoch=receipt.epoch,
            errored=receipt.errored,
        )
        extra = [receipt.line, receipt.failing_scorers, receipt.made_from]
        self.shelf.put(self._trail(receipt).failed, row, extra)

    def _add_batch(self, batch: Batch) -> bool:
        if batch.edition in self.editions:
            return False
        trail = self._trail(batch)
        for row in msgspec.convert(batch.rows, list[Row]):
            self.shelf.put(batch.edition or (trail.late if batch.replayed else trail.live), row)
        return True

    def _add_end(self, end: Edition) -> bool:
        trail = self._trail(end)
        # An attempt ends once. A backfill may only add the digests that the hook could not read.
        first = trail.end or end
        if trail.editions or end.base or (first.status, first.figures) != (end.status, end.figures):
            return False
        trail.end = end
        if end.root:
            self.editions[end.edition], self.trail_of[end.edition] = end, trail
        return True

    def _add_amendment(self, amendment: Edition) -> bool:
        trail, name, base = self._trail(amendment), amendment.edition, amendment.base or ""
        known_base = base in self.editions and self.trail_of[base] is trail
        if not (known_base and amendment.change and amendment.root) or name in self.editions:
            return False
        trail.amendments.append(amendment)
        self.editions[name], self.trail_of[name] = amendment, trail
        self.shelf.inherit(name, base)
        return True
