"""All the logs of an audit together: which pass, what they scored, and what else was attempted."""

from collections.abc import Sequence

from .._logs.scan import Scan
from .._model.remark import Remark
from .._model.results import Audit
from .._model.rules import Rules
from .failures import Tally, receipt_faults, rules_for
from .failures_only.reconcile import add_old_receipts
from .reports import log_report, rival_reports
from .signed import Signed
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
        doubted = standing.uncompared or any(fault.log == scan.name for fault in result.faults)
        confirmed = not doubted and scan.status == "success"
        result.evals.append(log_report(standing, self._signed, confirmed))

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
        own, since = scan.attempt.task_id, scan.attempt.created
        if trail := self._signed.trails.get(scan.attempt.eval_id):
            # No digest covers the log of an eval that was killed.
            own, since = trail.first.lineage, trail.first.eval_created
        return scan.status != "success" and any(
            task_id == own and created >= since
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
        result.other_attempts += rival_reports(self.standings, shown, signed)
        given = {standing.scan.attempt.eval_id for standing in self.standings}
        for trail in signed.trails.values():
            first, end = trail.first, trail.end
            lineage = signed.lineage(first.lineage)
            if first.eval_id not in given and not shown & {*lineage[lineage.index(trail) :]}:
                status = f"status {end.status if end else 'started'}"
                outcome = end.figures[0] if end and end.figures else status
                message = f"no log was given for {first.task} {first.eval_id}, {first.model}"
                result.uncompared.append(Remark("no_log", f"{message} ({outcome})"))
