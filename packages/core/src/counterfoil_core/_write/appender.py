"""Extending a chain, and refusing to where that would hide a cut or spoil the ledger."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from .._errors import EvidenceError, LedgerError
from .._format.checkpoint import Checkpoint
from .._format.entries import Entry, Receipt
from .._format.leaves import Leaf, leaves
from .._format.records import Record, examine, is_signed
from .._format.shape import Link
from .._format.signatures import sign_entries
from .._keys.public import PublicKey
from .._keys.secret import SigningKey
from .._keys.signer import Signer
from .._stores.protocol import Store, T, Writer
from ..merkle import Tree
from .tail import Tail, read_tail

# A long batch is written in parts, so that a database never takes its writer for a frozen one.
_PART = 500
_ROTATION_SECONDS = 2
_RESTORE = (
    "restore its checkpoint, or accept the records without one by running "
    "`counterfoil checkpoint --allow-unsealed`"
)
_REKEY = "write with that key, or change it with `counterfoil rekey` or `Ledger.change_key`"


class RefusalError(LedgerError):
    """The store works, but the ledger in it must not be extended."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason


class _Written(Struct):
    """The last record that this writer acknowledged, and the link that follows it."""

    identity: object
    position: int
    line: bytes
    next: Link


class Appender:
    def __init__(self, store: Store, key: Signer, *, self_sealing: bool) -> None:
        self._store = store
        self._key = key
        self._public = str(key.public_key)
        self._self_sealing = self_sealing
        self._written: _Written | None = None
        # The chain whose checkpoint was found in order. Later appends leave that to the seals.
        self._checked: str | None = None
        self._first_checkpoint: Checkpoint | None = None
        self._began = 0.0

    def append(self, entries: list[Entry], old_keys: Collection[PublicKey] = ()) -> list[Receipt]:
        receipts, self._written = self._store.locked(partial(self._extend, entries, old_keys))
        return receipts

    def check(
        self, writer: Writer, old_keys: Collection[PublicKey] = (), *, allow_unsealed: bool = False
    ) -> Link:
        """The next link, once the ledger and its checkpoint are found in order."""
        self._checked = None
        return self._next_link(writer, old_keys, allow_unsealed)

    def open(self, writer: Writer, link: Link) -> None:
        """Give a ledger that has no checkpoint one of no records, which is true of any ledger."""
        if writer.checkpoint() is None:
            sign = partial(Checkpoint.sign, link.id, 0, Tree().root(), self._key)
            checkpoint = self._signing(writer, sign)
            if not link.seq:
                self._first_checkpoint, self._began = checkpoint, time.monotonic()
            writer.save_checkpoint(str(checkpoint).encode(), None)

    def sealed(self) -> None:
        self._first_checkpoint = None

    def _extend(
        self, entries: list[Entry], old_keys: Collection[PublicKey], writer: Writer
    ) -> tuple[list[Receipt], _Written]:
        link = self._next_link(writer, old_keys)
        if self._self_sealing and not link.sealed:
            # Saved first, so that no crash leaves a record that promises a missing checkpoint.
            self.open(writer, link)
            link = replace(link, sealed=True)
        receipts: list[Receipt] = []
        # A signer that can fail signs everything before anything is written.
        step = _PART if type(self._key) is SigningKey else len(entries)
        for start in range(0, len(entries), step):
            sign = partial(sign_entries, entries[start : start + step], link, self._key)
            receipts += self._signing(writer, sign)
            for part in range(start, len(receipts), _PART):
                position = writer.append([item.line for item in receipts[part : part + _PART]])
            link = link.after(receipts[-1].digest, len(receipts) - start)
        return receipts, _Written(writer.identity, position, receipts[-1].line, link)

    def _signing(self, writer: Writer, job: Callable[[], T]) -> T:
        return job() if type(self._key) is SigningKey else writer.waiting_for(job)

    def _next_link(
        self, writer: Writer, old_keys: Collection[PublicKey], allow_unsealed: bool = False
    ) -> Link:
        if writer.is_new:
            self._written = None
        if (written := self._written) and writer.ends_with(written.position, written.line):
            if self._checked == written.next.id:
                return written.next
            tail = Tail(written.line, self._public, written.next)
        else:
            tail = read_tail(writer, self._store.location)
            if written and _was_cut(writer, written, tail.link):
                raise self._refusal(
                    "the last record that this process wrote is gone, so the ledger was cut or "
                    "changed; check it with `counterfoil verify`"
                )
            if tail.key not in (None, self._public, *map(str, old_keys)):
                raise self._refusal(f"it is signed with another key, {tail.key!a:.45}; {_REKEY}")
        if self._checked == tail.link.id and tail.link.sealed == self._self_sealing:
            return tail.link
        link = self._held_against_checkpoint(writer, tail, old_keys, allow_unsealed)
        self._checked = None if allow_unsealed else link.id
        return link

    def _held_against_checkpoint(
        self, writer: Writer, tail: Tail, old_keys: Collection[PublicKey], allow_unsealed: bool
    ) -> Link:
        link, keys = tail.link, [self._key.public_key, *old_keys]
        if (note := writer.checkpoint()) is None:
            if link.sealed and not (allow_unsealed or self._restored_first(writer, link)):
                raise self._refusal(
                    "it seals itself and its checkpoint is gone, so its end may have been cut "
                    f"off; {_RESTORE}"
                )
            # A forged last record could deny that the ledger seals itself, and so win a
            # checkpoint of no records, under which any cut would verify.
            if link.seq and not is_signed(tail.line, keys):
                raise self._refusal("its last record was changed after it was signed")
            return link if link.seq else replace(link, follows=_sealed_ledger(writer.left_behind))
        try:
            checkpoint = Checkpoint.parse(note)
        except EvidenceError as error:
            raise self._refusal(f"the file beside it is {error}; {_RESTORE}") from None
        if not checkpoint.ledger_id or (link.seq and checkpoint.ledger_id != link.id):
            if self._restored_first(writer, link):
                return link
            raise self._refusal(f"the checkpoint beside it belongs to another ledger; {_RESTORE}")
        # Plain records before a chain are not counted here. The next seal counts them.
        count = link.seq + (link.before.count if link.before else 0)
        if checkpoint.size > count and not (link.seq and _starts_plain(writer)):
            raise self._refusal(
                f"it had {checkpoint.size:,} records when last sealed and has {count:,} now; "
                "restore them or, if the ledger was rotated, move its checkpoint too"
            )
        if not link.seq:
            try:
                checkpoint.verify(keys)
            except EvidenceError:
                raise self._refusal(f"its checkpoint is by another key; {_REKEY}") from None
        return replace(link, id=checkpoint.ledger_id)

    def _restored_first(self, writer: Writer, link: Link) -> bool:
        """A rotation by hand can take the checkpoint of a chain that began in the middle of it."""
        first, age = self._first_checkpoint, time.monotonic() - self._began
        if not (first and first.ledger_id == link.id and age < _ROTATION_SECONDS):
            return False
        writer.save_checkpoint(str(first).encode(), None)
        return True

    def _refusal(self, reason: str) -> RefusalError:
        return RefusalError(f"will not append to {self._store.location}: {reason}", reason)


def _was_cut(writer: Writer, written: _Written, link: Link) -> bool:
    if not link.seq:
        return writer.identity == written.identity
    if link.id != written.next.id or writer.holds(written.position, written.line):
        return False
    # A file that was saved again with other line ends has the record at another position.
    for line in writer.backwards():
        record = examine(line, None)
        if isinstance(record, Record) and (not record.link or record.link.seq < written.next.seq):
            return record.digest != written.next.prev
    return True


def _starts_plain(writer: Writer) -> bool:
    return next((not leaf.link for leaf in leaves(writer.lines()) if isinstance(leaf, Leaf)), False)


def _sealed_ledger(note: bytes | None) -> str | None:
    with suppress(EvidenceError):
        checkpoint = Checkpoint.parse(note or "")
        return checkpoint.ledger_id if checkpoint.size else None
    return None
