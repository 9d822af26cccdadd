"""Signing what the hook did not: old logs, logs from an outage, and scores added later."""

from collections.abc import Callable, Iterable, Iterator

from counterfoil_core import InputError, Signer

from .._audit.comparing import Comparison
from .._audit.ledger import Checkpoints, Keys
from .._audit.standing import Standing, standing_of
from .._logs.finding import Location, find_logs
from .._logs.scan import Scan, scanned
from .._model.header import among, unequal
from .._model.options import Options
from .._model.remark import Remark
from .._model.results import Backfill
from .._model.rows import Row, only_gained_scores
from .._model.rules import Rules
from .._record import drafts
from .desk import Desk, open_desk, refusal

_SCORING_UPDATES = ("stats.*_usage", "results.headline", "reductions*")
_SCORING_ADDS = ("eval.scorers*", "results.*")


def backfill(
    logs: Location | Iterable[Location],
    receipts: Location,
    key: Signer,
    *,
    failures: str | Iterable[str] = (),
    keys: Keys = (),
    checkpoints: Checkpoints = (),
    witnesses: Iterable[Location] | None = None,
    timestamp_authority: str | None = None,
    on_log: Callable[[str], None] | None = None,
) -> Backfill:
    """Sign each log, added scorer and failure that has no record, marked as made from the log.

    `keys` are other public keys that have signed in this ledger. Raises `EvidenceError`, and signs
    nothing, if the ledger does not verify or an audit would still find a fault afterwards.
    """
    rules = Options.checked(failures=failures, on_log=on_log).rules
    with (
        scanned(find_logs(logs), on_log) as scans,
        open_desk(receipts, key, keys, checkpoints, rules, witnesses, timestamp_authority) as desk,
    ):
        ended = [scan for scan in scans if scan.status != "started"]
        signed_logs = sum(_draft(desk, standing_of(scan, desk.signed)) for scan in ended)
        afterwards = desk.preview(ended)
        if not afterwards.samples:
            raise InputError("nothing to sign: no log is of an eval that ended with a score")
        desk.sign()
    left = [remark for remark in afterwards.uncompared if remark.log]
    left += [s.remark("unfinished", "the eval has not ended") for s in scans if s not in ended]
    return Backfill(desk.receipts, desk.ledger.location, left, signed_logs)


def _draft(desk: Desk, standing: Standing) -> bool:
    """Draft what one log lacks. Gives whether that is more than receipts."""
    scan, comparison = standing.scan, standing.comparison
    if not comparison:
        _draft_whole(desk, standing)
        return True
    desk.add_receipts(standing)
    if standing.edits and _only_gained_scores(desk, scan, comparison):
        desk.add_amendment(scan, comparison, "scored", "", "scores were added")
        return True
    unsigned = [
        Row(row.uuid, row.id, row.epoch, row.errored, row.scores, row.basis)
        for row in standing.unsigned
    ]
    desk.add(drafts.batch_drafts(scan.attempt, unsigned, replayed=True))
    return bool(unsigned)


def _draft_whole(desk: Desk, standing: Standing) -> None:
    scan, rules = standing.scan, desk.rules_for(standing)
    # The records of a merge's shards say better than its own history what was edited.
    if faults := (standing.faults if standing.sources else [*_edited_failures(scan, rules)]):
        raise refusal("the logs were changed", faults)
    trail, salt = desk.signed.trails.get(scan.attempt.eval_id), drafts.new_salt()
    if not (trail and trail.start):
        desk.add([drafts.start_draft(scan.header, salt, rules, replayed=True)])
    desk.add_receipts(standing)
    desk.add_end(scan, salt)


def _edited_failures(scan: Scan, rules: Rules) -> Iterator[Remark]:
    """Scores that `edit_score` turned into failures or out of them, by the log's own history."""
    for logged in scan.samples():
        for scorer, score in logged.scores.items():
            former = [edit.get("value", "UNCHANGED") for edit in score.get("history") or ()]
            if rules.was_flipped(scorer, score["value"], former):
                message = f"the log's own history shows that the score of {scorer} was edited"
                yield scan.remark("score_changed", message, logged.row)


def _only_gained_scores(desk: Desk, scan: Scan, base: Comparison) -> bool:
    edition = base.edition
    if not base.salt or scan.size != edition.samples:
        return False
    for row in scan.shelf.rows(scan.group):
        before = desk.signed.shelf.get(edition.edition, row.uuid)
        if not (before and only_gained_scores(before, row)):
            return False
    unscored = not edition.counts.scored
    return len(scan.figures) > len(edition.figures) and all(
        among(name, _SCORING_UPDATES)
        or (among(name, _SCORING_ADDS) and (unscored or name not in edition.header))
        for name in unequal(edition.header, scan.digests(base.salt))
    )
