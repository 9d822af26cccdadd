"""The records of one task, as the hook hears of its start, its samples and its end."""

import threading
from collections.abc import Callable
from contextlib import closing

from inspect_ai.log import EvalLog, EvalSample, condense_sample

from counterfoil_core import InputError

from .._logs.scan import Scan
from .._logs.shelf import Shelf
from .._model.attempt import Attempt
from .._model.figures import Counts, figures_of, is_scored, planned_samples
from .._model.header import score_names
from .._model.receipt_digests import UNDIGESTED
from .._model.records import Origin
from .._model.rows import Row, Salts, scores_row, turned
from .._model.rules import Rules
from .._model.values import Json, as_logged
from . import drafts
from .writer import Writer

# The scores of the samples that end within this time share a record.
SCORES_WITHIN = 1.0


class Task:
    """The methods that write are for a worker thread. With no `writer`, a task only counts."""

    def __init__(
        self, header: Json, rules: Rules, writer: Writer | None, warn: Callable[[str], None]
    ) -> None:
        self.attempt = Attempt.of(header["eval"])
        self.scorers = score_names(header["eval"])
        self.rules = rules
        self.writer = writer
        self.running: dict[str | None, tuple[int | str, int]] = {}
        self._header = header
        self._warn = warn
        self._salt = drafts.new_salt()
        self._scored = self._errored = 0
        self._ran: set[str] = set()
        self._pending: list[Row] = []
        self._timer: threading.Timer | None = None
        self._pending_lock = threading.Lock()
        self._turn = threading.Lock()

    def rules_without_a_scorer(self) -> list[str]:
        known = {"*", *self.scorers}
        return [rule.text for rule in self.rules.declared if rule.scorer not in known]

    def note(self, sample: EvalSample) -> tuple[Row, Json]:
        """Queue a sample's scores for signing. Gives its row, and the scores that are failures."""
        self.running.pop(sample.uuid, None)
        values = as_logged({name: score.value for name, score in (sample.scores or {}).items()})
        outline = {
            "uuid": sample.uuid,
            "id": sample.id,
            "epoch": sample.epoch,
            "error": sample.error,
            "scores": {name: {"value": value} for name, value in values.items()},
            # Inspect leaves out the events of a very long sample, and with them its salts.
            "events": [{"uuid": event.uuid} for event in sample.events[:2]]
            or [{"uuid": drafts.new_salt()}],
        }
        salts = Salts.of(outline)
        row = scores_row(outline, self.attempt.task_id, salts)
        if sample.events:
            row.lock = turned(self._salt, salts.lock, self.attempt.eval_id)
        else:
            row.scores = None
        self._ran.add(row.uuid)
        self._errored += row.errored
        self._scored += not row.errored and is_scored(values)
        if self.writer:
            self._queue(row, self.writer)
        return row, self.rules.failures(values)

    def write_start(self, writer: Writer) -> None:
        writer.write(drafts.start_draft(self._header, self._salt, self.rules))

    def write_receipt(
        self, writer: Writer, row: Row, failures: Json, sample: EvalSample, made_from: Origin
    ) -> None:
        if self._header["eval"]["config"].get("log_images") is False:
            sample = condense_sample(sample.model_copy(update=UNDIGESTED), log_images=False)
        draft = drafts.receipt_draft(self.attempt, row, failures, sample, self.rules, made_from)
        writer.write(draft)

    def write_end(self, writer: Writer, log: EvalLog) -> None:
        """Sign the log as Inspect has just written it.

        Samples can share objects that change until they are written, and a retry's log has samples
        that no hook hears of. So the digests come from the file, and the figures from memory.
        """
        self._write_scores(writer)
        results = as_logged(log.results)
        with closing(Shelf()) as shelf:
            try:
                scan = Scan(log.location, shelf)
                found = (scan.attempt, scan.status, scan.figures)
                if found != (self.attempt, log.status, figures_of(results)):
                    raise InputError(f"{log.location} is not the log that the eval wrote")
            except InputError as error:
                self._warn(f"the log of {self.attempt.task} is not signed: {error}")
                planned = planned_samples({**self._header, "results": results})
                unscored = max(0, planned - self._scored - self._errored)
                counts = Counts(planned, self._scored, self._errored, unscored)
                figures = figures_of(results)
                writer.write(drafts.bare_end_draft(self.attempt, log.status, counts, figures))
                return
            rows = drafts.locked_rows(scan, self._salt)
            kept = sum(uuid not in self._ran for uuid in shelf.finished(scan.group))
            for draft in drafts.edition_drafts(scan, self._salt, rows, replayed=False, kept=kept):
                writer.write(draft)

    def _queue(self, row: Row, writer: Writer) -> None:
        with self._pending_lock:
            self._pending.append(row)
            if not self._timer:
                self._timer = threading.Timer(SCORES_WITHIN, self._write_scores, [writer])
                self._timer.start()

    def _write_scores(self, writer: Writer) -> None:
        with self._turn:
            with self._pending_lock:
                rows, self._pending = self._pending, []
                if self._timer:
                    self._timer.cancel()
                self._timer = None
            for draft in drafts.batch_drafts(self.attempt, rows):
                writer.write(draft)
