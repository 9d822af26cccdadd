"""An eval's metrics, and the counts of samples that they rest on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from .values import Json, escaped

MAX_FIGURES = 2000
MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class Figure:
    """One metric, named `scorer/metric`. A value that is not a finite number is None.

    `samples` is how many went into it, after epochs were reduced. `recomputed` says that an audit
    got the same value from the log's scores.
    """

    name: str
    value: float | None
    samples: int | None = None
    recomputed: bool = False

    @property
    def shown(self) -> str:
        return "NaN" if self.value is None else format(self.value, ".6g")

    def __str__(self) -> str:
        return f"{self.name} {self.shown}"


@dataclass(frozen=True)
class Counts:
    """Each epoch of a sample counts once. `unscored` includes the samples that never ran."""

    planned: int
    scored: int
    errored: int
    unscored: int

    @classmethod
    def of(cls, planned: int, scored: int, errored: int) -> "Counts":
        return cls(planned, scored, errored, max(0, planned - scored - errored))

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in vars(self).items())


def figures_of(results: Json | None) -> list[Figure]:
    """The metrics in the `results` member of a log, with its headline first."""
    headline = (results or {}).get("headline")
    wanted = headline and [headline.get(name) for name in ("scorer", "score", "reducer", "metric")]
    figures, first = [], None
    for name, score, metric in _metrics(results):
        place = [score.get("scorer"), score.get("name"), score.get("reducer")]
        wanted = wanted or [*place, next(iter(score["metrics"]))]
        if [*place, metric] == wanted:
            first = name
        value = score["metrics"][metric].get("value")
        if not isinstance(value, int | float | None):
            # Inspect would read the text "0.9" as a number.
            raise ValueError(f"the value of {name} is not a number")
        finite = float(value) if value is not None and math.isfinite(value) else None
        figures.append(Figure(name, finite, score.get("scored_samples")))
    return sorted(figures, key=lambda figure: figure.name != first)


def captions_of(results: Json | None) -> dict[str, tuple[object, object]]:
    """What Inspect shows beside each figure: the metric's own name, and the samples left out."""
    return {
        name: (score["metrics"][metric].get("name"), score.get("unscored_samples") or 0)
        for name, score, metric in _metrics(results)
    }


def _metrics(results: Json | None) -> Iterator[tuple[str, Json, str]]:
    """The name of each figure, the entry of `scores` that has it, and its key there."""
    names: set[str] = set()
    for score in (results or {}).get("scores") or ():
        scorer, key = score.get("scorer"), score.get("name")
        for metric in sorted(score.get("metrics") or {}):
            path = [scorer, key != scorer and key, score.get("reducer"), metric]
            name = escaped("/".join(str(step) for step in path if step))[:MAX_NAME_LENGTH]
            while name in names:
                name += f"#{len(names) + 1}"
            names.add(name)
            yield name, score, metric


def planned_samples(header: Json) -> int:
    spec = header["eval"]
    dataset = spec.get("dataset") or {}
    epochs = (spec.get("config") or {}).get("epochs") or 1
    total = (header.get("results") or {}).get("total_samples") or header.get("total_samples")
    chosen = len(dataset.get("sample_ids") or ()) * epochs
    return int(max(total or 0, chosen) or (dataset.get("samples") or 0) * epochs)


def is_scored(values: Json) -> bool:
    """Inspect gives NaN to a sample that a scorer could not judge."""
    return any(not (isinstance(value, float) and math.isnan(value)) for value in values.values())
