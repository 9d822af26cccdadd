"""Finding eval logs, wherever Inspect can."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

from inspect_ai._util.file import file, filesystem
from inspect_ai.log import list_eval_logs

from counterfoil_core import InputError

from .json_stream import JsonStream, RepeatedName

Location = str | os.PathLike[str]


def find_logs(locations: Location | Iterable[Location]) -> list[str]:
    """Every log that is named or in a folder that is named, once."""
    if isinstance(locations, str | os.PathLike):
        locations = [locations]
    names = dict.fromkeys(name for place in locations for name in _find(os.fspath(place)))
    if not names:
        raise InputError("no eval log was given")
    return list(names)


def find_log(location: Location) -> str:
    name, *others = find_logs(location)
    if others:
        raise InputError(f"{os.fspath(location)} holds {len(others) + 1:,} logs; name one")
    return name


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Zip, JSON and storage libraries each raise their own errors, and so does a malformed log."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        form = " (UTF-8 with no BOM)" if name.endswith(".json") else ""
        raise InputError(f"cannot read {name} as an eval log{form}: {_cause(error)}") from error


def _find(location: str) -> list[str]:
    if location.endswith((".eval", ".json")) and not os.path.isdir(location):
        return [_short(location)]
    try:
        found = dict.fromkeys(info.name for info in list_eval_logs(location))
        found |= dict.fromkeys(_renamed_logs(location, found))
    except Exception as error:
        raise InputError(f"cannot list the eval logs in {location}: {_cause(error)}") from error
    if not found:
        raise InputError(f"{location} is neither an eval log nor a folder that holds one")
    return [_short(name) for name in found]


def _renamed_logs(folder: str, found: Container[str]) -> Iterator[str]:
    """Inspect lists a `.json` log only if its name starts with a date, but opens any by name."""
    store = filesystem(folder)
    for info in store.ls(folder, recursive=True) if store.exists(folder) else ():
        if info.type == "file" and info.name.endswith(".json") and info.name not in found:
            with file(info.name, "rb") as source:
                if _is_log(JsonStream(source)):
                    yield info.name


def _is_log(stream: JsonStream) -> bool:
    try:
        for name in stream.members():
            value = stream.value()
            if name == "eval" and isinstance(value, dict) and {"task", "model"} <= value.keys():
                return True
    except RepeatedName:
        return True
    except (ValueError, RecursionError):
        pass
    return False


def _short(name: str) -> str:
    """One spelling for each local file, so that a log given twice is read once."""
    path = name.removeprefix("file://")
    if "://" in path or not os.path.exists(path):
        return name
    return os.path.abspath(path).removeprefix(os.getcwd() + os.sep)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    if isinstance(error, KeyError):
        return f"it lacks {error}"[:200]
    return str(error).partition("\n")[0][:200] or type(error).__name__
