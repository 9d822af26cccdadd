"""A log's header: all of it as salted digests, and the plan in it as plain names and numbers."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

from counterfoil_core import lossless

from .figures import planned_samples
from .values import Json, digest, escaped, part_name, present, short, spelled

# These have Inspect's own names for members. The names in any other could be users' text.
_TABLES = {
    "eval",
    "eval.config",
    "eval.dataset",
    "eval.model_generate_config",
    "plan",
    "plan.config",
    "results",
    "stats",
}
_LISTS = {"eval.scorers", "results.scores"}
_MAX_LISTED = 200

# How a model is reached, which a retry or a shard may change without changing what it answers.
_CONNECTION = ("*retries", "*timeout", "*connections", "batch", "cache", "cache_prompt")
_DECISIVE = (
    "eval.task",
    "eval.task_args_passed",
    "eval.model",
    "eval.solver_args_passed",
    "eval.dataset.name",
    "eval.model_generate_config.*",
    "eval.scorers*",
    "eval.metrics",
    "plan.config.*",
    "plan.steps",
    "roles",
)
# Inspect merges no shards that differ in these. A retry may, since it works its figures out itself.
_SHARED_BY_SHARDS = ("eval.config.epochs*", "eval.dataset.samples", "eval.headline_metric")
_TELLING = (
    *_SHARED_BY_SHARDS,
    "eval.revision",
    "eval.task_version",
    "eval.task_args",
    "eval.model_args",
    "eval.model_base_url",
    "eval.model_roles",
    "eval.dataset.location",
    "eval.sandbox",
    "eval.config.approval",
    "eval.config.review",
    "eval.config.*_limit",
)
SAMPLE_IDS = "eval.dataset.sample_ids"


def header_parts(header: Json) -> dict[str, str]:
    parts = dict(_walk("", header))
    if isinstance(ids := parts.get(SAMPLE_IDS), list):
        # A retry may shuffle the same samples again.
        parts |= {SAMPLE_IDS: sorted(ids, key=spelled), f"{SAMPLE_IDS}.order": ids}
    return {name: spelled(value) for name, value in parts.items()}


def salted(parts: Mapping[str, str], salt: str) -> dict[str, str]:
    return {name: short(digest(salt, name, text)) for name, text in parts.items()}


def unequal(signed: Mapping[str, str], logged: Mapping[str, str]) -> list[str]:
    return [name for name in sorted({*signed, *logged}) if signed.get(name) != logged.get(name)]


def among(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def is_decisive(name: str, merged: bool = False) -> bool:
    """Whether samples that ran under two values of this part cannot be one eval."""
    decisive = _DECISIVE + _SHARED_BY_SHARDS * merged
    return among(name, decisive) and not among(name.rpartition(".")[2], _CONNECTION)


def is_telling(name: str) -> bool:
    """Whether a reader should hear of a change, which a fix to the task's code also makes."""
    return among(name, _TELLING)


def plan_of(header: Json) -> Json:
    """What an eval set out to do. Arguments and prompts are in the digests alone."""
    spec, plan = header["eval"], header.get("plan") or {}
    settings = {**spec.get("model_generate_config", {}), **plan.get("config", {})}
    revision = spec.get("revision") or {}
    facts = {
        "task_version": spec.get("task_version"),
        "commit": revision.get("commit"),
        "dirty": revision.get("dirty"),
        "packages": spec.get("packages"),
        "roles": {
            role: [model["model"] for model in (given if isinstance(given, list) else [given])]
            for role, given in (spec.get("model_roles") or {}).items()
        },
        "solvers": [step["solver"] for step in plan.get("steps", ())],
        "scorers": score_names(spec),
        "settings": {name: v for name, v in settings.items() if isinstance(v, int | float)},
        "dataset": spec["dataset"].get("name"),
        "dataset_samples": spec["dataset"].get("samples"),
        "epochs": spec["config"].get("epochs") or 1,
        "planned": planned_samples(header),
    }
    return dict(lossless(present(facts)))


def score_names(spec: Json) -> list[str]:
    """The names that the task's scorers give their scores. Inspect numbers a repeated one."""
    names: list[str] = []
    for scorer in spec.get("scorers") or ():
        base = name = escaped(scorer.get("score_name") or scorer["name"].rpartition("/")[2])
        number = 0
        while name in names:
            number += 1
            name = f"{base}{number}"
        names.append(name)
    return names


def _walk(prefix: str, table: Json) -> Iterator[tuple[str, Any]]:
    for member, value in present(table).items():
        name = prefix + part_name(member)
        if name in _TABLES and isinstance(value, dict):
            yield from _walk(name + ".", value)
        elif name in _LISTS and isinstance(value, list) and len(value) <= _MAX_LISTED:
            yield from ((f"{name}[{index}]", item) for index, item in enumerate(value))
        else:
            yield name, value
