"""Signing an honest change to a log, with who made it and why."""

import getpass
from collections.abc import Iterable, Iterator

from counterfoil_core import InputError, Signer

from .._audit.ledger import Checkpoints, Keys
from .._audit.standing import standing_of
from .._audit.summaries import summary_faults
from .._logs.finding import Location, find_log
from .._logs.scan import Scan, scanned
from .._model.options import Options
from .._model.remark import Remark
from .._model.results import Amendment
from .desk import open_desk, refusal, signed_edition

# With any of these changed, the log would be of another eval.
_FIXED_CAUSES = {"sample_added", "sample_removed", "sample_replaced", "bad_amendment"}
_FIXED_FIELDS = {
    "status",
    "error",
    "id",
    "uuid",
    "epoch",
    "eval.created",
    "eval.eval_id",
    "eval.model",
    "eval.run_id",
    "eval.task",
    "eval.task_id",
}


def amend(
    log: Location,
    receipts: Location,
    key: Signer,
    *,
    reason: str,
    by: str | None = None,
    failures: str | Iterable[str] = (),
    keys: Keys = (),
    checkpoints: Checkpoints = (),
    witnesses: Iterable[Location] | None = None,
    timestamp_authority: str | None = None,
) -> Amendment:
    """Sign a changed log beside the one that was signed before, which still passes its audit.

    `by` defaults to the authors that the log's own edits name, or else to the user's login name.
    Raises `EvidenceError`, and signs nothing, if samples were added or removed, the log is of
    another eval, or its figures do not follow from its scores.
    """
    rules = Options.checked(failures=failures, reason=reason, by=by).rules
    with (
        scanned([find_log(log)]) as (scan,),
        open_desk(receipts, key, keys, checkpoints, rules, witnesses, timestamp_authority) as desk,
    ):
        standing = standing_of(scan, desk.signed)
        base = signed_edition(standing)
        fixed = [*filter(_is_fixed, standing.edits), *summary_faults(scan, journal=False)]
        fixed += [conflict for conflict in standing.conflicts if conflict.cause == "sample_added"]
        if fixed:
            raise refusal("no amendment can make such a change", fixed)
        if not (standing.edits or standing.conflicts):
            raise InputError(f"nothing to amend: {scan.name} is as it was signed")
        desk.add_receipts(standing)
        by = by or ", ".join(dict.fromkeys(_authors(scan)))[:200] or getpass.getuser()
        desk.add_amendment(scan, base, "amended", by, reason, excuses=bool(standing.conflicts))
        rescored = any(edit.cause in ("score_changed", "figure_changed") for edit in standing.edits)
        desk.preview([scan], signing=rescored)
        signed = desk.newest_amendment(scan)
        desk.sign()
    return signed


def _is_fixed(edit: Remark) -> bool:
    return edit.cause in _FIXED_CAUSES or not _FIXED_FIELDS.isdisjoint(edit.fields)


def _authors(scan: Scan) -> Iterator[str]:
    """Who made the latest edit of each score, and of the header."""
    scores = (score for logged in scan.samples() for score in logged.scores.values())
    histories = [scan.header.get("log_updates"), *filter(None, (s.get("history") for s in scores))]
    for history in filter(None, histories):
        if author := (history[-1].get("provenance") or {}).get("author"):
            yield str(author)
