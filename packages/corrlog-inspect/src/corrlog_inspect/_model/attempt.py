"""Which eval a log or a record speaks of."""

from dataclasses import dataclass

from .values import Json, escaped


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
    def of(cls, spec: Json) -> "Attempt":
        """`spec` is the `eval` member of a log."""

        def text(name: str) -> str:
            return escaped(str(spec.get(name) or ""))

        return cls(
            model=text("model"),
            task=text("task"),
            task_id=text("task_id") or text("eval_id"),
            eval_id=text("eval_id"),
            run_id=text("run_id"),
            eval_set_id=text("eval_set_id") or None,
            created=text("created"),
        )
