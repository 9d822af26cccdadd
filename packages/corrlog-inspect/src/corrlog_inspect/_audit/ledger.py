"""Verifying a ledger, and saying how far its checkpoints reach."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from counterfoil_core import Checkpoint, PublicKey, Verification, verify_ledger
from counterfoil_core.wording import counted

from .._logs.finding import Location
from .._logs.shelf import Shelf
from .._model.remark import Remark
from .._model.results import Audit
from .signed import Signed

Keys = PublicKey | str | Iterable[PublicKey | str]
Checkpoints = Iterable[Checkpoint | Location]

UNSEALED = "the ledger has no checkpoint, so receipts may have been cut from its end"


@contextmanager
def verified(
    receipts: Location, keys: Keys, checkpoints: Checkpoints, **trust: Any
) -> Iterator[tuple[Signed, Verification]]:
    with closing(Shelf()) as shelf:
        signed = Signed(shelf)
        add = signed.add
        yield signed, verify_ledger(receipts, keys, checkpoints=checkpoints, on_record=add, **trust)


def add_reach(
    result: Audit, signed: Signed, verification: Verification, allow_unsealed: bool
) -> None:
    result.coverage, result.witnessed = verification.coverage(), verification.witnessed
    result.cosignatures = [seen.to_dict() for seen in verification.cosignatures]
    result.timestamps = [seen.to_dict() for seen in verification.timestamps]
    result.notes += [Remark("ledger", f"ledger: {note}") for note in verification.notes]
    _add_attestations(result, signed.extent, verification)
    if verification.covered is None:
        result.reach.append("no checkpoint")
        listed = result.notes if allow_unsealed else result.uncompared
        listed.append(Remark("no_checkpoint", UNSEALED))
    elif unsealed := verification.records - verification.covered:
        message = f"no checkpoint covers the last {counted(unsealed, 'record')} of the ledger"
        if signed.extent > verification.covered:
            # Every task ends with a checkpoint, so this one may be an older one put back.
            message += ", so receipts may have been cut from its end"
            result.uncompared.append(Remark("no_checkpoint", message))
            result.reach.append("not sealed to its end")
        else:
            result.notes.append(Remark("no_checkpoint", message))


def _add_attestations(result: Audit, extent: int, verification: Verification) -> None:
    """A third party speaks for the evals only if it saw all `extent` records that tell of them."""
    stamped = max((stamp.size for stamp in verification.timestamps), default=0)
    for word, size in (("witnessed", verification.witnessed), ("time-stamped", stamped)):
        if size:
            result.reach.append(word if size >= extent else f"{word} only in part")
    if verification.timestamps and stamped < extent:
        message = (
            f"the latest time stamp covers {stamped:,} of the {extent:,} records needed; ask the "
            "writer to run `counterfoil checkpoint --timestamp-authority URL`"
        )
        result.uncompared.append(Remark("no_timestamp", message))
