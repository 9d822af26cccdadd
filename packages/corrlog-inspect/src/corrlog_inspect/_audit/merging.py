"""A log merged from shards. No record speaks of it, but its shards' records cover its samples."""

from collections.abc import Iterator

from .._logs.scan import Scan
from .._model.header import among, is_decisive, salted, unequal
from .._model.records import Edition
from .._model.results import Remark
from .comparing import figure_changes, open_salt, sample_faults
from .history import changed_settings
from .recomputing import Recomputation
from .signed import Signed, Trail

# What a merge writes anew. Its results are worked out again instead.
_MERGES_OWN = (
    "eval.eval_id",
    "eval.run_id",
    "eval.task_id",
    "eval.eval_set_id",
    "eval.created",
    "eval.shards",
    "eval.dataset.sample_ids",
    "eval.config.sample_id",
    "eval.config.limit",
    "stats.*",
    "results.scores*",
    "results.headline",
    "results.*_samples",
    "reductions[[]*",
    "total_samples",
    "config_updates",
)

Shards = dict[Trail, Edition]


def shards_of(scan: Scan, signed: Signed) -> Shards:
    """The attempts that a merged log has samples from, each with the edition that it has."""
    trails: dict[Trail, None] = {}
    for row in scan.shelf.rows(scan.group):
        # A retry has the samples of the attempts before it, and a backfilled merge has them all.
        holders = [t for t in signed.trails_with(row.uuid) if not _merged(t)]
        if holders:
            trails[max(holders, key=lambda trail: trail.order)] = None

    def differing(edition: Edition) -> int:
        pairs = ((row, scan.shelf.get(scan.group, row.uuid)) for row in rows(edition.edition))
        return sum(not (logged and row.agrees(logged)) for row, logged in pairs)

    rows = signed.shelf.rows
    return {trail: min(trail.editions[::-1], key=differing) for trail in trails}


def merge_faults(scan: Scan, shards: Shards, signed: Signed) -> Iterator[Remark]:
    union = f"merge {scan.group}"
    for edition in shards.values():
        signed.shelf.inherit(union, edition.edition)
    yield from sample_faults(scan, signed, union)
    if any(edition.status != "success" for edition in shards.values()):
        yield scan.remark("unfinished", "it has samples of a shard that did not finish")
    if len(shards) == 1:
        # Any log can call itself a merge, to trade a signed figure for one that nobody can check.
        for change in figure_changes(next(iter(shards.values())).figures, scan.figures):
            yield scan.remark("figure_changed", f"in its only shard, {change}", None, "results")
    results = scan.header.get("results") or {}
    planned = sum(edition.counts.planned for edition in shards.values())
    if {scan.counts.planned, results.get("total_samples", planned)} != {planned}:
        name = "results.total_samples"
        yield scan.remark("header_edited", f"{name} is not what the shards planned", None, name)
    if results.get("completed_samples") not in (None, scan.size - scan.counts.errored):
        name = "results.completed_samples"
        yield scan.remark("header_edited", f"{name} is not what the samples say", None, name)
    # A merge takes the header of one shard, and all must agree on what decides the answers.
    changes = [_header_changes(scan, edition, signed) for edition in shards.values()]
    changed = min((names for names in changes if names is not None), key=len, default=["eval"])
    for trail in shards:
        changed += filter(is_decisive, changed_settings(scan, trail, signed))
    for name in dict.fromkeys(changed):
        yield scan.remark("header_edited", f"{name} is not that of the shards", None, name)


def result_faults(scan: Scan, again: Recomputation) -> Iterator[Remark]:
    """What a merge's results lack, or have in their reductions, beside their figures."""
    stated = [figure.name for figure in scan.figures]
    if again.whole and stated[:1] != [again.headline] and again.headline in stated:
        yield scan.remark("figure_changed", "the headline is not the task's", None, "results")
    for name in again.figures:
        if name not in stated:
            yield scan.remark("figure_changed", f"{name} is gone", None, "results")
    for key, values in scan.contents.reduced.items():
        if again.reduced.get(key, None if again.whole else values) != values:
            message = f"the reductions of {key[0]} are not those of the samples"
            yield scan.remark("header_edited", message, None, "reductions")


def _merged(trail: Trail) -> bool:
    return bool(trail.start and "eval.shards" in trail.start.header)


def _header_changes(scan: Scan, edition: Edition, signed: Signed) -> list[str] | None:
    if not (salt := open_salt(scan, signed, edition.edition)):
        return None
    changed = unequal(edition.header, salted(scan.parts, salt))
    return [name for name in changed if not among(name, _MERGES_OWN)]
