"""Making a ledger's next checkpoint, which must never contradict its last."""

from collections.abc import Iterator
from contextlib import suppress

import msgspec

from .._errors import EvidenceError, InputError
from .._format.checkpoint import Checkpoint
from .._format.lines import UNREADABLE
from .._format.records import Damaged, Record, examine, members
from .._keys.public import PublicKey, pin
from .._keys.signer import Signer
from .._stores.protocol import Writer
from ..merkle import Tree
from .tail import new_ledger_id


class _Resume(msgspec.Struct):
    """The tree before the last sealed record, and that record's position in the store.

    It is a cache and needs no signature: it is used only if, with the record found at that
    position, it gives the last checkpoint's root.
    """

    size: int = 0
    peaks: list[bytes] = []
    position: int = 0


def seal(store: Writer, key: Signer) -> Checkpoint:
    """Sign and save a checkpoint of all the records. Raises `EvidenceError` to refuse."""
    note = store.checkpoint()
    last = None if note is None else Checkpoint.parse(note)
    resume = (last and _resume(store, last)) or _Resume()
    tree = Tree(resume.size, resume.peaks)
    newest: Record | None = None
    newest_line = b""
    for position, line, record in _records(store, resume.position):
        if newest or not resume.size:
            _check_link(record, newest, tree.size)
        newest, newest_line = record, line
        resume.size, resume.peaks, resume.position = tree.size, tree.peaks.copy(), position
        tree.add(record.leaf)
        if last and tree.size == last.size and tree.root() != last.root:
            raise _refusal(f"its first {last.size:,} records are not the ones last sealed")
    if last and tree.size < last.size:
        raise _refusal(f"it had {last.size:,} records when last sealed and has {tree.size:,} now")
    if newest:
        _check_signature(newest_line)
    checkpoint = Checkpoint.sign(_ledger_id(newest, last), tree.size, tree.root(), key)
    store.save_checkpoint(str(checkpoint).encode(), msgspec.json.encode(resume))
    return checkpoint


def _resume(store: Writer, last: Checkpoint) -> _Resume | None:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError, EvidenceError):
        resume = msgspec.json.decode(store.tree() or b"", type=_Resume)
        fits = resume.size == last.size - 1 and len(resume.peaks) == resume.size.bit_count()
        if fits and 0 <= resume.position < 2**40:
            tree = Tree(resume.size, resume.peaks)
            for _, _, record in _records(store, resume.position):
                tree.add(record.leaf)
                return resume if tree.root() == last.root else None
    return None


def _records(store: Writer, start: int) -> Iterator[tuple[int, bytes, Record]]:
    for position, line in store.lines(start):
        match examine(line, None):
            case Record() as record:
                yield position, line, record
            case Damaged(cause=cause, message=message) if cause != UNREADABLE:
                raise _refusal(message)


def _check_link(record: Record, previous: Record | None, index: int) -> None:
    if record.link is None:
        linked = previous is None or previous.link is None
    else:
        linked = record.link.prev == (previous.digest if previous else None)
    if not linked:
        raise _refusal(f"its chain is broken after {index:,} records")


def _check_signature(line: bytes) -> None:
    """The links tie every record to the newest, so its signature shows an edit to any of them.

    Whose key that is remains the verifier's question: the writers' keys may have been rotated.
    """
    with suppress(InputError):
        signer = PublicKey.parse(members(line)["signature"]["publicKey"])
        if isinstance(record := examine(line, pin(signer)), Record) and not record.fault:
            return
    raise _refusal("its last record was changed after it was signed")


def _ledger_id(newest: Record | None, last: Checkpoint | None) -> str:
    sealed = last.ledger_id if last else None
    ledger_id = newest.link.id if newest and newest.link else sealed or new_ledger_id()
    if last and sealed != ledger_id:
        raise _refusal("the checkpoint beside it belongs to another ledger")
    return ledger_id


def _refusal(reason: str) -> EvidenceError:
    return EvidenceError(
        f"will not seal this ledger: {reason}; check it with `counterfoil verify`", "not-sealed"
    )
