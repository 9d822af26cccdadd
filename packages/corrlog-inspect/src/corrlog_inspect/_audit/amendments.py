"""What each amendment changed, worked out from the signed rows and not from its own words."""

from collections.abc import Iterator

from counterfoil_core.wording import counted

from .._model.header import unequal
from .._model.remark import Remark
from .._model.results import Amendment
from .._model.rows import Row, changed_parts, only_gained_scores
from .._model.statements import Edition
from .signed import Signed


def described(amendment: Edition, signed: Signed, applied: bool) -> Amendment:
    base = signed.editions[amendment.base or ""]
    cause = amendment.change or "amended"
    changes, salted_anew = [], 0
    for before, after in _pairs(base, amendment, signed):
        if before and before.salted_alike(after):
            parts = changed_parts(before, after)
        elif cause == "redacted":
            parts = {name: name for name in after.redacted}
            salted_anew += not parts
        else:
            parts = {"": "the whole sample"}
        if parts:
            message = ", ".join(parts.values())
            changes.append(Remark(cause, message, None, after.id, after.epoch, tuple(parts)))
    changes += [Remark(cause, name, fields=(name,)) for name in _header_changes(base, amendment)]
    if salted_anew:
        message = f"the salts of {counted(salted_anew, 'other sample')}, as the header had the text"
        changes.append(Remark(cause, message))
    return Amendment(
        cause, amendment.by, amendment.reason, base.figures, amendment.figures, changes, applied
    )


def overreach(amendment: Edition, signed: Signed) -> Iterator[str]:
    """What an amendment does that none of its kind may."""
    base = signed.editions[amendment.base or ""]
    if amendment.status != base.status:
        yield "changes the eval's status"
    redacts = amendment.change == "redacted"
    if redacts and (amendment.figures, amendment.counts) != (base.figures, base.counts):
        yield "changes a figure"
    if amendment.change == "scored" and not {*base.figures} <= {*amendment.figures}:
        yield "changes a figure"
    for before, after in _pairs(base, amendment, signed):
        if before is None:
            yield f"adds the sample {after.slot}"
        elif redacts and not before.scored_alike(after):
            yield f"changes the scores of the sample {after.slot}"
        elif amendment.change == "scored" and not only_gained_scores(before, after):
            yield f"does more than add scores to the sample {after.slot}"


def _pairs(base: Edition, amendment: Edition, signed: Signed) -> Iterator[tuple[Row | None, Row]]:
    for after in signed.shelf.rows(amendment.edition):
        before = signed.shelf.get(base.edition, after.uuid)
        if before is None or not before.agrees(after):
            yield before, after


def _header_changes(base: Edition, amendment: Edition) -> list[str]:
    """A redaction may change the header's salt, and then only its own list can tell."""
    changed = unequal(base.header, amendment.header)
    if amendment.change != "redacted":
        return changed
    if "status" in changed:
        return amendment.changed
    changed = [name for name in changed if not name.startswith("reductions[")]
    return list(dict.fromkeys([*changed, *amendment.changed]))
