"""Asking witnesses and time-stamp authorities about a checkpoint, and keeping their lines."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Protocol

from .._errors import EvidenceError, LedgerError
from .._format.checkpoint import MAX_NOTE_BYTES, Checkpoint, SignatureLine
from .._format.leaves import leaf_hashes
from .._format.witnessed import with_checkpoint
from .._stores.protocol import NoLedgerError, Reader, Store, Writer
from .._witness.client import AheadError, ConsistencyProof
from ..merkle import consistency_proof_from, verify_consistency
from .marks import Mark, mark_before, read_marks


class Attester(Protocol):
    """A witness or a time-stamp authority."""

    def attest(self, checkpoint: Checkpoint, proof: ConsistencyProof) -> list[SignatureLine]:
        """Raises `LedgerError` if it is away, and `EvidenceError` if it knows another history."""


def attest(store: Store, attester: Attester) -> None:
    """Have the ledger's latest checkpoint attested."""
    with suppress(NoLedgerError):
        while (note := store.checkpoint()) is not None:
            checkpoint = Checkpoint.parse(note)
            try:
                lines = attester.attest(checkpoint, partial(_proof, store, checkpoint))
            except AheadError:
                # Another writer may have sealed more, and been to the witness first.
                if store.checkpoint() == note:
                    raise
            else:
                if lines:
                    store.locked(partial(_keep, checkpoint, lines), create=False)
                return


def _keep(checkpoint: Checkpoint, lines: list[SignatureLine], writer: Writer) -> None:
    if (note := writer.checkpoint()) is None:
        return
    if (latest := Checkpoint.parse(note)).text == checkpoint.text:
        if len(note := str(latest.with_lines(lines)).encode()) > MAX_NOTE_BYTES:
            raise LedgerError("the checkpoint has no room for another signature line")
        writer.save_checkpoint(note, None)
    elif latest.origin == checkpoint.origin:
        writer.save_witnessed(with_checkpoint(writer.witnessed(), checkpoint.with_lines(lines)))


def _proof(store: Reader, checkpoint: Checkpoint, old_size: int) -> list[bytes]:
    for mark in mark_before(read_marks(store.tree()), old_size), Mark():
        old, hashes = mark.tree(), leaf_hashes(store.lines(mark.position))
        for leaf in islice(hashes, old_size - old.size):
            old.add(leaf)
        with suppress(ValueError):
            proof = consistency_proof_from(old, hashes, checkpoint.size)
            if verify_consistency(old_size, checkpoint.size, proof, old.root(), checkpoint.root):
                return proof
    raise EvidenceError(
        "the ledger does not match its checkpoint; check it with `counterfoil verify`",
        "checkpoint-mismatch",
    )
