"""All the logs of an audit together: which pass, what they scored, and what else was attempted."""

from collections.abc import Sequence
from dataclasses import replace

from .._logs.scan import Scan
from .._model.results import Amendment, AttemptReport, Audit, Remark
from .._model.rules import Rules
from .._model.statements import Edition
from .amendments import described
from .failures import Tally, receipt_faults, rules_for
from .failures_only.reconcile import add_old_receipts
from .signed import Signed, Trail
from .standing import Standing, standing_of


class Examination:
    def __init__(
        self, scans: Sequence[Scan], signed: Signed, rules: Rules, signing: bool = False
    ) -> None:
        self.standings = [standing_of(scan, signed, signing) for scan in scans]
        self._signed = signed
        self._rules = rules

    def audit(self) -> Audit:
        signed, tally = self._signed, Tally()
        result = Audit(logs=len(self.standings), receipts=signed.receipts)
        old = [s for s in self.standings if signed.old.speak_of(s.scan)]
        amended = {s.scan.attempt.task_id for s in old if s.amended}
        logs = [(s.scan, bool(s.sources)) for s in old if not s.amended]
        vouched = add_old_receipts(result, logs, amended, signed.old, self._rules)
        for standing in self.standings:
            if standing.sources:
                self._add_signed(result, standing, tally)
            self._add_status(result, standing, standing.scan.name in vouched)
        result.matched += len(tally.matched)
        result.matched_from_log += len(tally.from_log)
        result.samples = self._scored_samples(vouched)
        self._add_other_attempts(result)
        result.uncompared += [
            Remark("unreadable_receipt", "a record has a form that is not known", line=line)
            for line in signed.unreadable_lines
        ]
        return result

    def _add_signed(self, result: Audit, standing: Standing, tally: Tally) -> None:
        scan = standing.scan
        rules = rules_for(scan, list(standing.sources), self._signed, self._rules)
        result.rules = sorted({*result.rules, *rules.texts})
        result.faults += standing.faults
        result.faults += receipt_faults(standing, rules, self._signed, tally)
        result.notes += standing.notes
        if self._succeeded_by(scan):
            return
        result.uncompared += standing.uncompared
        shards = [self._report(*shard) for shard in standing.shards.items()]
        if standing.comparison:
            report = self._report(standing.comparison.trail, standing.comparison.edition)
        else:
            report = replace(
                shards[0],
                eval_id=scan.attempt.eval_id,
                created=scan.attempt.created,
                counts=scan.counts,
                plan={**shards[0].plan, "planned": scan.counts.planned},
                amendments=[amendment for each in shards for amendment in each.amendments],
                failures=sum(each.failures for each in shards),
            )
        for amendment in [a for a in report.amendments if a.applied and a.change == "amended"][-1:]:
            amendment.changes[:0] = [replace(fault, log=None) for fault in standing.excused]
        doubted = standing.uncompared or any(fault.log == scan.name for fault in result.faults)
        result.evals.append(
            replace(
                report,
                log=scan.name,
                figures=standing.figures,
                amendments=[*self._inherited(standing), *report.amendments],
                data=scan.data if scan.size else None,
                shards=shards,
                replayed=standing.replayed,
                confirmed=not doubted and scan.status == "success",
            )
        )

    def _inherited(self, standing: Standing) -> list[Amendment]:
        signed = self._signed
        chains = (signed.trail_of[name].chain(last) for name, last in standing.inherited.items())
        amendments = {each.edition: each for chain in chains for each in chain[1:]}
        return [described(amendment, signed, applied=True) for amendment in amendments.values()]

    def _add_status(self, result: Audit, standing: Standing, has_old_receipts: bool) -> None:
        """A log passes only if it is of a finished eval, and some record speaks for it."""
        scan = standing.scan
        if self._succeeded_by(scan):
            message = "the eval did not finish, so its figures are left to the log of its retry"
            result.notes.append(scan.remark("unfinished", message))
            if has_old_receipts or not scan.figures or scan.attempt.eval_id in self._signed.trails:
                return
        elif scan.status != "success":
            message = f"the eval did not finish: its status is {scan.status}"
            result.faults.append(scan.remark("unfinished", message))
        if standing.sources:
            return
        if scan.attempt.eval_id in self._signed.trails:
            message = "the ledger has no record of this log from the eval's end"
        elif self._signed.lineage(scan.attempt.task_id):
            message = "it is another attempt at a signed task, and was not signed as one"
        elif has_old_receipts:
            result.failures_only.append(scan.name)
            return
        else:
            message = "nothing in the ledger vouches for this log"
        result.faults.append(scan.remark("no_record", message))

    def _succeeded_by(self, scan: Scan) -> bool:
        """Whether an unfinished log's retry is here. That log is audited in its own right."""
        return scan.status != "success" and any(
            task_id == scan.attempt.task_id and created >= scan.attempt.created
            for other in self.standings
            if other.scan.status == "success"
            for task_id, created in other.attempts
        )

    def _scored_samples(self, old: dict[str, int]) -> int:
        """A task counts once, with the most that any of its logs scored. So does a merge."""
        most: dict[frozenset[str], int] = {}
        for standing in self.standings:
            scan = standing.scan
            tasks = frozenset(task_id for task_id, _ in standing.attempts)
            count = scan.counts.scored if standing.sources else old.get(scan.name, 0)
            most[tasks] = max(most.get(tasks, 0), count)
        merges = [tasks for tasks in most if len(tasks) > 1]
        return sum(n for tasks, n in most.items() if not any(tasks < merge for merge in merges))

    def _add_other_attempts(self, result: Audit) -> None:
        signed = self._signed
        current = [s for s in self.standings if not self._succeeded_by(s.scan)]
        shown = {trail for s in current for trail in (*s.sources, *s.shards)}
        # The ends of the logs' attempts, under each name by which a rival is known.
        ends: dict[tuple[str, str], list[Edition]] = {}
        for standing in self.standings:
            attempt, own = standing.scan.attempt, [t for t in standing.sources if t in shown]
            for name in _subjects(attempt.task, attempt.model, [t.editions[0] for t in own]):
                ends.setdefault(name, []).extend(trail.editions[0] for trail in own)
        given = {standing.scan.attempt.eval_id for standing in self.standings}
        for trail in signed.trails.values():
            if trail in shown:
                continue
            report, first = self._report(trail, None), trail.first
            names = ends.keys() & _subjects(report.task, report.model, trail.editions[:1])
            if names:
                rivals = [end for name in names for end in ends[name]]
                other = signed.other_questions(trail.end, rivals) if trail.end and rivals else None
                result.other_attempts.append(replace(report, other_data=other))
            lineage = signed.lineage(first.lineage)
            if first.eval_id not in given and not shown & {*lineage[lineage.index(trail) :]}:
                outcome = report.figures[0] if report.figures else f"status {report.status}"
                message = f"no log was given for {first.task} {first.eval_id}, {first.model}"
                result.uncompared.append(Remark("no_log", f"{message} ({outcome})"))

    def _report(self, trail: Trail, edition: Edition | None) -> AttemptReport:
        first, end = trail.first, edition or trail.end
        applied = [each.edition for each in trail.chain(edition)] if edition else []
        return AttemptReport(
            task=first.task or "",
            model=first.model,
            eval_id=first.eval_id,
            created=first.eval_created,
            status=end.status if end else "started",
            counts=end.counts if end else None,
            figures=end.figures if end else [],
            plan=trail.start.plan if trail.start else {},
            replayed=bool(trail.end and trail.end.replayed),
            failures=self._signed.shelf.count(trail.failed),
            amendments=[
                described(amendment, self._signed, amendment.edition in applied)
                for amendment in trail.amendments
            ],
        )


def _subjects(task: str, model: str, ends: list[Edition]) -> set[tuple[str, str]]:
    """Rival attempts share a model, and a task's name or its data.

    A task has its package's name only when it is installed.
    """
    return {(task.rpartition("/")[2], model), *((end.data, model) for end in ends if end.data)}
