"""Whether a signed log agrees with what was signed before it.

A retry copies samples and settings from a log on disk, and a backfill signs whatever it is given.
So a signed log is no better than the records that came first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from counterfoil_core.wording import counted

from .._logs.scan import Scan
from .._model.header import is_decisive
from .._model.remark import Remark
from .._model.rows import Row, changed_parts
from .._model.statements import Edition
from .settings import changed_plan, changed_settings, settings_remark
from .signed import Signed, Trail


@dataclass
class History:
    """`unsigned` samples have no earlier record. `replayed` ones were first signed from a log.

    `inherited` has the amended editions of other attempts that the log took samples from.
    """

    faults: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    unsigned: list[Row] = field(default_factory=list)
    inherited: dict[str, Edition] = field(default_factory=dict)
    replayed: bool = False


def history_of(scan: Scan, trail: Trail, edition: Edition, signed: Signed) -> History:
    """The past of an attempt, whose `edition` the log is or was merged from."""
    end = trail.editions[0]
    lineage = signed.lineage(trail.first.lineage)
    earlier = lineage[: lineage.index(trail)]
    history = History(replayed=end.replayed)
    sources = _add_samples(scan, trail, earlier, signed, history)
    if trail.merged:
        # Its shards answer for themselves.
        sources = [source for source in sources if not source.editions]
    earlier = _with_sources(trail, earlier, sources, signed)
    if end.replayed and not trail.merged:
        # A shard may be backfilled after its merge.
        earlier = [before for before in earlier if not before.merged]
    _add_losses(scan, trail, earlier, signed, history)
    # The hook signed the start of an eval that was killed, and a backfill its end.
    unended = [trail] if end.replayed and trail.start and not trail.start.replayed else []
    changed = list(edition.unlike)
    for before in (*earlier, *unended):
        changed += changed_settings(scan, before, signed)
        history.faults += changed_plan(scan, end, before, signed)
    amended = {name for each in trail.chain(edition) for name in each.changed}
    for name in dict.fromkeys(changed):
        if name in edition.unlike or name not in amended:
            listed = history.faults if is_decisive(name) else history.notes
            listed.append(settings_remark(scan, name))
    return history


def _add_samples(
    scan: Scan, trail: Trail, earlier: list[Trail], signed: Signed, history: History
) -> list[Trail]:
    """Hold each sample to its first record. Gives the attempts in which they ran."""
    end, rescued = trail.editions[0], 0
    sources: dict[Trail, None] = {}
    for row in signed.shelf.rows(end.edition):
        groups = [group for group in signed.shelf.groups_with(row.uuid) if group in signed.trail_of]
        origin = next((group for group in groups if _vouches(group, row, trail, signed)), None)
        if origin:
            sources[source := signed.trail_of[origin]] = None
            history.replayed |= origin != source.live
            rescued += origin == source.live and not source.editions
            if origin != end.edition:
                _add_edits(scan, row, end, origin, groups, signed, history)
        elif row.errored:
            continue
        elif earlier and earlier[-1].editions and all(signed.trail_of[g] is trail for g in groups):
            message = "it was added to the log before the retry"
            history.faults.append(scan.remark("sample_added", message, row))
        else:
            history.unsigned.append(row)
    if rescued:
        message = (
            f"{counted(rescued, 'sample')} came from an attempt that was killed. Their scores, "
            "targets and metadata were signed as they ran, and the rest when the retry ended"
        )
        history.notes.append(scan.remark("rescued", message))
    return list(sources)


def _with_sources(
    trail: Trail, earlier: list[Trail], sources: list[Trail], signed: Signed
) -> list[Trail]:
    """A retry takes its `task_id` from a log on disk. Its samples tell whose retry it really is."""
    found = list(earlier)
    for source in sources:
        lineage = signed.lineage(source.first.lineage)
        found += [each for each in lineage if each is source or each.order < trail.order]
    return [each for each in dict.fromkeys(found) if each is not trail]


def _vouches(group: str, row: Row, trail: Trail, signed: Signed) -> bool:
    """The end of a retry does not: it repeats what was in the log that the retry began from."""
    if edition := signed.editions.get(group):
        return edition.replayed and not edition.base
    source = signed.trail_of[group]
    if group == source.failed:
        return False
    if source is trail or source.editions:
        return True
    # The running row of a very long sample has no digest, and a killed eval has no other.
    first = signed.shelf.get(group, row.uuid)
    return bool(first and first.scores)


def _add_edits(
    scan: Scan,
    row: Row,
    end: Edition,
    origin: str,
    groups: list[str],
    signed: Signed,
    history: History,
) -> None:
    trail, source = signed.trail_of[end.edition], signed.trail_of[origin]
    wholes = [
        (edition, whole)
        for group in groups
        if (edition := signed.editions.get(group)) and signed.trail_of[group] is not trail
        # What a later retry or merge did to its copy of the sample says nothing of this one.
        if signed.trail_of[group] is source or (edition.base and edition.line < end.line)
        if (whole := signed.shelf.get(group, row.uuid))
    ]
    if not wholes:
        if (first := signed.shelf.get(origin, row.uuid)) and first.scores:
            # Samples may share objects that change until their own eval has written them.
            history.faults += _since_it_ran(scan, first, row, source is trail and not end.replayed)
    elif taken := next((edition for edition, whole in wholes if row.agrees(whole)), None):
        if taken.base:
            history.inherited[taken.edition] = taken
    else:
        first = wholes[0][1]
        parts = changed_parts(first, row) if first.salted_alike(row) else {}
        cause = "sample_edited" if row.scored_alike(first) else "score_changed"
        message = f"{', '.join(parts.values()) or 'it'} changed after an earlier attempt signed it"
        history.faults.append(scan.remark(cause, message, row, *parts))


def _since_it_ran(scan: Scan, first: Row, row: Row, only_scores: bool) -> Iterator[Remark]:
    if not first.scored_alike(row):
        message = "its scores are not those that were signed when it ran"
        yield scan.remark("score_changed", message, row, "scores")
    elif first.basis != row.basis and not only_scores:
        message = "its target, its metadata or a score's is not what was signed when it ran"
        yield scan.remark("sample_edited", message, row, "metadata")


def _add_losses(
    scan: Scan, trail: Trail, earlier: list[Trail], signed: Signed, history: History
) -> None:
    """Every sample that ended, in this attempt or before, must still be there or have run again."""
    end, shelf = trail.editions[0], signed.shelf
    if not end.samples and scan.header["eval"]["config"].get("log_samples") is False:
        return
    groups = [group for each in (*earlier, trail) for group in (each.failed, each.live)]
    groups += [before.editions[0].edition for before in earlier if before.editions]
    lost = {row.uuid: (row, group) for group in groups for row in shelf.lacking(group, end.edition)}
    for row, group in lost.values():
        again = next(iter(shelf.in_slot(end.edition, row.slot)), None)
        if not again:
            if end.status == "success":
                message = "it was removed from the log"
                history.faults.append(scan.remark("sample_removed", message, row))
        elif not row.errored:
            history.faults.append(scan.remark("sample_replaced", "another run took its place", row))
        else:
            if any(signed.receipts_for(row.uuid)):
                message = "it had an error, and was retried"
                history.notes.append(scan.remark("retried", message, row))
            tagged = row.question and again.question and signed.editions[group].signer == end.signer
            if tagged and row.question != again.question:
                message = "its data is not what it was before the retry"
                history.notes.append(scan.remark("data_changed", message, row))
