"""Remark and reading eval logs, wherever Inspect can."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from inspect_ai.log import list_eval_logs, read_eval_log

from counterfoil_core import InputError

from .._model.outcomes import Attempt, Outcome, rules_in_metadata

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Log:
    name: str
    attempt: Attempt
    rules: list[str]
    outcomes: list[Outcome]
    finished: bool
    keeps_samples: bool
    completed: int
    merged: bool


def read_logs(
    locations: Location | Iterable[Location], on_log: Callable[[str], None] | None
) -> list[Log]:
    """Every log named or in a folder named, earliest attempt first."""
    if isinstance(locations, str | os.PathLike):
        locations = [locations]
    names = dict.fromkeys(name for place in locations for name in _find(os.fspath(place)))
    if not names:
        raise InputError("no eval log was given")
    logs = []
    for name in names:
        if on_log:
            on_log(name)
        logs.append(_read(name))
    return sorted(logs, key=lambda log: (log.merged, log.attempt.created, log.name))


def _find(location: str) -> list[str]:
    if location.endswith((".eval", ".json")) and not os.path.isdir(location):
        return [_short(location)]
    try:
        found = list_eval_logs(location)
    except Exception as error:
        raise InputError(f"cannot list the eval logs in {location}: {_cause(error)}") from error
    if not found:
        raise InputError(f"{location} is neither an eval log nor a folder that holds one")
    return [_short(info.name) for info in found]


def _short(name: str) -> str:
    """One spelling for each local file, so that a log given twice is read once."""
    path = name.removeprefix("file://")
    if "://" in path or not os.path.exists(path):
        return name
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep)


def _read(name: str) -> Log:
    try:
        log = read_eval_log(name)
    except Exception as error:
        # Inspect lets through whatever its zip, JSON and storage libraries raise.
        form = " (UTF-8 with no BOM)" if name.endswith(".json") else ""
        raise InputError(f"cannot read {name} as an eval log{form}: {_cause(error)}") from error
    attempt = Attempt.of(log.eval)
    return Log(
        name=name,
        attempt=attempt,
        rules=rules_in_metadata(log.eval),
        outcomes=[Outcome.of(sample, attempt) for sample in log.samples or ()],
        finished=log.status != "started",
        keeps_samples=bool(log.samples) or log.eval.config.log_samples is not False,
        completed=log.results.completed_samples if log.results else 0,
        merged=log.eval.shards is not None,
    )


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error).partition("\n")[0][:200] or type(error).__name__
