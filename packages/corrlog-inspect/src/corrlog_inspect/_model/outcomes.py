"""Inspect's tasks and samples, reduced to what a receipt speaks of."""

from dataclasses import dataclass

from inspect_ai.log import EvalSample, EvalSpec, condense_sample, resolve_sample_attachments

from counterfoil_core import InputError, content_id

from .digests import Digests, as_logged, digest_sample, escaped

RULES_METADATA = "corrlog_failures"
MAX_ID_LENGTH = 256

_UNDIGESTED: dict[str, object] = {
    "events": [],
    "events_data": None,
    "timelines": None,
    "error_retries": None,
    "store": {},
    "metadata": {},
}


@dataclass(frozen=True)
class Attempt:
    """One attempt at a task. A retry keeps `task_id`, and has a later `created`."""

    model: str
    task: str
    task_id: str
    eval_id: str
    run_id: str
    eval_set_id: str | None
    created: str

    @classmethod
    def of(cls, spec: EvalSpec) -> "Attempt":
        return cls(
            model=escaped(spec.model),
            task=escaped(spec.task),
            task_id=spec.task_id or spec.eval_id,
            eval_id=spec.eval_id,
            run_id=spec.run_id,
            eval_set_id=spec.eval_set_id,
            created=spec.created,
        )


@dataclass(frozen=True)
class Outcome:
    """How one epoch of one sample ended."""

    uuid: str
    id: object
    epoch: int
    errored: bool
    scores: dict[str, object]
    former_scores: list[tuple[str, object]]
    digests: Digests

    @classmethod
    def of(cls, sample: EvalSample, attempt: Attempt) -> "Outcome":
        sample_id = as_logged(sample.id)
        if isinstance(sample_id, str) and len(sample_id) > MAX_ID_LENGTH:
            # Some datasets use the prompt as the ID.
            sample_id = content_id(sample_id)
        if sample.attachments:
            # Resolving walks every event, which costs more than all the rest.
            sample = resolve_sample_attachments(sample.model_copy(update=_UNDIGESTED), "core")
        return cls(
            # Logs from before Inspect gave samples a uuid have none.
            uuid=sample.uuid or content_id([attempt.task_id, sample_id, sample.epoch]),
            id=sample_id,
            epoch=sample.epoch,
            errored=sample.error is not None,
            scores=score_values(sample),
            former_scores=[
                (escaped(scorer), edit.value)
                for scorer, score in (sample.scores or {}).items()
                for edit in score.history
                if edit.value not in ("UNCHANGED", score.value)
            ],
            digests=digest_sample(sample),
        )


def score_values(sample: EvalSample) -> dict[str, object]:
    return {escaped(scorer): score.value for scorer, score in (sample.scores or {}).items()}


def without_media(sample: EvalSample) -> EvalSample:
    """The sample as a log keeps it under `--no-log-images`."""
    return condense_sample(sample.model_copy(update=_UNDIGESTED), log_images=False)


def rules_in_metadata(spec: EvalSpec) -> list[str]:
    """The failure rules that a task declares for itself."""
    declared = (spec.metadata or {}).get(RULES_METADATA, [])
    texts = [declared] if isinstance(declared, str) else declared
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(
            f"the metadata {RULES_METADATA!r} of the task {spec.task} must be text or a list "
            'of texts, such as ["f1<0.5"]'
        )
    return list(texts)
