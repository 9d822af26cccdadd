"""A log, reduced to what a failure's receipt speaks of."""

from dataclasses import dataclass

from inspect_ai.log import EvalSample, read_eval_log

from counterfoil_core import content_id, lossless

from ..._logs.finding import reading
from ..._logs.scan import Scan
from ..._model.attempt import Attempt
from ..._model.receipt_digests import Digests, digest_sample
from ..._model.rows import MAX_ID_LENGTH
from ..._model.rules import rules_of_task
from ..._model.values import escaped, plain
from .receipts import without_wildcards


@dataclass(frozen=True)
class Outcome:
    """How one epoch of one sample ended."""

    uuid: str
    id: object
    epoch: int
    errored: bool
    scores: dict[str, object]
    former_scores: dict[str, list[object]]
    digests: Digests

    @classmethod
    def of(cls, sample: EvalSample, attempt: Attempt) -> "Outcome":
        sample_id = lossless(plain(sample.id))
        if isinstance(sample_id, str) and len(sample_id) > MAX_ID_LENGTH:
            sample_id = content_id(sample_id)
        scores = {escaped(scorer): score for scorer, score in (sample.scores or {}).items()}
        return cls(
            uuid=sample.uuid or content_id([attempt.task_id, sample_id, sample.epoch]),
            id=sample_id,
            epoch=sample.epoch,
            errored=sample.error is not None,
            scores={scorer: score.value for scorer, score in scores.items()},
            former_scores={
                name: [edit.value for edit in score.history]
                for name, score in scores.items()
                if score.history
            },
            digests=digest_sample(sample),
        )


@dataclass(frozen=True)
class Log:
    """A log that is `signed_whole` has newer records too, which answer for its other samples."""

    name: str
    attempt: Attempt
    rules: list[str]
    outcomes: list[Outcome]
    finished: bool
    keeps_samples: bool
    completed: int
    merged: bool
    signed_whole: bool

    @classmethod
    def of(cls, scan: Scan, signed_whole: bool) -> "Log":
        with reading(scan.name):
            log = read_eval_log(scan.name)
        return cls(
            name=scan.name,
            attempt=scan.attempt,
            rules=without_wildcards(rules_of_task(log.eval.task, log.eval.metadata)),
            outcomes=[Outcome.of(sample, scan.attempt) for sample in log.samples or ()],
            finished=log.status != "started",
            keeps_samples=bool(log.samples) or log.eval.config.log_samples is not False,
            completed=log.results.completed_samples if log.results else 0,
            merged=scan.merged,
            signed_whole=signed_whole,
        )
