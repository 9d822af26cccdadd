"""How one log stands against the records that cover whole evals."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from counterfoil_core.wording import counted

from .._logs.finding import reading
from .._logs.scan import Scan
from .._model.figures import Figure
from .._model.header import plan_of
from .._model.remark import Remark
from .._model.rows import Row
from .._model.statements import Edition
from .amendments import overreach
from .comparing import Comparison, closest
from .history import history_of
from .merging import Shards, merge_faults, result_faults, shards_of, unlike_shards
from .recomputing import recompute
from .signed import Signed, Trail
from .summaries import summary_faults


@dataclass
class Standing:
    """`sources` are the attempts whose records cover the log: its own, or its shards'.

    `edits` are differences from those records, and `conflicts` are between them and earlier ones,
    unless an amendment has `excused` them. A merge has `shards` even once it has its own records.
    `inherited` has the amended editions of other attempts that the log took samples from.
    """

    scan: Scan
    comparison: Comparison | None = None
    sources: Shards = field(default_factory=dict)
    shards: Shards = field(default_factory=dict)
    inherited: dict[str, Edition] = field(default_factory=dict)
    edits: list[Remark] = field(default_factory=list)
    conflicts: list[Remark] = field(default_factory=list)
    excused: list[Remark] = field(default_factory=list)
    unsigned: list[Row] = field(default_factory=list)
    uncompared: list[Remark] = field(default_factory=list)
    notes: list[Remark] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    replayed: bool = False

    @property
    def faults(self) -> list[Remark]:
        if not self.unsigned:
            return [*self.edits, *self.conflicts]
        message = (
            f"it is a retry, and no record covers {counted(len(self.unsigned), 'sample')} that "
            f"it kept, such as {self.unsigned[0].id}"
        )
        return [*self.edits, *self.conflicts, self.scan.remark("no_record", message)]

    @property
    def attempts(self) -> list[tuple[str, str]]:
        """The task ID and date of each source. No record covers those that a merge states."""
        signed = [(trail.first.lineage, trail.first.eval_created) for trail in self.sources]
        return signed or [(self.scan.attempt.task_id, self.scan.attempt.created)]

    @property
    def unlike(self) -> list[str]:
        """The settings that were not the same for all the log's samples."""
        remarks = (r for r in (*self.notes, *self.excused) if r.cause == "settings_changed")
        return list(dict.fromkeys(name for remark in remarks for name in remark.fields))

    @property
    def amended(self) -> bool:
        return any(edition.base for edition in self.sources.values())


def standing_of(scan: Scan, signed: Signed, signing: bool = False) -> Standing:
    """`signing` is for a log that is about to be signed, whose word is taken for nothing."""
    standing = Standing(scan, shards=shards_of(scan, signed))
    if trail := own_trail(scan, signed):
        standing.comparison = comparison = closest(scan, trail, signed)
        standing.sources = {trail: comparison.edition}
        standing.edits += comparison.faults
        standing.figures = comparison.edition.figures
    elif standing.shards:
        standing.sources = standing.shards
        standing.edits += merge_faults(scan, standing.shards, signed)
        message = "it was merged after signing: its own IDs, times and usage are in no record"
        standing.notes.append(scan.remark("merged", message))
    else:
        return standing
    for source, edition in standing.sources.items():
        _add_history(standing, source, edition, signed)
        standing.edits += list(_bad_amendments(standing, source, edition, signed))
    if standing.comparison:
        for source, edition in standing.shards.items():
            _add_history(standing, source, edition, signed)
            standing.inherited[edition.edition] = edition
    standing.notes += unlike_shards(scan, standing.shards, signed)
    standing.notes = list({str(note): note for note in standing.notes}.values())
    if standing.edits:
        return standing
    if not scan.size:
        message = "the log keeps no samples, and without one its header cannot be compared"
        standing.uncompared.append(scan.remark("no_samples", message))
        return standing
    _check_copies(standing, signing)
    if scan.status == "success":
        _check_figures(standing, signing)
    return standing


