"""How a log differs from one signed edition of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._logs.scan import Logged, Scan
from .._model.figures import Figure
from .._model.header import unequal
from .._model.remark import Remark
from .._model.rows import Row, changed_parts, turned
from .._model.rules import still_holds
from .._model.statements import Edition
from .signed import Signed, Trail

_MAX_SHOWN = 80


@dataclass
class Comparison:
    """`salt` is that of the header's digests, if the log still has a sample that opens it."""

    trail: Trail
    edition: Edition
    salt: str | None
    faults: list[Remark]


def closest(scan: Scan, trail: Trail, signed: Signed) -> Comparison:
    """The edition that the log differs from least, and of several the latest."""
    editions = trail.editions[::-1]
    alike = [edition for edition in editions if edition.root == scan.root]
    comparisons = (_compare(scan, trail, edition, signed) for edition in alike or editions)
    return min(comparisons, key=lambda comparison: len(comparison.faults))


def open_salt(scan: Scan, signed: Signed, group: str) -> str | None:
    """The salt that the signed rows of a group have locked."""
    for logged in scan.samples():
        row = signed.shelf.get(group, logged.row.uuid)
        if row and row.lock and row.salted_alike(logged.row):
            return turned(row.lock, logged.key, signed.trail_of[group].first.eval_id)
    return None


def sample_faults(scan: Scan, signed: Signed, group: str) -> Iterator[Remark]:
    """Compare the samples of a log with the rows of a group, both ways."""
    twins = {row.slot: row for row in scan.shelf.twins(scan.group)}
    for row in twins.values():
        # Whoever looks this sample up may be shown the other one.
        yield scan.remark("sample_replaced", "the log has this sample more than once", row)
    taken = set()
    for logged in scan.samples():
        row = logged.row
        if original := signed.shelf.get(group, row.uuid):
            yield from _edits(scan, original, logged, signed)
        elif row.slot in twins:
            continue
        elif original := _displaced(scan, signed, group, row):
            taken.add(original.uuid)
            if original.salted_alike(row):
                yield from _edits(scan, original, logged, signed)
            else:
                yield scan.remark("sample_replaced", "another run took its place", row)
        else:
            yield scan.remark("sample_added", "it was not in the log that was signed", row)
    for row in signed.shelf.rows(group):
        if row.uuid not in taken and not scan.shelf.groups_with(row.uuid).count(scan.group):
            yield scan.remark("sample_removed", "it was removed from the log", row)


def figure_changes(before: list[Figure], after: list[Figure]) -> Iterator[str]:
    old, new = ({figure.name: figure for figure in figures} for figures in (before, after))
    for name in {**old, **new}:
        if name not in new:
            yield f"{old[name]} is gone"
        elif name not in old:
            yield f"{new[name]} is new"
        elif old[name].value != new[name].value:
            yield f"{name} was signed as {old[name].value!r}, now {new[name].value!r}"


def _compare(scan: Scan, trail: Trail, edition: Edition, signed: Signed) -> Comparison:
    faults = list(sample_faults(scan, signed, edition.edition))
    salt = open_salt(scan, signed, edition.edition)
    changed = unequal(edition.header, scan.digests(salt)) if salt else []
    if any(fault.cause != "score_changed" for fault in faults):
        # Their salt comes from all the samples, so it may be the salt that differs.
        changed = [name for name in changed if not name.startswith("reductions")]
    figures = "; ".join(list(figure_changes(edition.figures, scan.figures))[:5])
    if figures or any(name.startswith("results.scores") for name in changed):
        names = [name for name in changed if name.startswith("results.scores")] or ["results"]
        message = f"{', '.join(names)} changed" + (f": {figures}" if figures else "")
        faults.append(scan.remark("figure_changed", message, None, *names))
    faults += [
        scan.remark("header_edited", f"{name} changed", None, name)
        for name in changed
        if not name.startswith("results.scores")
    ]
    if not faults and (misstated := _misstated(scan, trail, edition, bool(salt))):
        faults.append(scan.remark("header_edited", f"the ledger states another {misstated}"))
    return Comparison(
        trail, edition, salt, [replace(f, line=f.line or edition.line) for f in faults]
    )


def _misstated(scan: Scan, trail: Trail, edition: Edition, opened: bool) -> str:
    """What the records say in plain words must be what their digests say."""
    first, attempt = trail.first, scan.attempt
    pairs = {
        "task": (first.task, attempt.task),
        "task_id": (first.task_id, attempt.task_id),
        "eval_id": (first.eval_id, attempt.eval_id),
        "date": (first.eval_created, attempt.created),
        "model": (first.model, attempt.model),
        "status": (edition.status, scan.status),
        "count": ((edition.counts, edition.figures), (scan.counts, scan.figures)),
        "root": (edition.root, scan.root),
        "salt": (opened, scan.size > 0),
    }
    return ", ".join(name for name, (stated, logged) in pairs.items() if stated != logged)


def _displaced(scan: Scan, signed: Signed, group: str, row: Row) -> Row | None:
    rivals = signed.shelf.in_slot(group, row.slot)
    return next((rival for rival in rivals if not scan.shelf.get(scan.group, rival.uuid)), None)


def _edits(scan: Scan, original: Row, logged: Logged, signed: Signed) -> Iterator[Remark]:
    row = logged.row
    if original.agrees(row):
        return
    if not original.salted_alike(row):
        message = "events[0].uuid changed, and without it no other field can be compared"
        yield scan.remark("sample_edited", message, original, "events")
        if original.scores != row.scores:
            yield scan.remark("score_changed", "its scores differ too", original, "scores")
        return
    changed = changed_parts(original, row)
    scores: dict[str, list[str]] = {}
    for name in [name for name in changed if name.startswith("scores.")]:
        scorer, _, part = name.removeprefix("scores.").rpartition(".")
        scores.setdefault(scorer, []).append(part)
        del changed[name]
    if changed or not scores:
        message = f"{', '.join(changed.values()) or 'the sample'} changed"
        yield scan.remark("sample_edited", message, original, *changed)
    for scorer, parts in scores.items():
        if scorer not in logged.scores:
            message, fields = f"the score of {scorer} was removed", [f"scores.{scorer}"]
        elif f"scores.{scorer}.value" not in original.marks:
            message, fields = f"the score of {scorer} was added", [f"scores.{scorer}"]
        else:
            message = f"the score of {scorer} changed ({', '.join(parts)})"
            message += _signed_value(original, scorer, logged.values[scorer], signed)
            fields = [f"scores.{scorer}.{part}" for part in parts]
        yield scan.remark("score_changed", message, original, *fields)


def _signed_value(row: Row, scorer: str, now: object, signed: Signed) -> str:
    """Only a failure's value is in the ledger in plain words."""
    for _, failures, _ in signed.receipts_for(row.uuid):
        if scorer in failures and not still_holds(now, failures[scorer]):
            return f": signed as {failures[scorer]!r}, now {repr(now)[:_MAX_SHOWN]}"
    return ""
