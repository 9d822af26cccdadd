"""Comparing logs with the receipts of their failures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from counterfoil_core.wording import counted

from ..._logs.scan import Scan
from ..._model.remark import Remark
from ..._model.results import Audit
from ..._model.rules import Rules
from ..._model.statements import SampleReceipt, Statement
from .differences import Differences, differences
from .logs import Log, Outcome
from .receipts import OldRecords


def add_old_receipts(
    result: Audit,
    scans: Sequence[tuple[Scan, bool]],
    amended: set[str],
    old: OldRecords,
    rules: Rules,
) -> dict[str, int]:
    """Audit the logs that old records speak of, each with whether newer records cover it whole.

    The `amended` tasks were compared before their amendment was signed. Gives the logs that an old
    record vouches for, each with its number of samples that could count as a failure.
    """
    result.receipts += len(old.receipts)
    logs = [Log.of(scan, signed_whole) for scan, signed_whole in scans]
    return _Reconciliation(logs, old, rules).audit(result, amended)


class _Reconciliation:
    def __init__(self, logs: Sequence[Log], old: OldRecords, rules: Rules) -> None:
        self._logs = logs
        self._old = old
        self._extra_rules = rules
        self._copies: dict[str, list[tuple[Log, Outcome]]] = defaultdict(list)
        for log in logs:
            for outcome in log.outcomes:
                self._copies[outcome.uuid].append((log, outcome))

    def audit(self, result: Audit, amended: set[str]) -> dict[str, int]:
        vouched = {}
        for log in self._logs:
            judged = 0 if log.signed_whole else self._check_rules(log, result)
            self._check_samples(log, result)
            if self._vouch_for(log):
                vouched[log.name] = judged
        self._check_presence(result, amended)
        self._count_matches(result)
        return vouched

    def _vouch_for(self, log: Log) -> bool:
        """A shared task ID is not enough: anyone can copy one into a log."""
        return log.attempt.eval_id in self._old.lineage_of_eval or any(
            self._old.of_sample(outcome.uuid) for outcome in log.outcomes
        )

    def _lineages(self, log: Log) -> list[str]:
        """The tasks that a log belongs to. Editing one ID does not cut it loose from them."""
        by_sample = (r.lineage for o in log.outcomes for r in self._old.of_sample(o.uuid))
        by_eval = self._old.lineage_of_eval.get(log.attempt.eval_id, log.attempt.task_id)
        return list(dict.fromkeys([log.attempt.task_id, by_eval, *by_sample]))

    def _statements(self, log: Log) -> list[Statement]:
        return [s for lineage in self._lineages(log) for s in self._old.by_lineage.get(lineage, ())]

    def _rules(self, log: Log) -> Rules:
        signed = {text for statement in self._statements(log) for text in statement.failure_rules}
        return Rules.parse([*signed, *log.rules, *self._extra_rules.texts])

    def _check_rules(self, log: Log, result: Audit) -> int:
        """Account for what the rules in force can and cannot say about a log."""
        rules = self._rules(log)
        result.rules = sorted({*result.rules, *rules.texts})
        samples = 0
        scorers: set[str] = set()
        covered: set[str] = set()
        for outcome in log.outcomes:
            judged = [name for name, score in outcome.scores.items() if rules.covers(name, score)]
            samples += bool(judged)
            scorers.update(outcome.scores)
            covered.update(judged)
            if not self._old.of_sample(outcome.uuid):
                result.faults += _faults_of_unsigned(log, outcome, rules)
        if unscored := sum(not outcome.scores for outcome in log.outcomes):
            message = f"{counted(unscored, 'sample')} without a score"
            result.notes.append(Remark("unscored", message, log.name))
        if blind := sorted(scorers - covered):
            message = f"no failure rule applies to the scores of {', '.join(blind)}"
            listed = result.notes if covered else result.uncompared
            listed.append(Remark("no_rule", message, log.name))
        return samples

    def _check_samples(self, log: Log, result: Audit) -> None:
        """Compare each sample that has a receipt."""
        added: Counter[str] = Counter()
        slots = Counter(map(_slot, log.outcomes))
        for outcome in log.outcomes:
            for receipt in self._old.of_sample(outcome.uuid):
                found = differences(receipt, log.attempt, outcome)
                if found.removed_scores and receipt.made_from == "log" and self._intact(receipt):
                    # `inspect score` can leave the log that it started from beside its result.
                    message = f"this copy lacks the score {', '.join(found.removed_scores)}"
                    result.notes.append(_at(log, outcome, "earlier_copy", message))
                    found.removed_scores = []
                if receipt.made_from == "run" and not _follows(log, receipt):
                    found.fields.append("created")
                result.faults += _edits(log, outcome, receipt, found)
                added.update(found.added_scores)
                if slots[_slot(outcome)] > 1:
                    # Whoever looks this sample up by its ID may be shown the other one.
                    message = "another sample in the log has the same ID and epoch"
                    result.faults.append(_of_receipt(log, receipt, "sample_replaced", message))
        for scorer, times in added.items() if not log.signed_whole else ():
            message = (
                f"the score of {scorer} is newer than {counted(times, 'receipt')}, and unsigned"
            )
            result.notes.append(Remark("score_added", message, log.name))

    def _check_presence(self, result: Audit, amended: set[str]) -> None:
        """Every log must hold the failures of its own attempt and of those before it."""
        related: dict[int, tuple[Log, SampleReceipt]] = {}
        settled: set[int] = set()
        for log in self._logs:
            if not log.finished and self._was_resumed(log):
                continue
            receipts = [s for s in self._statements(log) if isinstance(s, SampleReceipt)]
            related.update((id(receipt), (log, receipt)) for receipt in receipts)
            due = [receipt for receipt in receipts if _follows(log, receipt)]
            settled.update(map(id, due))
            _check_log_holds(log, due, result)
        for key, (log, receipt) in related.items():
            if key not in settled and receipt.sample_id not in self._copies:
                message = "it failed in a later attempt, whose log is not here"
                result.faults.append(_of_receipt(log, receipt, "sample_removed", message))
        strays = Counter(
            (receipt.task or "eval", receipt.lineage, receipt.model)
            for receipt in self._old.receipts
            if id(receipt) not in related and receipt.lineage not in amended
        )
        for (task, lineage, model), times in strays.items():
            message = (
                f"no log was given for {counted(times, 'receipt')} of {task} {lineage}, {model}"
            )
            result.uncompared.append(Remark("no_log", message))

    def _was_resumed(self, log: Log) -> bool:
        return any(
            other.finished
            and other.attempt.task_id == log.attempt.task_id
            and other.attempt.created >= log.attempt.created
            for other in self._logs
        )

    def _count_matches(self, result: Audit) -> None:
        faulty_lines = {fault.line for fault in result.faults if fault.line}
        for receipt in self._old.receipts:
            if receipt.line in faulty_lines or not self._intact(receipt):
                continue
            if receipt.digests is None:
                log, outcome = self._copies[receipt.sample_id][0]
                message = "the score agrees, but the receipt has no digests that this version knows"
                remark = _at(log, outcome, "no_digests", message)
                result.uncompared.append(replace(remark, line=receipt.line))
            else:
                result.matched += 1
                result.matched_from_log += receipt.made_from == "log"

    def _intact(self, receipt: SampleReceipt) -> bool:
        copies = self._copies.get(receipt.sample_id, ())
        return any(differences(receipt, log.attempt, outcome).intact for log, outcome in copies)


def _slot(outcome: Outcome) -> tuple[str, int]:
    return str(outcome.id), outcome.epoch


def _follows(log: Log, receipt: SampleReceipt) -> bool:
    """Whether the sample had run by the end of this log. A merge has its first shard's date."""
    same_attempt = receipt.eval_id == log.attempt.eval_id
    return same_attempt or log.merged or receipt.eval_created < log.attempt.created


