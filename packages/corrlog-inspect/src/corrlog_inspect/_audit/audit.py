"""Auditing eval logs against a ledger."""

from collections.abc import Callable, Iterable

from .._logs.finding import Location, find_logs
from .._logs.scan import scanned
from .._model.options import Options
from .._model.remark import Remark
from .._model.results import Audit
from .examination import Examination
from .ledger import Checkpoints, Keys, add_reach, verified


def audit(
    logs: Location | Iterable[Location],
    receipts: Location,
    keys: Keys,
    *,
    failures: str | Iterable[str] = (),
    checkpoints: Checkpoints = (),
    witness_policy: Location | None = None,
    timestamp_roots: Iterable[Location] | None = None,
    allow_unsealed: bool = False,
    partial: bool = False,
    on_log: Callable[[str], None] | None = None,
) -> Audit:
    """Verify the ledger at `receipts`, then compare it with logs or folders of logs.

    `failures` adds to the rules that the receipts and the logs name. With `partial`, what cannot
    be compared is still listed but does not fail the audit, provided that something was confirmed.
    `on_log` gets the name of each log before it is read. The other options are those of
    `verify_ledger`.

    A disagreement gives a result that is not `ok`. Input that cannot be read raises.
    """
    options = Options.checked(failures=failures, partial=partial, on_log=on_log)
    rules = options.rules
    trust = {
        "witness_policy": witness_policy,
        "timestamp_roots": timestamp_roots,
        "allow_unsealed": allow_unsealed,
    }
    with verified(receipts, keys, checkpoints, **trust) as (signed, verification):
        if not verification.ok:
            faults = [Remark("ledger", f"ledger: {fault}") for fault in verification.faults]
            return Audit(faults=faults, partial=partial)
        with scanned(find_logs(logs), on_log) as scans:
            result = Examination(scans, signed, rules).audit()
        result.partial = partial
        add_reach(result, signed, verification, allow_unsealed)
    return result
