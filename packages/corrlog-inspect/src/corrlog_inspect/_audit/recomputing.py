"""Working an eval's metrics out again from its scores, with Inspect's own code.

Nothing that a log names is imported: a metric counts only if it is already registered.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

from inspect_ai.log import EvalLog, EvalSpec, recompute_metrics
from inspect_ai.scorer import Score, mean_score

from .._logs.files import value_hash
from .._logs.scan import Scan
from .._model.figures import Figure, captions_of, figures_of
from .._model.values import Json, as_logged, spelled

_NONE: Json = {}
_REDUCER = re.compile(r"mean|median|mode|max|(at_least|pass_at|pass_k)_[0-9]+")


@dataclass
class Recomputation:
    """`whole` says that every metric could be built, and `exact` that the log has all they need.

    A log names a function among a metric's options, or a reducer, without saying what it does.
    """

    figures: dict[str, Figure] = field(default_factory=dict)
    reduced: dict[tuple[str, str | None], int] = field(default_factory=dict)
    captions: dict[str, tuple[object, object]] = field(default_factory=dict)
    headline: str | None = None
    whole: bool = False
    exact: bool = False

    def confirms(self, figure: Figure) -> bool:
        again = self.figures.get(figure.name)
        if again is None or figure.samples not in (None, again.samples):
            return False
        if figure.value is None or again.value is None:
            return figure.value == again.value
        return math.isclose(figure.value, again.value, rel_tol=1e-9, abs_tol=1e-12)


@dataclass(slots=True)
class _Sample:
    """What Inspect reads of a sample to work out metrics."""

    id: object
    epoch: int
    error: bool | None
    scores: dict[str, Score]
    metadata: Json | None


def recompute(scan: Scan) -> Recomputation:
    spec = scan.header["eval"]
    lists = [owner.get("metrics") for owner in (spec, *(spec.get("scorers") or ()))]
    declared = list(_definitions(lists))
    # Inspect's own metrics and reducers read only values, and metadata that an option names.
    reducers = spec["config"].get("epochs_reducer") or ()
    lean = all(map(_is_inspects, declared)) and all(map(_REDUCER.fullmatch, reducers))
    samples = _samples(scan, declared, lean)
    wanted = {spelled(definition) for definition in declared}
    usable = {text for text in wanted if "bootstrap" not in text}
    found = _without_reductions(scan, samples, usable) if lean else None
    if not (found := found or _results(scan, samples, usable)):
        usable = {text for text in usable if _results(scan, samples, {text})}
        if not (found := _results(scan, samples, usable)):
            return Recomputation()
    found.whole = usable == wanted and "scorers" in spec
    if not all(found.confirms(f) for f in scan.every_figure if f.name in found.figures):
        # A metric that draws at random disagrees with itself too.
        again = _results(scan, samples, usable) or Recomputation()
        steady = {name: f for name, f in found.figures.items() if again.confirms(f)}
        found.figures, found.whole = steady, found.whole and steady == found.figures
    found.exact = (
        all(_is_inspects(definition) and not definition.get("options") for definition in declared)
        and not spec["config"].get("epochs_reducer")
        and (spec.get("packages") or {}).get("inspect_ai") == version("inspect-ai")
    )
    return found


def _without_reductions(
    scan: Scan, samples: list[_Sample], metrics: set[str]
) -> Recomputation | None:
    """The usual case in a fifth of the memory, if it confirms every figure that it gives.

    With one epoch, Inspect still reduces each sample's score, to 3 kB of objects. Few scores are
    distinct, so each of those is reduced here, once.
    """
    config = scan.header["eval"]["config"]
    if scan.merged or config.get("epochs_reducer") is not None or config.get("epochs", 1) != 1:
        return None
    mean, distinct = mean_score(), {id(sample.scores): sample.scores for sample in samples}
    try:
        means = {key: {n: mean([s]) for n, s in scores.items()} for key, scores in distinct.items()}
    except ValueError:
        return None
    reduced = [replace(sample, scores=means[id(sample.scores)]) for sample in samples]
    found = _results(scan, reduced, metrics, reduce=False)
    stated = {figure.name: figure for figure in scan.every_figure}
    agrees = found and all(
        name in stated and found.confirms(stated[name]) for name in found.figures
    )
    return found if agrees else None


def _results(
    scan: Scan, samples: list[Any], metrics: set[str], reduce: bool = True
) -> Recomputation | None:
    try:
        log = EvalLog(eval=EvalSpec.model_validate(_keeping(scan.header["eval"], metrics)))
        if not reduce:
            log.eval.config.epochs_reducer = []
        log.samples = samples
        recompute_metrics(log)
    except Exception:
        # Metrics are anyone's code. One that fails confirms nothing, and the audit says so.
        return None
    figures = figures_of(results := as_logged(log.results))
    found = Recomputation({f.name: f for f in figures}, captions=captions_of(results))
    found.headline = figures[0].name if figures else None
    for reduction in (log.reductions or ()) if scan.merged else ():
        values = (as_logged(score) for score in reduction.samples)
        found.reduced[reduction.scorer, reduction.reducer] = sum(map(value_hash, values))
    return found


def _samples(scan: Scan, metrics: list[Json], lean: bool) -> list[_Sample]:
    options = spelled([metric.get("options") for metric in metrics])
    shared: dict[str, dict[str, Score]] = {}
    samples = []
    for row, _, scores, metadata in scan.samples():
        if lean:
            metadata = {name: value for name, value in metadata.items() if spelled(name) in options}
            scores = {
                name: {"value": score["value"], "reason": score.get("reason")}
                for name, score in scores.items()
            }
        if (text := spelled(scores)) not in shared:
            shared[text] = {name: Score.model_validate(score) for name, score in scores.items()}
        samples.append(
            _Sample(row.id, row.epoch, row.errored or None, shared[text], metadata or _NONE)
        )
    return sorted(samples, key=lambda sample: sample.epoch)


def _is_inspects(definition: Json) -> bool:
    nested = spelled(definition.get("options"))
    ours = nested.count('"name":"inspect_ai/') == nested.count('"name":')
    return bool(definition["name"].startswith("inspect_ai/") and ours)


def _definitions(value: Any) -> Iterator[Json]:
    """The metrics in a task's or a scorer's lists, which may be in tables by a score's keys."""
    if isinstance(value, list):
        for item in value:
            yield from _definitions(item)
    elif _is_definition(value):
        yield value
    elif isinstance(value, dict):
        yield from _definitions(list(value.values()))


def _is_definition(value: object) -> bool:
    return isinstance(value, dict) and isinstance(value.get("name"), str)


def _keeping(spec: Json, built: set[str]) -> Json:
    def kept(value: Any) -> Any:
        if isinstance(value, list):
            return [kept(v) for v in value if not _is_definition(v) or spelled(v) in built]
        if isinstance(value, dict) and not _is_definition(value):
            return {key: kept(item) for key, item in value.items()}
        return value

    scorers = [{**s, "metrics": kept(s.get("metrics"))} for s in spec.get("scorers") or ()]
    return {**spec, "scorers": scorers, "metrics": kept(spec.get("metrics"))}
