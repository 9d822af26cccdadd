"""Comparing logs with receipts. Nothing here reads or writes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from counterfoil_core.wording import counted

from .._model.outcomes import Outcome
from .._model.receipts import SampleReceipt, Signed, Statement
from .._model.results import Audit, Remark
from .._model.rules import Rules
from .differences import Differences, differences
from .logs import Log


class Reconciliation:
    """Logs and the verified records of a ledger, indexed by sample and by task."""

    def __init__(self, logs: Sequence[Log], signed: Signed, rules: Rules) -> None:
        self._logs = logs
        self._signed = signed
        self._extra_rules = rules
        self._receipts: dict[str, list[SampleReceipt]] = defaultdict(list)
        self._by_lineage: dict[str, list[Statement]] = defaultdict(list)
        self._lineage_of_eval: dict[str, str] = {}
        self._copies: dict[str, list[tuple[Log, Outcome]]] = defaultdict(list)
        for receipt in signed.receipts:
            self._receipts[receipt.sample_id].append(receipt)
        for statement in (*signed.receipts, *signed.rules):
            self._by_lineage[statement.lineage].append(statement)
            self._lineage_of_eval[statement.eval_id] = statement.lineage
        for log in logs:
            for outcome in log.outcomes:
                self._copies[outcome.uuid].append((log, outcome))

    def unsigned_failures(self) -> Iterator[tuple[Log, Outcome, Rules]]:
        """Each failed sample that has no receipt, once, from the earliest log that has it."""
        seen = set(self._receipts)
        for log in self._logs:
            rules = self._rules(log)
            for outcome in log.outcomes:
                if outcome.uuid not in seen and rules.failures(outcome.scores):
                    seen.add(outcome.uuid)
                    yield log, outcome, rules

    def audit(self) -> Audit:
        result = Audit(logs=len(self._logs), receipts=len(self._signed.receipts))
        for log in self._logs:
            self._check_rules(log, result)
            self._check_samples(log, result)
            if not self._statements(log):
                message = "the ledger has no record of this task, so nothing vouches for this log"
                result.notes.append(Remark("no_record", message, log.name))
        self._check_presence(result)
        for log, outcome, rules in self.unsigned_failures():
            failed = ", ".join(rules.failures(outcome.scores))
            result.faults.append(_at(log, outcome, "no_receipt", f"failed {failed}, no receipt"))
        self._count_matches(result)
        result.uncompared += [
            Remark("unreadable_receipt", "a receipt has a form that is not known", line=line)
            for line in self._signed.unreadable_lines
        ]
        return result

    def _lineages(self, log: Log) -> list[str]:
        """The tasks that a log belongs to. Editing one ID does not cut it loose from them."""
        by_sample = (r.lineage for o in log.outcomes for r in self._receipts.get(o.uuid, ()))
        by_eval = self._lineage_of_eval.get(log.attempt.eval_id, log.attempt.task_id)
        return list(dict.fromkeys([log.attempt.task_id, by_eval, *by_sample]))

    def _statements(self, log: Log) -> list[Statement]:
        return [s for lineage in self._lineages(log) for s in self._by_lineage.get(lineage, ())]

    def _rules(self, log: Log) -> Rules:
        signed = {text for statement in self._statements(log) for text in statement.failure_rules}
        return Rules.parse([*signed, *log.rules, *self._extra_rules.texts])

    def _check_rules(self, log: Log, result: Audit) -> None:
        """Account for what the rules in force can and cannot say about a log."""
        rules = self._rules(log)
        result.rules = sorted({*result.rules, *rules.texts})
        scorers: set[str] = set()
        covered: set[str] = set()
        for outcome in log.outcomes:
            judged = [name for name, score in outcome.scores.items() if rules.covers(name, score)]
            result.samples += bool(judged)
            scorers.update(outcome.scores)
            covered.update(judged)
            if outcome.uuid not in self._receipts:
                result.faults += _edits_of_unsigned(log, outcome, rules)
        if unscored := sum(not outcome.scores for outcome in log.outcomes):
            message = f"{counted(unscored, 'sample')} without a score"
            result.notes.append(Remark("unscored", message, log.name))
        if blind := sorted(scorers - covered):
            message = f"no failure rule applies to the scores of {', '.join(blind)}"
            listed = result.notes if covered else result.uncompared
            listed.append(Remark("no_rule", message, log.name))

    def _check_samples(self, log: Log, result: Audit) -> None:
        """Compare each sample that has a receipt."""
        added: Counter[str] = Counter()
        slots = Counter(map(_slot, log.outcomes))
        for outcome in log.outcomes:
            for receipt in self._receipts.get(outcome.uuid, ()):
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
        for scorer, times in added.items():
            message = (
                f"the score of {scorer} is newer than {counted(times, 'receipt')}, and unsigned"
            )
            result.notes.append(Remark("score_added", message, log.name))

    def _check_presence(self, result: Audit) -> None:
        """Every log must hold the failures of its own attempt and of those before it."""
        related: dict[int, tuple[Log, SampleReceipt]] = {}
        settled: set[int] = set()
        for log in self._logs:
            if not log.finished and self._was_resumed(log):
                message = "the eval was interrupted, and a later log takes its place"
                result.notes.append(Remark("unfinished", message, log.name))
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
            for receipt in self._signed.receipts
            if id(receipt) not in related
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
        for receipt in self._signed.receipts:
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
    if not log.finished:
        result.uncompared.append(Remark("unfinished", "the eval has not finished", log.name))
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


def _edits_of_unsigned(log: Log, outcome: Outcome, rules: Rules) -> Iterator[Remark]:
    """Scores that `edit_score` turned into failures or out of them, by the log's own history."""
    failing = rules.failures(outcome.scores)
    for scorer in dict.fromkeys(
        scorer
        for scorer, former in outcome.former_scores
        if bool(rules.failures({scorer: former})) != (scorer in failing)
    ):
        message = f"the log's own history shows that the score of {scorer} was edited"
        remark = _at(log, outcome, "score_changed", message)
        yield replace(remark, fields=(f"scores.{scorer}.value",))


def _at(log: Log, outcome: Outcome, cause: str, message: str) -> Remark:
    return Remark(cause, message, log.name, outcome.id, outcome.epoch)


def _of_receipt(log: Log, receipt: SampleReceipt, cause: str, message: str) -> Remark:
    sample = receipt.sample_id if receipt.dataset_sample_id is None else receipt.dataset_sample_id
    return Remark(cause, message, log.name, sample, receipt.epoch, line=receipt.line)
