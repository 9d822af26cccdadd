"""Auditing eval logs against a ledger, and signing the receipts that it lacks."""

from collections.abc import Callable, Iterable

from counterfoil_core import (
    Checkpoint,
    EvidenceError,
    InputError,
    Ledger,
    LedgerError,
    PublicKey,
    SigningKey,
    Verification,
    verify_ledger,
)
from counterfoil_core.wording import counted

from .._model.options import Options
from .._model.receipts import Signed, failure_entry, planned_receipt
from .._model.results import Audit, Backfill, Remark
from .logs import Location, read_logs
from .reconcile import Reconciliation

Keys = PublicKey | str | Iterable[PublicKey | str]
Checkpoints = Iterable[Checkpoint | Location]

_UNSEALED = "the ledger has no checkpoint, so receipts may have been cut from its end"


def audit(
    logs: Location | Iterable[Location],
    receipts: Location,
    keys: Keys,
    *,
    failures: str | Iterable[str] = (),
    checkpoints: Checkpoints = (),
    partial: bool = False,
    on_log: Callable[[str], None] | None = None,
) -> Audit:
    """Verify the ledger at `receipts`, then compare it with logs or folders of logs.

    `failures` adds to the rules that the receipts and the logs name. With `partial`, what cannot
    be compared is still listed but does not fail the audit, provided that some receipt matched.
    `on_log` gets the name of each log before it is read.

    A disagreement gives a result that is not `ok`. Input that cannot be read raises.
    """
    rules = Options.checked(failures=failures, partial=partial, on_log=on_log).rules
    signed, verification = _verified(receipts, keys, checkpoints)
    if not verification.ok:
        faults = [Remark("ledger", f"ledger: {fault}") for fault in verification.faults]
        return Audit(faults=faults, partial=partial)
    result = Reconciliation(read_logs(logs, on_log), signed, rules).audit()
    result.partial = partial
    result.notes += [Remark("ledger", f"ledger: {note}") for note in verification.notes]
    if verification.covered is None:
        result.uncompared.append(Remark("no_checkpoint", _UNSEALED))
    elif unsealed := verification.records - verification.covered:
        message = f"no checkpoint covers the last {counted(unsealed, 'record')} of the ledger"
        if signed.extent > verification.covered:
            # Every task ends with a checkpoint, so this one may be an older one put back.
            message += ", so receipts may have been cut from its end"
            result.uncompared.append(Remark("no_checkpoint", message))
        else:
            result.notes.append(Remark("no_checkpoint", message))
    return result


def backfill(
    logs: Location | Iterable[Location],
    receipts: Location,
    key: SigningKey,
    *,
    failures: str | Iterable[str] = (),
    keys: Keys = (),
    checkpoints: Checkpoints = (),
    on_log: Callable[[str], None] | None = None,
) -> Backfill:
    """Sign a receipt, marked as made from the log, for each failure that has none.

    `keys` are other public keys that have signed in this ledger. Raises `EvidenceError`, and signs
    no receipt, if the ledger does not verify or an audit would still find a fault afterwards.
    """
    rules = Options.checked(failures=failures, on_log=on_log).rules
    with Ledger(receipts, key) as ledger:
        trusted = [key.public_key, *([keys] if isinstance(keys, PublicKey | str) else keys)]
        read = read_logs(logs, on_log)
        signed = _sound_records(ledger, receipts, trusted, list(checkpoints))
        unsigned = list(Reconciliation(read, signed, rules).unsigned_failures())
        signed.receipts += [
            planned_receipt(log.attempt, outcome, in_force) for log, outcome, in_force in unsigned
        ]
        afterwards = Reconciliation(read, signed, rules).audit()
        if afterwards.faults:
            raise _refusal("the logs were changed", afterwards.faults)
        if not afterwards.samples:
            raise InputError(
                "nothing to sign: no sample has a score that a failure rule applies to"
            )
        ledger.append_many(
            failure_entry(log.attempt, outcome, in_force, "log")
            for log, outcome, in_force in unsigned
        )
        ledger.checkpoint()
        unchecked = [remark for remark in afterwards.uncompared if remark.log]
        return Backfill(len(unsigned), ledger.location, unchecked)


def _verified(
    receipts: Location, keys: Keys, checkpoints: Checkpoints
) -> tuple[Signed, Verification]:
    signed = Signed()
    return signed, verify_ledger(receipts, keys, checkpoints=checkpoints, on_record=signed.add)


def _sound_records(
    ledger: Ledger, receipts: Location, keys: list[PublicKey | str], checkpoints: Checkpoints
) -> Signed:
    """The records of a ledger that is fit to extend and seal. A new ledger is started."""
    try:
        signed, verification = _verified(receipts, keys, checkpoints)
    except (InputError, LedgerError):
        if checkpoints:
            raise
        # Nothing could be read. Sealing starts a ledger that is new, and refuses one that was lost.
        ledger.checkpoint()
        signed, verification = _verified(receipts, keys, checkpoints)
    if not verification.ok:
        raise _refusal("the ledger does not verify", verification.faults)
    if verification.covered is None and any(receipt.digests for receipt in signed.receipts):
        raise _refusal(_UNSEALED, ["restore the checkpoint, or run `counterfoil checkpoint`"])
    return signed


def _refusal(reason: str, details: Iterable[object]) -> EvidenceError:
    first, *others = details
    more = f"; and {len(others):,} more, which `corrlog-inspect audit` lists" if others else ""
    return EvidenceError(f"nothing was signed, because {reason}: {first}{more}", "not-backfilled")
