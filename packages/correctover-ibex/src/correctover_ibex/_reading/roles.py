"""What a tool does, which tells an error that it reports from an error that it quotes."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Any

from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.names import words_of_tool


class Role(StrEnum):
    RUNS = "runs"
    """Runs a command or code: whatever it prints is about its own work."""
    ACTS = "acts"
    """Does something else, or something unknown."""
    FETCHES = "fetches"
    """Returns a record or a page."""
    QUOTES = "searches"
    """Returns search hits or documents."""
    READS = "reads_files"
    """Returns what a file holds."""
    PRINTS = "prints"
    """Returns text that may say anything: a log, a translation, the output of `cat`."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RUNNERS = _words(
    "bash sh shell terminal powershell cmd exec execute run python repl interpreter eval pytest "
    "test tests build compile deploy install make npm cargo terraform"
)
# The first line with a word of the tool's name gives its role.
_ROLE_WORDS = [
    (Role.PRINTS, _words("tail translate summarize summarise transcribe ocr paraphrase")),
    (Role.QUOTES, _words("read search grep rg cat view diff blame retrieve retriever docs")),
    (Role.QUOTES, _words("documentation explain wikipedia recall")),
    (Role.FETCHES, _words("get list fetch lookup describe sql query")),
    (Role.RUNS, _RUNNERS),
    (
        Role.ACTS,
        _words("create add update set put post send write edit delete remove cancel close"),
    ),
    (Role.FETCHES, _words("look find show select load open browse browser navigate visit scrape")),
    (Role.FETCHES, _words("crawl download http web status details info ask answer issue ticket")),
    (Role.FETCHES, _words("thread history")),
]
_DEEDS = _words(
    "create add update set put post send write edit delete pay remove cancel move book reserve "
    "schedule transfer buy purchase submit register upload assign invite append insert clear save"
)
_LOOKS = _words("get list fetch lookup describe read search view show tail retrieve find check")
_LOGS = _words("log logs console journal")
_OF_A_LOG = _words("messages lines output entries events reader viewer query file")
_FILE_WORDS = _words("file files read cat view open resource contents")
_NO_READER = _words("search grep list find info metadata stat status")
_COMMAND_KEYS = ("command", "cmd", "commands", "script", "command_line", "CommandLine")
_FILE_KEYS = frozenset({"path", "file", "file_path", "filePath", "filename", "target_file"})
_FILE_KEYS |= {"paths", "files", "file_name", "fileName", "filepath", "absolute_path", "uri"}
_QUOTED = lazy_pattern(r"""'[^']*'|"[^"]*"|\\.|\d?>&\d""")
_SEPARATOR = lazy_pattern(r"[|;&\n]+|\$\(|`|-exec(?:dir)?\b")
_PRINTER = lazy_pattern(
    r"\s*(?:(?:sudo|xargs|do|then|else|time|-\S+|\w+=\S*)\s+)*+(?:$|#|(?:\S*/)?(?:"
    r"z?cat|bat|tac|head|tail|less|more|nl|sed|g?awk|[efz]?grep|rg|ag|ack|cut|sort|uniq|tr|wc|jq"
    r"|diff|strings|man|ls|tree|find|cd|pwd|echo|printf|true|for|done|fi|journalctl|dmesg|type"
    r"|(?i:Get-Content|Select-String|findstr)"
    r"|git(?: -C \S+| --no-pager)* (?:log|show|diff|grep|blame|status)"
    r"|(?:docker|kubectl|podman|heroku|aws)(?: \S+){0,4}? (?:logs|describe|events)"
    r"|gh (?:issue|pr|run) (?:view|list|diff)"
    r")(?:\s|$))"
)
_MAX_COMMAND = 4096


@lru_cache(maxsize=4096)
def names_a_deed(name: str) -> bool:
    """Whether the name says that the tool changes something: `create_index`, not `get_post`."""
    words = words_of_tool(name)
    if len(words) > 1 and words[0] == "log" and _LOOKS.isdisjoint(words):
        return _OF_A_LOG.isdisjoint(words)
    return _LOOKS.isdisjoint(words) and not _DEEDS.isdisjoint(words)


@lru_cache(maxsize=4096)
def role_of_name(name: str) -> Role:
    words = words_of_tool(name)
    if names_a_deed(name):
        return Role.ACTS if _RUNNERS.isdisjoint(words) else Role.RUNS
    is_log = words[-1:] and (words[-1] in _LOGS or not (_LOOKS | _OF_A_LOG).isdisjoint(words))
    if is_log and not _LOGS.isdisjoint(words):
        return Role.PRINTS
    return next((role for role, known in _ROLE_WORDS if not known.isdisjoint(words)), Role.ACTS)


def files_named(arguments: Any) -> list[str]:
    """The paths in a call's arguments."""
    if not isinstance(arguments, dict) or _FILE_KEYS.isdisjoint(arguments):
        return []
    given = [arguments[key] for key in _FILE_KEYS.intersection(arguments)]
    paths = [path for value in given for path in (value if isinstance(value, list) else [value])]
    return [path for path in paths if isinstance(path, str) and not path.startswith("http")]


def command_of(name: str, arguments: Any) -> str | None:
    if isinstance(arguments, dict):
        for key in () if arguments.keys().isdisjoint(_COMMAND_KEYS) else _COMMAND_KEYS:
            command = arguments.get(key)
            if isinstance(command, str):
                return command
            if isinstance(command, list | tuple):
                return re.sub(r"^\S*sh -l?c ", "", " ".join(map(str, command)))
        arguments = arguments.get("input")
    return arguments if isinstance(arguments, str) and role_of_name(name) is Role.RUNS else None


def role_of(name: str, arguments: Any, command: str | None, reads_only: bool | None) -> Role:
    """`reads_only` is what the tool's host declares, which counts before its name."""
    if command in ("view", "str_replace", "insert"):  # an editor, which shows the file
        return Role.QUOTES
    if command is not None:
        return _role_of_command(command)
    role = role_of_name(name)
    if role is not Role.RUNS and reads_only is False:
        role = Role.ACTS
    elif role is Role.ACTS and reads_only:
        role = Role.FETCHES
    if role is Role.ACTS:
        has_code = isinstance(arguments, dict) and "\n" in str(arguments.get("code"))
        return Role.RUNS if has_code else role
    if role in (Role.FETCHES, Role.QUOTES) and files_named(arguments):
        words = words_of_tool(name)
        is_reader = not _FILE_WORDS.isdisjoint(words) and _NO_READER.isdisjoint(words)
        return Role.READS if is_reader else role
    return role


def _role_of_command(command: str) -> Role:
    prints = _PRINTER.match
    if len(command) > _MAX_COMMAND or not prints(command):
        return Role.RUNS
    steps = _SEPARATOR.split(_QUOTED.sub("_", command))
    return Role.PRINTS if all(map(prints, steps)) else Role.RUNS
