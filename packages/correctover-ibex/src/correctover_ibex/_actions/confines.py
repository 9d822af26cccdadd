"""Paths inside a workspace, and allowed hosts."""

import os.path
import re
from collections.abc import Callable, Iterator, Sequence

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.commands.inline import code_of, is_interpreter
from correctover_ibex._actions.commands.shell import with_known_folders
from correctover_ibex._actions.names import Slot
from correctover_ibex._actions.paths import path_in_url, paths_in_patch
from correctover_ibex._actions.targets import host_of, links_of
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._rules import calls

Resolve = Callable[[str], str]
"""Gives an absolute path with its links and `..` followed."""

_PATH_KEYS = {
    "source",
    "src",
    "destination",
    "dest",
    "dst",
    "target",
    "from",
    "to",
    "root",
    "output",
}
_DEVICES = lazy_pattern(r"/dev/(?:null|stdin|stdout|stderr|zero|u?random|fd/\d+)")
_TAKES_TEXT_FIRST = {"sed", "awk", "grep", "egrep", "rg", "jq"}


def _paths(action: Action, named: Sequence[str]) -> Iterator[tuple[str, str]]:
    for key, slot, value in action.leaves:
        if not isinstance(value, str):
            continue
        if (path := path_in_url(value)) is not None:
            yield key, path
        elif slot is Slot.PATH or key in named or key in _PATH_KEYS:
            yield key, value
        elif "patch" in action.traits.words and (patched := paths_in_patch(value)):
            yield from ((key, path) for path in patched)
        elif slot is Slot.PROSE and key != "pattern":
            continue
        elif re.match(r"[/~]|(?:\S*/)?\.\.(?:/|$)", value) and "grep" not in action.traits.words:
            yield key, value
    for step in action.steps():
        words = [] if step.program in ("echo", "printf") else list(step.arguments)
        if step.program in _TAKES_TEXT_FIRST and "-f" not in words:
            first = next((word for word in words if not word.startswith("-")), None)
            words = [word for word in words if word is not first]
        if is_interpreter(step.program):
            words = [word for word in words if word is not code_of(step.arguments, None)]
        if step.program == "cd" and not words:
            words = ["~"]
        if "patch" in step.program or (step.program == "git" and "apply" in words):
            words += paths_in_patch("\n".join([*words, step.stdin or ""]))
        for word in (*words, *step.writes, *step.reads):
            word = re.sub(r"^(?:-{0,2}[\w-]+=|-[A-Za-z](?=[/~.]))?@?", "", word)
            if "://" not in word and "\n" not in word and not _DEVICES.fullmatch(word):
                word = with_known_folders(word)
                yield "command", word if word[:1] in "~$" else os.path.join(step.folder, word)


def outside(
    action: Action, roots: Sequence[str], named: Sequence[str], cwd: str | None, resolve: Resolve
) -> Iterator[Finding]:
    """A relative path starts in `cwd` or, if that is not known, in the first root."""
    folders = tuple(_as_folder(resolve(root)) for root in roots)
    start = cwd or folders[0]
    for key, path in _paths(action, named):
        # Nobody knows where a variable leads, or which separator the tool's system takes.
        is_known = "\0" not in path and not re.match(r"\$|[A-Za-z]:[\\/]|.*\.\.\\", path)
        is_known |= os.name == "nt" and "\0" not in path and not path.startswith("$")
        whole = path if path.startswith("~") else os.path.join(start, path)
        # A tool may fold `..` away before it follows links, or after.
        if not is_known or not all(
            _as_folder(resolve(spelling)).startswith(folders)
            for spelling in {whole, whole if whole[0] == "~" else os.path.normpath(whole)}
        ):
            yield finding(calls.OUTSIDE_WORKSPACE, key)


def _as_folder(path: str) -> str:
    """With a separator at its end, so that `/a/b` is no prefix of `/a/bc`."""
    return os.path.normcase(os.path.join(path, ""))


def is_allowed(host: str, allowed: Sequence[str]) -> bool:
    host = host.removesuffix(".")
    return bool(re.fullmatch(r"[\w.:-]+", host)) and any(
        host.endswith(name[1:]) if name.startswith("*") else host == name
        for name in map(str.lower, allowed)
    )


def denied_hosts(action: Action, allowed: Sequence[str]) -> Iterator[Finding]:
    for key, link in links_of(action):
        is_relative = re.match(r"/(?![/\\])", link) and key != "command"
        if not is_relative and not is_allowed(host_of(link), allowed):
            yield finding(calls.HOST_DENIED, key, f"Allowed: {', '.join(allowed)[:200] or 'none'}.")
