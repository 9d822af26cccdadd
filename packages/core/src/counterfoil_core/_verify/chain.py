"""The rules that hold between the lines of a ledger. No I/O happens here."""

import struct
from collections import deque
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from .._format.checkpoint import Checkpoint
from .._format.lines import MAX_TORN, UNREADABLE
from .._format.records import Damaged, Record
from .._format.shape import Link, before
from ..merkle import Tree
from ..wording import counted
from .result import Verification


class Chain:
    """Takes a ledger's lines in order, and holds them against checkpoints already trusted."""

    def __init__(self, checkpoints: Sequence[Checkpoint] = (), *, whole_tree: bool = False) -> None:
        self.result = Verification()
        self._checkpoints = checkpoints
        self.holding: list[Checkpoint] = []
        self.seals_itself = False
        self.latest_time = float("-inf")
        self._steps_back = 0
        self._first_step_back = 0, 0.0
        self.tree = Tree()
        self._roots = {0: self.tree.root()}
        self._sizes = {checkpoint.size for checkpoint in checkpoints}
        self._largest = float("inf") if whole_tree else max(self._sizes, default=0)
        self._ids = _Ids()
        self._first_line = 0
        self._key: str | None = None
        # Each key that gave way to another, with the line where it did; None once it has returned.
        self._replaced: dict[str | None, int | None] = {}
        self._seq = 0
        self._prev: str | None = None
        self._unreadable: deque[tuple[int, Damaged]] = deque()
        # The record after a bad line cannot link to it. That is the same fault, not a second one.
        self._after_fault = False

    def add(self, line: int, seen: Record | Damaged) -> None:
        if isinstance(seen, Record):
            self._add_record(line, seen)
        elif seen.cause != UNREADABLE:
            self._fault(line, seen.cause, seen.message)
        else:
            self._unreadable.append((line, seen))
            if len(self._unreadable) > MAX_TORN:
                first, damaged = self._unreadable.popleft()
                self._fault(first, damaged.cause, damaged.message)

    def finish(self) -> Verification:
        result = self.result
        self._settle_unreadable(())
        if self._steps_back:
            self._note_clock()
        for line, first in self._ids.repeats():
            result.add_fault(line, "duplicate-id", f"repeats the receipt ID of line {first}")
        for checkpoint in self._checkpoints:
            self._hold_against(checkpoint)
        if result.ledger_id is None and result.records:
            result.unchained = result.records
        result.faults.sort(key=lambda fault: (fault.line is None, fault.line))
        return result

    def _add_record(self, line: int, record: Record) -> None:
        result, link = self.result, record.link
        if self._unreadable or (link and link.torn):
            self._settle_unreadable(link.torn if link else (), line)
        result.records += 1
        if record.fault:
            self._fault(line, *record.fault)
        else:
            result.kinds[record.kind] += 1
            if self._follows(line, link):
                self._ids.add(record.id, line)
                self._prev, self._after_fault = record.digest, False
                if link:
                    self._observe(line, link, record.time)
                    if record.key != self._key:
                        self._observe_key(line, record.key)
        if self.tree.size < self._largest or result.ledger_id is None:
            self.tree.add(record.leaf)
            if self.tree.size in self._sizes:
                self._roots[self.tree.size] = self.tree.root()

    def _observe(self, line: int, link: Link, time: float) -> None:
        self.seals_itself |= link.sealed
        if link.follows and not link.seq:
            message = (
                f"this ledger took the place of ledger {link.follows[:32]}, which was moved or "
                "deleted without its checkpoint"
            )
            self.result.add_note(line, "follows", message)
        if time < self.latest_time:
            if not self._steps_back:
                self._first_step_back = line, self.latest_time - time
            self._steps_back += 1
        self.latest_time = time

    def _observe_key(self, line: int, key: str) -> None:
        self._replaced.setdefault(self._key, line)
        self._key = key
        if replaced_at := self._replaced.get(key):
            self._replaced[key] = None
            message = f"the key {key} signs again, though another replaced it at line {replaced_at}"
            self.result.add_note(line, "key-returned", message)

    def _note_clock(self) -> None:
        line, seconds = self._first_step_back
        message = f"the writer's clock ran backwards, by {seconds:,.6f}".rstrip("0").rstrip(".")
        more = f", and did so {counted(self._steps_back - 1, 'more time')}"
        message += " s" + (more if self._steps_back > 1 else "")
        self.result.add_note(line, "clock-backwards", message)

    def _follows(self, line: int, link: Link | None) -> bool:
        """Check a link, and say whether the chain goes on from this record."""
        result = self.result
        if link is None:
            if result.ledger_id is not None:
                self._fault(line, "unchained", "a record with no link stands inside the chain")
            return result.ledger_id is None
        if result.ledger_id is None:
            result.ledger_id, self._first_line = link.id, line
        if link.id != result.ledger_id:
            message = f"belongs to another ledger than line {self._first_line} does"
            self._fault(line, "foreign-record", message)
            return False
        if link.seq < self._seq:
            message = "this record belongs earlier in the ledger: it was replayed or moved"
            result.add_fault(line, "out-of-order", message)
            return False
        if not self._after_fault and (fault := self._broken(link)):
            result.add_fault(line, *fault)
        self._seq = link.seq + 1
        return True

    def _broken(self, link: Link) -> tuple[str, str] | None:
        if link.seq > self._seq:
            missing = counted(link.seq - self._seq, "record")
            return "gap", f"{missing} missing before this line: deleted or moved"
        if link.seq == 0 and link.before != before(self.tree):
            return "prefix-changed", "the plain records before it are not the ones that it signed"
        if link.prev != self._prev:
            return "broken-link", "the record before it is not the one that it signed"
        return None

    def _settle_unreadable(self, named: tuple[str, ...], by: int | None = None) -> None:
        unclaimed = list(named)
        for line, damaged in self._unreadable:
            if damaged.digest in unclaimed:
                unclaimed.remove(damaged.digest)
                self.result.add_note(line, "torn", f"a torn write, as line {by} confirms")
            elif not damaged.ended:
                message = f"the file ends in what may be a torn write: {damaged.message}"
                self.result.add_note(line, "torn", message)
            else:
                self._fault(line, damaged.cause, damaged.message)
        if unclaimed:
            self.result.add_note(by, "torn-removed", "the torn write that it names was taken out")
        self._unreadable.clear()

    def _hold_against(self, checkpoint: Checkpoint) -> None:
        result, size = self.result, checkpoint.size
        if not checkpoint.ledger_id or result.ledger_id not in (None, checkpoint.ledger_id):
            message = f"the checkpoint of {size:,} records belongs to another ledger"
            result.add_fault(None, "foreign-checkpoint", message)
        elif size > result.records:
            message = (
                f"{counted(size - result.records, 'record')} missing of the {size:,} that a "
                "checkpoint covers: the end was cut off, or records were deleted"
            )
            result.add_fault(None, "truncated", message)
        elif self._roots[size] != checkpoint.root:
            message = f"the first {size:,} records are not the ones that a checkpoint covers"
            result.add_fault(None, "checkpoint-mismatch", message)
        else:
            self.holding.append(checkpoint)
            result.covered = max(result.covered or 0, size)

    def _fault(self, line: int, cause: str, message: str) -> None:
        self.result.add_fault(line, cause, message)
        self._after_fault = True


class _Ids:
    """Finds repeated receipt IDs in 20 bytes a record, where a set would take five times that."""

    _ENTRY = struct.Struct("<12sQ")

    def __init__(self) -> None:
        self._buckets = [bytearray() for _ in range(256)]

    def add(self, receipt_id: str, line: int) -> None:
        digest = blake2b(receipt_id.encode(), digest_size=13).digest()
        self._buckets[digest[12]] += self._ENTRY.pack(digest, line)

    def repeats(self) -> Iterator[tuple[int, int]]:
        for bucket in self._buckets:
            first: dict[bytes, int] = {}
            for digest, line in self._ENTRY.iter_unpack(bucket):
                if first.setdefault(digest, line) != line:
                    yield line, first[digest]
