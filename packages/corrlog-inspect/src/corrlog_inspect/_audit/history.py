"""Whether a signed log agrees with what was signed before it.

A retry copies samples and settings from a log on disk, and a backfill signs whatever it is given.
So a signed log is no better than the records that came first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from counterfoil_core.wording import counted

from .._logs.scan import Scan
from .._model.header import is_decisive, is_telling, plan_of, salted, unequal
from .._model.records import Edition
from .._model.results import Remark
from .._model.rows import Row, changed_parts
from .comparing import open_salt
from .signed import Signed, Trail


@dataclass
class History:
    """`unsigned` samples have no earlier record. `replayed` ones were first signed from a log."""

    faults: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    unsigned: list[Row] = field(default_factory=list)
    replayed: bool = False


def history_of(scan: Scan, trail: Trail, signed: Signed) -> History:
    end = trail.editions[0]
    lineage = signed.lineage(trail.first.lineage)
    earlier = lineage[: lineage.index(trail)]
    history, rescued = History(replayed=end.replayed), 0
    sources: dict[Trail, None] = {}
    for row in signed.shelf.rows(end.edition):
        groups = [group for group in signed.shelf.groups_with(row.uuid) if group in signed.trail_of]
        origin = next((group for group in groups if _vouches(group, signed)), None)
        if origin:
            sources[source := signed.trail_of[origin]] = None
            history.replayed |= origin != source.live
            rescued += origin == source.live and not source.editions
            history.faults += _edits(scan, row, end, origin, groups, signed)
        elif row.errored:
            continue
        elif earlier and earlier[-1].editions and set(groups) <= {end.edition, trail.failed}:
            message = "it was added to the log before the retry"
            history.faults.append(scan.remark("sample_added", message, row))
        else:
            history.unsigned.append(row)
    if rescued:
        message = (
            f"{counted(rescued, 'sample')} came from an attempt that was killed. Their scores "
            "were signed as they ran, and the rest of them when the retry ended"
        )
        history.notes.append(scan.remark("rescued", message))
    if not (scan.merged and end.replayed):
        # A merge was held against its shards before it was backfilled.
        earlier = _with_sources(trail, earlier, sources, signed)
    _add_losses(scan, trail, earlier, signed, history)
    # The hook signed the start of an eval that was killed, and a backfill its end.
    unended = [trail] if end.replayed and trail.start and not trail.start.replayed else []
    for before in (*earlier, *unended):
        for name in changed_settings(scan, before, signed):
            message = f"{name} is not what it was when some of these samples ran"
            listed = history.faults if is_decisive(name) else history.notes
            listed.append(scan.remark("settings_changed", message, None, name))
    return history


def changed_settings(scan: Scan, source: Trail, signed: Signed) -> list[str]:
    """The settings in which a log differs from an attempt that it has samples from."""
    start, end = source.start, next(iter(source.editions), None)
    if end and (not start or start.replayed == end.replayed):
        group, header = end.edition, end.header
    else:
        group, header = source.live, start.header if start else {}
    if not (header and (salt := open_salt(scan, signed, group))):
        return []
    changed = unequal(header, salted(scan.parts, salt))
    # A role's part of the header also says how its model is reached, so the names are compared.
    if start and start.plan.get("roles") != plan_of(scan.header).get("roles"):
        changed.append("roles")
    return [name for name in changed if is_decisive(name) or is_telling(name)]


def _with_sources(
    trail: Trail, earlier: list[Trail], sources: Iterable[Trail], signed: Signed
) -> list[Trail]:
    """A retry takes its `task_id` from a log on disk. Its samples tell whose retry it really is."""
    found = list(earlier)
    for source in sources:
        lineage = signed.lineage(source.first.lineage)
        found += [each for each in lineage if each is source or each.order < trail.order]
    return [each for each in dict.fromkeys(found) if each is not trail]


def _vouches(group: str, signed: Signed) -> bool:
    """The end of a retry does not: it repeats what was in the log that the retry began from."""
    if edition := signed.editions.get(group):
        return edition.replayed and not edition.base
    return group != signed.trail_of[group].failed


def _edits(
    scan: Scan, row: Row, end: Edition, origin: str, groups: list[str], signed: Signed
) -> Iterator[Remark]:
    trail, source = signed.trail_of[end.edition], signed.trail_of[origin]
    if origin == end.edition:
        return
    wholes = [
        whole
        for group in groups
        if group in signed.editions and signed.trail_of[group] is not trail
        if signed.trail_of[group] is source or signed.editions[group].base
        if (whole := signed.shelf.get(group, row.uuid))
    ]
    if wholes and not any(row.agrees(whole) for whole in wholes):
        parts = changed_parts(wholes[0], row) if wholes[0].salted_alike(row) else {}
        cause = "sample_edited" if row.scored_alike(wholes[0]) else "score_changed"
        message = f"{', '.join(parts.values()) or 'it'} changed after an earlier attempt signed it"
        yield scan.remark(cause, message, row, *parts)
    first = None if wholes else signed.shelf.get(origin, row.uuid)
    if first and first.scores and not first.scored_alike(row):
        message = "its scores are not those that were signed when it ran"
        yield scan.remark("score_changed", message, row, "scores")


def _add_losses(
    scan: Scan, trail: Trail, earlier: list[Trail], signed: Signed, history: History
) -> None:
    """Every sample that ended without an error, in this attempt or before, must still be there."""
    kept = trail.editions[0].edition
    groups = [before.editions[0].edition for before in earlier if before.editions]
    groups += [group for each in (*earlier, trail) for group in (each.live, each.failed)]
    lost = {row.uuid: row for group in groups for row in signed.shelf.lacking(group, kept)}
    if not trail.editions[0].samples and scan.header["eval"]["config"].get("log_samples") is False:
        return
    for row in lost.values():
        if row.errored:
            if any(signed.receipts_for(row.uuid)):
                history.notes.append(
                    scan.remark("retried", "it had an error, and was retried", row)
                )
        elif signed.shelf.in_slot(kept, row.slot):
            history.faults.append(scan.remark("sample_replaced", "another run took its place", row))
        elif scan.status == "success":
            history.faults.append(scan.remark("sample_removed", "it was removed from the log", row))
