"""The rules that hold between the lines of a ledger. No I/O happens here."""

import struct
from collections import deque
from collections.abc import Iterator, Sequence
from hashlib import blake2b

from .._format.checkpoint import Checkpoint
from .._format.lines import UNREADABLE
from .._format.records import Damaged, Record
from .._format.shape import Before, Link
from ..merkle import Tree
from .result import Verification

MAX_TORN = 100


def before(tree: Tree) -> Before | None:
    """What a chain's first record must sign of the plain records in `tree`."""
    return Before(tree.size, "sha256:" + tree.root().hex()) if tree.size else None


class Chain:
    """Takes a ledger's lines in order, and holds them against checkpoints already trusted."""

    def __init__(self, checkpoints: Sequence[Checkpoint] = ()) -> None:
        self._result = Verification()
        self._checkpoints = checkpoints
        self._tree = Tree()
        self._roots = {0: self._tree.root()}
        self._sizes = {checkpoint.size for checkpoint in checkpoints}
        self._largest = max(self._sizes, default=0)
        self._ids = _Ids()
        self._first_line = 0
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
        result = self._result
        self._settle_unreadable(())
        for line, first in self._ids.repeats():
            result.add_fault(line, "duplicate-id", f"repeats the receipt ID of line {first}")
        for checkpoint in self._checkpoints:
            self._hold_against(checkpoint)
        if result.ledger_id is None and result.records:
            result.unchained = result.records
        result.faults.sort(key=lambda fault: (fault.line is None, fault.line))
        return result

    def _add_record(self, line: int, record: Record) -> None:
        result, link = self._result, record.link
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
        if self._tree.size < self._largest or result.ledger_id is None:
            self._tree.add(record.leaf)
            if self._tree.size in self._sizes:
                self._roots[self._tree.size] = self._tree.root()

    def _follows(self, line: int, link: Link | None) -> bool:
        """Check a link, and say whether the chain goes on from this record."""
        result = self._result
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
            message = f"record {link.seq} comes after record {self._seq - 1}: replayed or moved"
            result.add_fault(line, "out-of-order", message)
            return False
        if not self._after_fault and (fault := self._broken(link)):
            result.add_fault(line, *fault)
        self._seq = link.seq + 1
        return True

    def _broken(self, link: Link) -> tuple[str, str] | None:
        if link.seq > self._seq:
            return "gap", (
                f"record {link.seq} stands where record {self._seq} should: "
                "records were deleted or moved"
            )
        if link.seq == 0 and link.before != before(self._tree):
            return "prefix-changed", "the plain records before it are not the ones that it signed"
        if link.prev != self._prev:
            return "broken-link", "the record before it is not the one that it signed"
        return None

    def _settle_unreadable(self, named: tuple[str, ...], by: int | None = None) -> None:
        unclaimed = list(named)
        for line, damaged in self._unreadable:
            if damaged.digest in unclaimed:
                unclaimed.remove(damaged.digest)
                self._result.add_note(line, "torn", f"a torn write, as line {by} confirms")
            elif not damaged.ended:
                message = f"the file ends in what may be a torn write: {damaged.message}"
                self._result.add_note(line, "torn", message)
            else:
                self._fault(line, damaged.cause, damaged.message)
        if unclaimed:
            self._result.add_note(by, "torn-removed", "the torn write that it names was taken out")
        self._unreadable.clear()

    def _hold_against(self, checkpoint: Checkpoint) -> None:
        result, size = self._result, checkpoint.size
        if not checkpoint.ledger_id or result.ledger_id not in (None, checkpoint.ledger_id):
            message = f"the checkpoint of {size:,} records belongs to another ledger"
            result.add_fault(None, "foreign-checkpoint", message)
        elif size > result.records:
            message = (
                f"a checkpoint covers {size:,} records and only {result.records:,} are here: "
                "the end was cut off, or records were deleted"
            )
            result.add_fault(None, "truncated", message)
        elif self._roots[size] != checkpoint.root:
            message = f"the first {size:,} records are not the ones that a checkpoint covers"
            result.add_fault(None, "checkpoint-mismatch", message)
        else:
            result.covered = max(result.covered or 0, size)

    def _fault(self, line: int, cause: str, message: str) -> None:
        self._result.add_fault(line, cause, message)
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
