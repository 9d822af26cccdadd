"""An audit in words."""

from collections.abc import Iterable, Iterator, Sequence

from counterfoil_core.wording import counted, printable

from .._model.figures import Figure
from .._model.results import Amendment, AttemptReport, Audit

MAX_PRINTED = 100
REPLAYED = "signed afterwards from a log"


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def listed(label: str, items: Sequence[object], most: int = MAX_PRINTED) -> Iterator[str]:
    yield from (f"{label}{item}" for item in items[:most])
    if len(items) > most:
        yield f"{label}{len(items) - most:,} more, which --json lists"


def audit_lines(result: Audit, with_coverage: bool) -> Iterator[str]:
    yield from listed("FAULT: ", result.faults)
    yield from listed("NOT COMPARED: ", result.uncompared)
    yield from listed("note: ", result.notes)
    for report in result.evals:
        yield from _eval_lines(report)
    for report in result.other_attempts:
        outcome = "; ".join(_outcome(report))
        yield f"other attempt at {report.task} on {report.model}, {report.created}: {outcome}"
    if with_coverage:
        yield from result.coverage
    yield _verdict(result)


def amendment_lines(amendment: Amendment) -> Iterator[str]:
    by = f" by {amendment.by}" if amendment.by else ""
    where = "" if amendment.applied else " in another copy"
    yield f"{amendment.change}{where}{by}: {amendment.reason}"
    before, after = ({f.name: f for f in side} for side in (amendment.before, amendment.after))
    moved = [
        f"{name}: {_value(before.get(name))} before, {_value(after.get(name))} after"
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    yield from listed("  ", moved)
    if amendment.applied:
        yield from listed("  in ", amendment.changes, 20)


def _value(figure: Figure | None) -> str:
    return figure.shown if figure else "none"


def _outcome(report: AttemptReport) -> Iterator[str]:
    yield report.status
    if report.figures:
        yield str(report.figures[0])
    elif report.failures:
        yield f"{counted(report.failures, 'failure')} in the samples that ended"
    if report.counts:
        yield str(report.counts)
    if report.other_data is not None:
        other = counted(report.other_data, "sample")
        yield f"other data in {other}" if report.other_data else "the same data"
    if report.replayed:
        yield REPLAYED
    for amendment in report.amendments:
        if amendment.after and amendment.after != amendment.before:
            yield f"{amendment.change} to {amendment.after[0]}"


def _eval_lines(report: AttemptReport) -> Iterator[str]:
    doubt = "NOT CONFIRMED: " if report.shards else "NOT CONFIRMED, as signed: "
    state = "" if report.confirmed else doubt
    epochs, part = report.plan.get("epochs"), _part_of_dataset(report)
    scope = f", in {epochs:,} epochs" if isinstance(epochs, int) and epochs > 1 else ""
    scope += f"; {part}" if part else ""
    yield f"{state}{report.task} on {report.model}: {report.counts}{scope}"
    yield from listed("  ", [_figure_line(figure, report) for figure in report.figures])
    if report.confirmed and report.data:
        yield f"  data {report.data[:32]}"
    for amendment in report.amendments:
        yield from (f"  {line}" for line in amendment_lines(amendment))


def _part_of_dataset(report: AttemptReport) -> str:
    epochs, held = report.plan.get("epochs"), report.plan.get("dataset_samples")
    if not (isinstance(epochs, int) and isinstance(held, int) and report.counts):
        return ""
    planned = report.counts.planned // max(epochs, 1)
    return f"{planned:,} of the dataset's {counted(held, 'sample')}" if planned < held else ""


def _figure_line(figure: Figure, report: AttemptReport) -> str:
    line = str(figure) + (
        "" if figure.samples is None else f" over {counted(figure.samples, 'sample')}"
    )
    if report.confirmed:
        line += ", recomputed" if figure.recomputed else ", not recomputed"
    if report.shards and not figure.recomputed:
        found = (f for shard in report.shards for f in shard.figures if f.name == figure.name)
        line += f"; its shards signed {', '.join(each.shown for each in found) or 'none'}"
    return line


def _verdict(result: Audit) -> str:
    if not result.logs:
        return "FAILED: the ledger does not verify, so no log was compared"
    if result.faults:
        verdict = f"FAILED with {counted(len(result.faults), 'fault')}"
    elif not result.ok:
        verdict = "INCOMPLETE" if result.samples else "NOTHING COMPARED"
    else:
        verdict = "OK in part" if result.uncompared else "OK"
    matching = f"{result.matched:,} of {counted(result.receipts, 'receipt')} match"
    if result.matched_from_log:
        matching += f" ({result.matched_from_log:,} made from the log)"
    scored = f"{counted(result.samples, 'scored sample')} in {counted(result.logs, 'log')}"
    return f"{verdict}: {'; '.join([matching, scored, *_caveats(result)])}{_advice(result)}"


def _caveats(result: Audit) -> Iterator[str]:
    """What a reader of the last line alone must not miss."""
    confirmed = [report for report in result.evals if report.confirmed]
    if len(confirmed) == 1 and confirmed[0].figures and result.ok_in_part:
        headline = confirmed[0].figures[0]
        yield f"{headline}{'' if headline.recomputed else ' (not recomputed)'}"
    reports = _once(result.evals)
    if parts := [part for report in reports if (part := _part_of_dataset(report))]:
        yield (
            parts[0] if len(reports) == 1 else f"{counted(len(parts), 'eval')} of part of a dataset"
        )
    for name in ("errored", "unscored"):
        if count := sum(getattr(report.counts, name, 0) for report in reports):
            yield f"{count:,} {name}"
    noted = {note.cause for note in result.notes}
    for what in ("settings", "data"):
        if f"{what}_changed" in noted:
            yield f"{what} changed between its samples' runs"
    if any(report.replayed for report in result.evals):
        yield f"figures {REPLAYED}"
    amendments = [amendment for report in result.evals for amendment in report.amendments]
    yield from dict.fromkeys(a.change for a in amendments if a.applied and a.change != "scored")
    if any(not a.applied and a.change == "amended" for a in amendments):
        yield "amended in another copy"
    if result.failures_only:
        logs = counted(len(result.failures_only), "log")
        yield f"the receipts of {logs} cover failures only, and no figure"
    if result.other_attempts:
        yield counted(len(result.other_attempts), "other attempt")
    yield from result.reach
    if result.rules:
        yield f"failure rules: {', '.join(result.rules)}"


def _once(reports: list[AttemptReport]) -> list[AttemptReport]:
    """One report for each attempt, of however many copies. A merge stands for its shards."""
    merged = {shard.eval_id for report in reports for shard in report.shards}
    return list({r.eval_id: r for r in reports if r.eval_id not in merged}.values())


def _advice(result: Audit) -> str:
    causes = {fault.cause for fault in result.faults}
    if causes and causes <= {"no_receipt", "no_record"}:
        return ". If you trust the logs, `corrlog-inspect backfill` signs what is missing"
    if causes & {"score_changed", "figure_changed"}:
        return ". The key's holder can sign an honest change with `corrlog-inspect amend`"
    if result.ok_in_part and not result.ok:
        return ". --partial accepts what could not be compared"
    if not causes and any(remark.cause == "not_recomputed" for remark in result.uncompared):
        return ". The key's holder can sign a merged log with `corrlog-inspect backfill`"
    return ""
