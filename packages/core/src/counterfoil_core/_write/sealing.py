"""Making a ledger's next checkpoint, which must never contradict its last.

The records are read and the note is signed without the lock, which is taken only to save it.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from .._errors import EvidenceError, InputError
from .._format.checkpoint import Checkpoint
from .._format.leaves import Leaf, leaves
from .._format.lines import UNREADABLE
from .._format.records import Damaged, is_signed
from .._format.shape import Link
from .._format.witnessed import with_checkpoint, witnessed_checkpoints
from .._keys.public import PublicKey
from .._keys.signer import Signer
from .._stores.protocol import Lockable, Reader, Writer
from ..merkle import Tree
from .marks import Mark, encode_marks, mark_before, read_marks

# Python hands over to a waiting thread only every 5 ms, and an append waits several times.
_RECORDS_BETWEEN_PAUSES = 64

Check = Callable[[Writer], Link]


@dataclass
class _Scan:
    """What the records from `start` on give. `end` is the mark before the newest."""

    start: Mark
    end: Mark
    tree: Tree
    newest: Leaf | None = None
    keys: set[str] = field(default_factory=set)


def seal(store: Lockable, key: Signer, check: Check, old_keys: Collection[PublicKey]) -> Checkpoint:
    """Save a checkpoint of at least the records that are there now. Raises `EvidenceError`.

    `check` runs under the lock, and gives the next link or raises if the ledger must not be sealed.
    """
    goal = None
    while True:
        note, marks = store.checkpoint(), read_marks(store.tree())
        try:
            last = None if note is None else Checkpoint.parse(note)
            scan = _scan_from_nearest(store, last, marks)
            goal = scan.tree.size if goal is None else goal
            ledger_id = _vouched_id(scan, last, [key.public_key, *old_keys])
        except EvidenceError:
            if store.checkpoint() != note:
                continue
            # This names a cause that the user can mend, if there is one.
            store.locked(check, create=False)
            raise
        if last and last.size >= goal and _signed_by(last, [key.public_key]):
            if last.size != scan.tree.size or scan.end in marks:
                store.locked(check, create=False)
                return last
            checkpoint = last
        else:
            checkpoint = Checkpoint.sign(ledger_id, scan.tree.size, scan.tree.root(), key)
        if store.locked(partial(_save, checkpoint, note, scan, marks, check), create=False):
            return checkpoint


def refusal(reason: str) -> EvidenceError:
    return EvidenceError(f"will not seal this ledger: {reason}", "not-sealed")


def _save(
    checkpoint: Checkpoint,
    note: bytes | None,
    scan: _Scan,
    marks: list[Mark],
    check: Check,
    writer: Writer,
) -> bool:
    """Says False if the ledger or its checkpoint is no longer the one that was read."""
    link, newest = check(writer), scan.newest
    if writer.checkpoint() != note or (link.seq and link.id != checkpoint.ledger_id):
        return False
    if newest and not writer.holds(newest.position, newest.line.removesuffix(b"\n")):
        return False
    witnessed = writer.witnessed()
    if note and (last := Checkpoint.parse(note)).attestations and last.text != checkpoint.text:
        writer.save_witnessed(witnessed := with_checkpoint(witnessed, last))
    # A witness needs a proof that starts at the size that it saw last.
    sizes = [earlier.size for earlier in witnessed_checkpoints(witnessed, checkpoint.origin)]
    kept = [mark_before(marks, size) for size in sizes]
    writer.save_checkpoint(str(checkpoint).encode(), encode_marks([*kept, scan.start, scan.end]))
    return True


def _scan_from_nearest(store: Reader, last: Checkpoint | None, marks: list[Mark]) -> _Scan:
    if last and (mark := mark_before(marks, last.size)) != Mark():
        with suppress(EvidenceError):
            return _scan(store, last, mark)
    return _scan(store, last, Mark())


def _scan(store: Reader, last: Checkpoint | None, start: Mark) -> _Scan:
    scan = _Scan(start, start, tree := start.tree())
    peaks = tree.peaks
    for leaf in leaves(store.lines(start.position)):
        if isinstance(leaf, Damaged):
            if leaf.cause != UNREADABLE:
                raise _damaged(leaf.message)
            continue
        if (scan.newest or not start.size) and not _follows(leaf, scan.newest):
            raise _damaged(f"its chain is broken after {tree.size:,} records")
        scan.newest, peaks = leaf, tree.peaks.copy()
        if leaf.link:
            scan.keys.add(leaf.key)
        tree.add(leaf.hash)
        if last and tree.size == last.size and tree.root() != last.root:
            raise _damaged(f"its first {last.size:,} records are not the ones last sealed")
        if not tree.size % _RECORDS_BETWEEN_PAUSES:
            time.sleep(0)
    if last and tree.size < last.size:
        raise _damaged(f"it had {last.size:,} records when last sealed and has {tree.size:,} now")
    if scan.newest:
        scan.end = Mark(tree.size - 1, tuple(peaks), scan.newest.position)
    return scan


def _follows(leaf: Leaf, previous: Leaf | None) -> bool:
    if leaf.link is None:
        return previous is None or previous.link is None
    return leaf.link.prev == (previous.digest if previous else None)


def _vouched_id(scan: _Scan, last: Checkpoint | None, own_keys: list[PublicKey]) -> str:
    """The ledger's ID, once the signatures show that neither it nor its checkpoint was forged.

    The links tie every record to the newest, so its signature shows an edit to any of them, and
    vouches for the keys that signed them.
    """
    newest, keys = scan.newest, list(own_keys)
    if newest and not is_signed(newest.line, own_keys):
        raise _damaged("its last record was changed, or is signed with another key")
    for text in scan.keys:
        with suppress(InputError):
            keys.append(PublicKey.parse(text))
    if last and not _signed_by(last, keys):
        raise _damaged("its checkpoint was changed, or is signed with another key")
    sealed_id = last.ledger_id if last else None
    ledger_id = newest.link.id if newest and newest.link else sealed_id
    if not ledger_id or (last and sealed_id != ledger_id):
        raise _damaged("the checkpoint beside it is missing, or belongs to another ledger")
    return ledger_id


def _signed_by(checkpoint: Checkpoint, keys: list[PublicKey]) -> bool:
    try:
        return bool(checkpoint.verify(keys))
    except EvidenceError:
        return False


def _damaged(reason: str) -> EvidenceError:
    return refusal(f"{reason}; check it with `counterfoil verify`")
