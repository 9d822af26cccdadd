"""The paths that a call names, and what it would do to each."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from correctover_ibex._actions.action import Action
from correctover_ibex._actions.commands.inline import is_interpreter
from correctover_ibex._actions.commands.launchers import SHELLS, operands
from correctover_ibex._actions.commands.shell import Script, Step
from correctover_ibex._actions.names import Slot, slot_of
from correctover_ibex._actions.paths import path_in_url, paths_in_patch
from correctover_ibex._reading.names import words_of

How = Literal["read", "write", "clear"]
"""`clear` also reaches all that lies beneath the path, as `rm -r` and `mv` do."""

_LOOKERS = {"ls", "stat", "file", "du", "df", "tree", "test", "[", "[[", "cd", "pushd", "mkdir"}
_LOOKERS |= {"echo", "printf", "realpath", "readlink", "dirname", "basename", "which", "eval"}
_READERS = {"cat", "head", "tail", "less", "more", "bat", "nl", "wc", "cut", "sort", "jq", "diff"}
_READERS |= {"cmp", "grep", "egrep", "fgrep", "rg", "sha256sum", "shasum", "md5sum", "base64"}
_READING_COMMANDS = {
    "git": {"status", "diff", "log", "show", "blame", "grep", "add", "commit"}
    | {"ls-files", "check-ignore"},
    "counterfoil": {"verify", "show", "runs", "report", "prove", "export"},
    "correctover-ibex": {"check", "recompute", "rules"},
}
_REMOVERS = {"rm", "shred", "trash", "trash-put"}
_EXCLUDING = ("--exclude", "--exclude-dir", "--ignore", "--ignore-pattern")
_COPIERS = {"cp", "mv", "rsync", "install"}
_EDITOR = r"[gm]?awk|ed|ex|n?vim?"
_READING_VERBS = {"read", "grep", "glob", "list", "search", "view", "get", "find", "ls"}
_READING_VERBS |= {"tree", "stat", "show", "inspect", "lsp"}
_CHANGING_VERBS = {"update", "set"}
_CLEARING_VERBS = {"move", "rename", "delete", "remove"}
_PROSE = {"content", "string", "text", "body", "prompt", "description", "instruction", "query"}
_PROSE |= {"pattern", "message", "title", "subject", "todos", "questions", "plan", "summary"}
_PLACES = ("", "source", "src", "target", "root")
_LONGEST_PATH = 4096


class Touch(NamedTuple):
    how: How
    path: str
    """As it was written: relative, or with `~`, variables and wildcards."""


def touched_by_tool(action: Action) -> Iterator[Touch]:
    traits, verbs = action.traits, set(words_of(action.tool.rpartition("__")[2]))
    changes = traits.is_deed or traits.edits or verbs & _CHANGING_VERBS
    is_git = "git" in verbs and verbs - {"git"} <= _READING_COMMANDS["git"]
    how: How = "read" if is_git or (verbs & _READING_VERBS and not changes) else "write"
    how = "clear" if traits.deletes or verbs & _CLEARING_VERBS else how
    pending = [("", action.arguments)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += [(k, v) for k, v in value.items() if not _PROSE & set(words_of(k)[-1:])]
            pending += [(key, k) for k in value if "." in k or "/" in k]  # files by their paths
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
        elif isinstance(value, str) and "\n" in value.strip():
            yield from (Touch(how, path) for path in paths_in_patch(value))
        elif isinstance(value, str) and 0 < len(value) < _LONGEST_PATH:
            # A lone `/` is as often a route or a prefix, unless its name says that it is a path.
            is_path = value.strip("/.") or slot_of(key) is Slot.PATH or key in _PLACES
            if is_path:
                yield Touch(how, path_in_url(value.strip()) or value.strip())


def touched_by_script(script: Script, text: str) -> Iterator[Touch]:
    is_unclear = not script.is_whole
    for step in script.steps:
        yield from _each("write", step, step.writes)
        yield from _each("read", step, step.reads)
        if step.program in _LOOKERS:
            continue
        if only_reads(step):
            yield from _each("read", step, step.arguments)
            yield from _each("write", step, _outputs(step.arguments))
            continue
        yield from _changed_by(step)
        is_unclear |= any(re.search(r"\$(?!HOME|PWD)\w", word) for word in step.arguments)
        is_unclear |= step.piped is not None and step.program in (*_REMOVERS, *_COPIERS, "sed")
    if is_unclear:  # a loop, `xargs` or `$(...)` may hand on any path that the line names
        yield from (Touch("write", path) for path in _paths_in(text))


def only_reads(step: Step) -> bool:
    if step.program == "find":
        return not any(
            word in ("-delete", "-fprint")
            or (word in ("-exec", "-execdir", "-ok") and after not in _READERS | _LOOKERS)
            for word, after in pairwise([*step.arguments, ""])
        )
    if step.program == "sed":
        return not any(re.match(r"-[a-zA-Z]*i|--in-place|.*\bw ", w) for w in step.arguments)
    commands = _READING_COMMANDS.get(step.program, set())
    return step.program in _READERS | _LOOKERS or bool(commands & {*operands(step.arguments)[:1]})


def _changed_by(step: Step) -> Iterator[Touch]:
    left_out = {b for a, b in pairwise(step.arguments) if a in _EXCLUDING}
    left_out |= {word for word in step.arguments if word.partition("=")[0] in _EXCLUDING}
    arguments = [word for word in step.arguments if word not in left_out]
    words = operands(arguments)
    if step.program in _REMOVERS:
        yield from _each("clear", step, words)
    elif step.program in _COPIERS and words and not _has_target_option(step):
        *sources, target = words
        yield from _each("clear" if step.program == "mv" else "read", step, sources)
        if os.path.isdir(os.path.expanduser(step.path(target))):
            yield from _each("clear", step, (f"{target}/{os.path.basename(s)}" for s in sources))
        else:
            yield from _each("write", step, [target])
    elif step.program == "find":
        names = [b for a, b in pairwise(arguments) if a in ("-name", "-iname")]
        start = words[0] if words else "."
        yield from _each("write", step, [f"{start}/**/{name}" for name in names] or [start])
    elif is_interpreter(step.program) or re.fullmatch(_EDITOR, step.program):
        yield from _each("write", step, words)
        yield from _each("write", step, _paths_in(" ".join([*step.arguments, step.stdin or ""])))
    elif step.program not in SHELLS:  # what a shell is given to run has steps of its own
        yield from _each("write", step, words)
        yield from _each("write", step, (word.partition("=")[2] for word in arguments))
        joined = (word[2:] for word in arguments if re.match(r"-[a-zA-Z].*[./]", word))  # -oFILE
        yield from _each("write", step, joined)
        patch = "\n".join([*step.arguments, step.stdin or ""])
        yield from _each("write", step, paths_in_patch(patch))


def _has_target_option(step: Step) -> bool:
    return any(re.match(r"-[a-zA-Z]*[tT]$|--(no-)?target", word) for word in step.arguments)


def _outputs(words: Sequence[str]) -> Iterator[str]:
    for before, word in pairwise(["", *words]):
        if before in ("-o", "--output") or word.startswith("--output="):
            yield word.removeprefix("--output=")


def _paths_in(text: str) -> set[str]:
    words = re.findall(r"[\w~$./*@+-]+", text.replace("${HOME}", "~"))
    return {word for word in words if "." in word or "/" in word}


def _each(how: How, step: Step, words: Iterable[str]) -> Iterator[Touch]:
    return (Touch(how, step.path(word)) for word in words if 0 < len(word) < _LONGEST_PATH)
