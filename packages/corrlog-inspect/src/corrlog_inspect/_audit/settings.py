"""Whether a log has the settings of an attempt that it took samples from."""

from collections.abc import Iterator

from .._logs.scan import Scan
from .._model.header import SAMPLE_IDS, is_decisive, is_telling, plan_of, salted, unequal
from .._model.remark import Remark
from .._model.statements import Edition
from .comparing import open_salt
from .signed import Signed, Trail


def changed_settings(scan: Scan, source: Trail, signed: Signed) -> list[str]:
    if (changed := _changed_parts(scan, source, signed)) is None:
        return []
    # A role's part of the header also says how its model is reached, so the names are compared.
    if source.start and source.start.plan.get("roles") != plan_of(scan.header).get("roles"):
        changed.append("roles")
    return [name for name in changed if is_decisive(name) or is_telling(name)]


def changed_plan(scan: Scan, end: Edition, source: Trail, signed: Signed) -> Iterator[Remark]:
    """A retry may plan more samples than the attempt before it, but not fewer or others."""
    before, now = source.start.plan.get("planned") if source.start else None, end.counts.planned
    if isinstance(before, int) and before > now:
        message = f"{now:,} samples are planned, where an earlier attempt planned {before:,}"
        yield scan.remark("settings_changed", message, None, SAMPLE_IDS)
    elif before == now and not scan.merged:
        changed = _changed_parts(scan, source, signed) or ()
        yield from (settings_remark(scan, name) for name in changed if name == SAMPLE_IDS)


def settings_remark(scan: Scan, name: str) -> Remark:
    message = f"{name} is not what it was when some of these samples ran"
    return scan.remark("settings_changed", message, None, name)


def _changed_parts(scan: Scan, source: Trail, signed: Signed) -> list[str] | None:
    """Against the first header of the attempt whose salt one of the log's samples opens."""
    headers = [(edition.edition, edition.header) for edition in source.editions]
    start = source.start
    if start and not (source.editions and start.replayed == source.editions[0].replayed):
        headers.insert(0, (source.live, start.header))
    for group, header in headers:
        if salt := open_salt(scan, signed, group):
            return unequal(header, salted(scan.parts, salt))
    return None