def _check_log_holds(log: Log, receipts: list[SampleReceipt], result: Audit) -> None:
    if not log.keeps_samples:
        message = "the log keeps no samples (--no-log-samples)"
        result.uncompared.append(Remark("no_samples", message, log.name))
        return
    uuids = {outcome.uuid for outcome in log.outcomes}
    slots = set(map(_slot, log.outcomes))
    faults_before = len(result.faults)
    for receipt in receipts:
        if receipt.sample_id in uuids:
            continue
        ran_again = (str(receipt.dataset_sample_id), receipt.epoch) in slots
        if ran_again and receipt.errored and receipt.eval_id != log.attempt.eval_id:
            listed, cause, message = result.notes, "retried", "it had an error, and was retried"
        elif ran_again:
            listed, cause, message = result.faults, "sample_replaced", "another run took its place"
        else:
            listed, cause = result.faults, "sample_removed"
            message = "it was removed from the log" if log.finished else "it is not in the log"
        listed.append(_of_receipt(log, receipt, cause, message))
    if len(log.outcomes) < log.completed and len(result.faults) == faults_before:
        message = (
            f"samples were removed: the results count {log.completed:,}, "
            f"and the log holds {len(log.outcomes):,}"
        )
        result.faults.append(Remark("sample_removed", message, log.name))


def _edits(
    log: Log, outcome: Outcome, receipt: SampleReceipt, found: Differences
) -> Iterator[Remark]:
    def remark(cause: str, message: str, fields: list[str]) -> Remark:
        return replace(_at(log, outcome, cause, message), fields=tuple(fields), line=receipt.line)

    if found.fields:
        yield remark("sample_edited", f"{', '.join(found.fields)} changed", found.fields)
    for scorer, parts in found.changed_scores.items():
        message = f"the score of {scorer} changed ({', '.join(parts)})"
        if "value" in parts and scorer in receipt.failing_scorers:
            now = repr(outcome.scores[scorer])[:80]
            message += f": signed as {receipt.failing_scorers[scorer]!r}, now {now}"
        yield remark("score_changed", message, [f"scores.{scorer}.{part}" for part in parts])
    for scorer in found.removed_scores:
        yield remark("score_changed", f"the score of {scorer} was removed", [f"scores.{scorer}"])


def _faults_of_unsigned(log: Log, outcome: Outcome, rules: Rules) -> Iterator[Remark]:
    """A failure, or a score that `edit_score` turned into or out of one."""
    if failing := rules.failures(outcome.scores):
        yield _at(log, outcome, "no_receipt", f"failed {', '.join(failing)}, no receipt")
    for scorer, former in outcome.former_scores.items():
        if not rules.was_flipped(scorer, outcome.scores[scorer], former):
            continue
        message = f"the log's own history shows that the score of {scorer} was edited"
        remark = _at(log, outcome, "score_changed", message)
        yield replace(remark, fields=(f"scores.{scorer}.value",))


def _at(log: Log, outcome: Outcome, cause: str, message: str) -> Remark:
    return Remark(cause, message, log.name, outcome.id, outcome.epoch)


def _of_receipt(log: Log, receipt: SampleReceipt, cause: str, message: str) -> Remark:
    sample = receipt.sample_id if receipt.dataset_sample_id is None else receipt.dataset_sample_id
    return Remark(cause, message, log.name, sample, receipt.epoch, line=receipt.line)
