"""Whether each failure in a signed log has its receipt, and each receipt its failure."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from counterfoil_core import lossless

from .._logs.scan import Logged, Scan
from .._model.remark import Remark
from .._model.rules import Rules, rules_of_task, still_holds
from .._model.values import Json
from .signed import Signed, Trail
from .standing import Standing


@dataclass
class Tally:
    """The lines of the receipts that match a sample."""

    matched: set[int] = field(default_factory=set)
    from_log: set[int] = field(default_factory=set)


def rules_for(scan: Scan, trails: list[Trail], signed: Signed, added: Rules) -> Rules:
    """The rules that were signed for any attempt at the task, with the log's and the auditor's."""
    lineages = {scan.attempt.task_id, *(trail.first.lineage for trail in trails)}
    texts = {text for name in lineages for trail in signed.lineage(name) for text in trail.rules}
    declared = rules_of_task(scan.attempt.task, scan.header["eval"].get("metadata"))
    return Rules.parse([*texts, *signed.old.rules_of(lineages), *declared, *added.texts])


def unreceipted(logged: Logged, rules: Rules, signed: Signed) -> Json:
    """The failed scores of a sample that no receipt names."""
    if not (failures := rules.failures(logged.values)):
        return {}
    uuid = logged.row.uuid
    named = {name for _, failed, _ in signed.receipts_for(uuid) for name in failed}
    named.update(name for old in signed.old.of_sample(uuid) for name in old.failing_scorers)
    return {scorer: value for scorer, value in failures.items() if scorer not in named}


def receipt_faults(
    standing: Standing, rules: Rules, signed: Signed, tally: Tally
) -> Iterator[Remark]:
    scan = standing.scan
    edited = {f"{fault.sample}/{fault.epoch}" for fault in standing.faults}
    # A receipt and an edition are each true of their own time, and an amendment lies between.
    sources = [*standing.sources, *(signed.trail_of[name] for name in standing.inherited)]
    trails = [trail for source in sources for trail in signed.lineage(source.first.lineage)]
    settled = min(edition.line for edition in standing.sources.values())
    amended = any(each.change == "amended" for trail in trails for each in trail.amendments)
    for logged in scan.samples():
        row, values = logged.row, logged.values
        if row.slot in edited:
            continue
        for line, failures, made_from in signed.receipts_for(row.uuid):
            gone = [s for s in failures if not still_holds(lossless(values.get(s)), failures[s])]
            if not gone:
                tally.matched.add(line)
                tally.from_log.update([line] * (made_from == "log"))
            elif line < settled and not amended:
                message = f"the score of {gone[0]} is not the failure on ledger line {line}"
                yield scan.remark("score_changed", message, row, f"scores.{gone[0]}.value")
        if missing := unreceipted(logged, rules, signed):
            yield scan.remark("no_receipt", f"failed {', '.join(missing)}, no receipt", row)