def own_trail(scan: Scan, signed: Signed) -> Trail | None:
    """The attempt that signed this log. Editing its IDs does not cut it loose."""
    attempt = scan.attempt
    if trail := signed.trails.get(attempt.eval_id):
        return trail if trail.editions else None
    if scan.merged:
        return None
    for row in scan.shelf.rows(scan.group):
        for trail in (each for each in signed.trails_with(row.uuid) if not each.merged):
            first = trail.first
            if first.task_id != attempt.task_id or first.eval_created == attempt.created:
                return trail
    return None


def _add_history(standing: Standing, trail: Trail, edition: Edition, signed: Signed) -> None:
    scan, chain = standing.scan, trail.chain(edition)
    history = history_of(scan, trail, edition, signed)
    standing.replayed |= history.replayed or edition.figures != chain[0].figures
    standing.replayed |= any(each.replayed for each in history.inherited.values())
    standing.inherited |= history.inherited
    standing.notes += history.notes
    standing.unsigned += history.unsigned
    if any(amendment.excuses and amendment.change == "amended" for amendment in chain):
        standing.excused += history.faults
    else:
        standing.conflicts += history.faults


def _bad_amendments(
    standing: Standing, trail: Trail, edition: Edition, signed: Signed
) -> Iterator[Remark]:
    scan, amendments = standing.scan, trail.chain(edition)[1:]
    for amendment in amendments:
        for excess in overreach(amendment, signed):
            message = f"the record that {amendment.change} it {excess}"
            yield Remark("bad_amendment", message, scan.name, line=amendment.line)
    if trail.start and amendments and "amended" not in edition.changes and not standing.edits:
        # A redaction may give the header a new salt, but it changes nothing that the plan states.
        plan = plan_of(scan.header)
        for name in ("settings", "epochs", "dataset", "dataset_samples", "roles", "solvers"):
            if plan.get(name) != trail.start.plan.get(name):
                yield scan.remark("bad_amendment", f"its {name} and the signed plan's differ")


def _check_copies(standing: Standing, signing: bool) -> None:
    scan, comparison = standing.scan, standing.comparison
    for row in scan.misfiled:
        standing.edits.append(scan.remark("sample_edited", "it is filed under another ID", row))
    as_signed = comparison and scan.layout(comparison.salt or "") == comparison.edition.layout
    if not as_signed or (signing and comparison and comparison.edition.replayed):
        standing.edits += summary_faults(scan, journal=not as_signed)


def _check_figures(standing: Standing, signing: bool) -> None:
    """A run's own figure stands on its signature. Any other must follow from the scores."""
    scan, comparison = standing.scan, standing.comparison
    with reading(scan.name):
        again = recompute(scan)
    standing.figures = [replace(f, recomputed=again.confirms(f)) for f in scan.every_figure]
    strict = again.exact or not comparison or (signing and comparison.edition.replayed)
    unconfirmed = []
    for figure in standing.figures:
        if figure.recomputed:
            continue
        if other := again.figures.get(figure.name):
            message = f"the log states {figure}, but Inspect's code makes {other} of its scores"
            if figure.samples != other.samples:
                message += f", from {other.samples} samples and not {figure.samples}"
        elif strict and again.whole:
            message = f"the log states {figure}, which none of its metrics gives"
        else:
            unconfirmed.append(figure.name)
            continue
        cause = "figure_changed" if strict else "not_recomputed"
        (standing.edits if strict else standing.notes).append(
            scan.remark(cause, message, None, "results")
        )
    if unconfirmed:
        message = (
            f"{', '.join(unconfirmed)} could not be recomputed: the code is not installed, "
            "draws at random or fails on these scores"
        )
        listed = standing.notes if comparison else standing.uncompared
        listed.append(scan.remark("not_recomputed", message))
    if not comparison:
        standing.edits += result_faults(scan, again)
        standing.figures = [] if standing.edits else standing.figures
