"""A log merged from shards. No record speaks of it, but its shards' records cover its samples."""

from collections.abc import Iterator

from .._logs.scan import Scan
from .._model.figures import captions_of
from .._model.header import SAMPLE_IDS, among, is_decisive, salted, unequal
from .._model.remark import Remark
from .._model.rows import MAX_ID_LENGTH
from .._model.statements import Edition
from .comparing import figure_changes, open_salt, sample_faults
from .recomputing import Recomputation
from .settings import changed_settings, settings_remark
from .signed import Signed, Trail

# What a merge writes anew. Its results are worked out again instead.
_MERGES_OWN = (
    "eval.eval_id",
    "eval.run_id",
    "eval.task_id",
    "eval.eval_set_id",
    "eval.created",
    "eval.shards",
    f"{SAMPLE_IDS}*",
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
    own = signed.trails.get(scan.attempt.eval_id)
    if not scan.merged or (own and not own.merged):
        return {}
    trails: dict[Trail, None] = {}
    for row in scan.shelf.rows(scan.group):
        # A retry has the samples of the attempts before it, and a backfilled merge has them all.
        holders = [t for t in signed.trails_with(row.uuid) if not t.merged]
        if own:
            # A shard that was retried since is another attempt.
            holders = [t for t in holders if t.first.line < own.first.line]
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
    for message in _figure_faults(scan, list(shards.values())):
        yield scan.remark("figure_changed", message, None, "results")
    for name in _miscounted(scan, list(shards.values())):
        yield scan.remark("header_edited", f"{name} is not what the shards say", None, name)
    # A merge takes the header of one shard, and all must agree on what decides the answers.
    changes = [_header_changes(scan, edition, signed) for edition in shards.values()]
    changed = min((names for names in changes if names is not None), key=len, default=["eval"])
    for trail in shards:
        changed += [n for n in changed_settings(scan, trail, signed) if is_decisive(n, merged=True)]
    for name in dict.fromkeys(changed):
        yield scan.remark("header_edited", f"{name} is not that of the shards", None, name)


def unlike_shards(scan: Scan, shards: Shards, signed: Signed) -> list[Remark]:
    """The lesser settings, such as the commit or a limit, on which the shards disagree."""
    names = (name for trail in shards for name in changed_settings(scan, trail, signed))
    return [settings_remark(scan, n) for n in dict.fromkeys(names) if not is_decisive(n, True)]


def result_faults(scan: Scan, again: Recomputation) -> Iterator[Remark]:
    """What a merge's results lack, or have in their reductions, beside their figures."""
    stated = captions_of(scan.header.get("results"))
    if again.whole and again.headline in stated and again.headline != scan.figures[0].name:
        yield scan.remark("figure_changed", "the headline is not the task's", None, "results")
    for name in again.figures:
        if name not in stated:
            yield scan.remark("figure_changed", f"{name} is gone", None, "results")
        elif stated[name] != again.captions[name]:
            message = f"the name or the count of unscored samples beside {name} changed"
            yield scan.remark("figure_changed", message, None, "results")
    for key, values in scan.contents.reduced.items():
        if again.reduced.get(key, None if again.whole else values) != values:
            message = f"the reductions of {key[0]} are not those of the samples"
            yield scan.remark("header_edited", message, None, "reductions")


def _figure_faults(scan: Scan, shards: list[Edition]) -> Iterator[str]:
    """What the shards' figures say of the merge's, even of those that nobody can recompute."""
    if len(shards) == 1:
        # Any log can call itself a merge, to trade a signed figure for one that nobody can check.
        yield from (
            f"in its only shard, {c}" for c in figure_changes(shards[0].figures, scan.figures)
        )
        return
    stated = [figure.name for figure in scan.every_figure]
    common = set.intersection(*({figure.name for figure in shard.figures} for shard in shards))
    yield from (f"{name} is gone" for name in sorted(common.difference(stated)))
    headlines = {shard.figures[0].name for shard in shards if shard.figures}
    if len(headlines) == 1 and headlines <= set(stated[1:]) and headlines <= common:
        yield "the headline is not that of its shards"


def _miscounted(scan: Scan, shards: list[Edition]) -> Iterator[str]:
    results, planned = scan.header.get("results") or {}, sum(s.counts.planned for s in shards)
    if {scan.counts.planned, results.get("total_samples", planned)} != {planned}:
        yield "results.total_samples"
    if results.get("completed_samples") not in (None, scan.size - scan.counts.errored):
        yield "results.completed_samples"
    if results.get("logged_samples") not in (None, scan.size):
        yield "results.logged_samples"
    listed = {str(each) for each in scan.header["eval"]["dataset"].get("sample_ids") or ()}
    # A row has a long ID only as a digest.
    comparable = listed and max(map(len, listed)) <= MAX_ID_LENGTH
    if comparable and any(str(row.id) not in listed for row in scan.shelf.rows(scan.group)):
        yield SAMPLE_IDS


def _header_changes(scan: Scan, edition: Edition, signed: Signed) -> list[str] | None:
    if not (salt := open_salt(scan, signed, edition.edition)):
        return None
    changed = unequal(edition.header, salted(scan.parts, salt))
    return [name for name in changed if not among(name, _MERGES_OWN)]
