"""The records of one task, as the hook hears of its start, its samples and its end."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from inspect_ai.log import EvalLog, EvalSample, condense_sample

from counterfoil_core import InputError

from .._logs.scan import Scan
from .._logs.shelf import Shelf
from .._model.attempt import Attempt
from .._model.figures import Counts, figures_of, is_scored, planned_samples
from .._model.header import score_names
from .._model.receipt_digests import UNDIGESTED
from .._model.records import Draft, Origin
from .._model.rows import Row, Salts, score_values, scores_row, turned
from .._model.rules import Rules
from .._model.values import Json, as_logged
from . import drafts
from .writer import Writer


class Ended(NamedTuple):
    """A sample that waits to be signed. Only if it has `failures` is it kept whole."""

    sample: EvalSample | None
    outline: Json
    failures: Json
    made_from: Origin


class Task:
    """The methods that write are for a worker thread. With no `writer`, a task only counts."""

    def __init__(
        self, header: Json, rules: Rules, writer: Writer | None, warn: Callable[[Exception], None]
    ) -> None:
        self.attempt = Attempt.of(header["eval"])
        self.scorers = score_names(header["eval"])
        self.writer = writer
        self.running: dict[str | None, tuple[int | str, int]] = {}
        self._header = header
        self._rules = rules
        self._warn = warn
        self._salt = drafts.new_salt()
        self._scored = self._errored = 0
        self._ran: set[str] = set()

    def rules_without_a_scorer(self) -> list[str]:
        known = {"*", *self.scorers}
        return [rule.text for rule in self._rules.declared if rule.scorer not in known]

    def note(self, sample: EvalSample, made_from: Origin) -> Ended:
        self.running.pop(sample.uuid, None)
        outline = _outline(sample)
        values, errored = score_values(outline), sample.error is not None
        self._errored += errored
        self._scored += not errored and is_scored(values)
        failures = self._rules.failures(values)
        return Ended(sample if failures else None, outline, failures, made_from)

    def write_start(self, writer: Writer) -> None:
        writer.write([drafts.start_draft(self._header, self._salt, self._rules)])

    def write_samples(self, writer: Writer, ended: list[Ended]) -> None:
        rows = [self._row(each.outline) for each in ended]
        self._ran.update([row.uuid for row in rows])
        writer.write([*self._receipts(ended, rows), *drafts.batch_drafts(self.attempt, rows)])

    def write_end(self, writer: Writer, log: EvalLog) -> None:
        """Sign the log as Inspect has just written it.

        Samples can share objects that change until they are written, and a retry's log has samples
        that no hook hears of. So the digests come from the file, and the figures from memory.
        """
        results = as_logged(log.results)
        figures = figures_of(results)
        with closing(Shelf()) as shelf:
            try:
                scan = Scan(log.location, shelf, rows_only=True)
                found = (scan.attempt, scan.status, scan.every_figure)
                if found != (self.attempt, log.status, figures):
                    raise InputError(f"{log.location} is not the log that the eval wrote")
            except InputError as error:
                self._warn(InputError(f"the log of {self.attempt.task} is not signed: {error}"))
                planned = planned_samples({**self._header, "results": results})
                counts = Counts.of(planned, self._scored, self._errored)
                writer.write([drafts.bare_end_draft(self.attempt, log.status, counts, figures)])
                return
            kept = sum(uuid not in self._ran for uuid in shelf.finished(scan.group))
            for draft in drafts.end_drafts(scan, self._salt, writer.tagger(), False, kept):
                writer.write([draft])

    def _row(self, outline: Json) -> Row:
        # Inspect leaves out the events of a very long sample, and with them its salts.
        salts = Salts.of({"events": outline["events"] or [{"uuid": drafts.new_salt()}]})
        row = scores_row(outline, self.attempt.task_id, salts)
        if outline["events"]:
            row.lock = turned(self._salt, salts.lock, self.attempt.eval_id)
        else:
            row.scores = row.basis = None
        return row

    def _receipts(self, ended: list[Ended], rows: list[Row]) -> Iterator[Draft]:
        for (sample, _, failures, made_from), row in zip(ended, rows, strict=True):
            if sample is None:
                continue
            try:
                if self._header["eval"]["config"].get("log_images") is False:
                    sample = condense_sample(sample.model_copy(update=UNDIGESTED), log_images=False)
                yield drafts.receipt_draft(
                    self.attempt, row, failures, sample, self._rules, made_from
                )
            except Exception as error:
                # One odd sample must not cost the others their records.
                self._warn(error)


def _outline(sample: EvalSample) -> Json:
    """As much of a sample as its row needs, in the form that its log will have."""
    scores = {
        name: {"value": score.value, "reason": score.reason, "metadata": score.metadata}
        for name, score in (sample.scores or {}).items()
    }
    return {
        **as_logged({"scores": scores, "target": sample.target, "metadata": sample.metadata}),
        "uuid": sample.uuid,
        "id": sample.id,
        "epoch": sample.epoch,
        "error": sample.error,
        "events": [{"uuid": event.uuid} for event in sample.events[:2]],
    }
