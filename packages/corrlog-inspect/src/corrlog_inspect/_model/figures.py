"""An eval's metrics, and the counts of samples that they rest on."""

import math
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

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in vars(self).items())


def figures_of(results: Json | None) -> list[Figure]:
    """The metrics in the `results` member of a log, with its headline first."""
    headline = (results or {}).get("headline") or {}
    wanted = [headline.get(name) for name in ("scorer", "score", "reducer", "metric")]
    figures: dict[str, Figure] = {}
    first: str | None = None
    for score in (results or {}).get("scores") or ():
        scorer, key, reducer = score.get("scorer"), score.get("name"), score.get("reducer")
        metrics = score.get("metrics") or {}
        if not (headline or figures):
            wanted = [scorer, key, reducer, next(iter(metrics), None)]
        for metric, measured in sorted(metrics.items()):
            path = [scorer, key != scorer and key, reducer, metric]
            name = escaped("/".join(str(step) for step in path if step))[:MAX_NAME_LENGTH]
            if name in figures:
                name += f"#{len(figures) + 1}"
            value = measured.get("value")
            finite = isinstance(value, int | float) and math.isfinite(value)
            figures[name] = Figure(
                name, float(value) if finite else None, score.get("scored_samples")
            )
            if [scorer, key, reducer, metric] == wanted:
                first = name
    return sorted(figures.values(), key=lambda figure: figure.name != first)[:MAX_FIGURES]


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
