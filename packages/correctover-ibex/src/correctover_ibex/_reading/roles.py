"""What a tool does, which tells an error that it reports from an error that it quotes."""

import re
from functools import lru_cache
from typing import Any, Literal

from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.names import words_of_tool

Role = Literal[
    "runs",  # a command or code: whatever it prints is about its own work
    "acts",  # does something else, or something unknown
    "fetches",  # returns a record or a page
    "searches",  # returns search hits or documents
    "reads_files",  # returns what a file holds
    "prints",  # returns text that may say anything: a log, a translation, the output of `cat`
]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RUNNERS = _words(
    "bash sh shell terminal powershell cmd exec execute run python repl interpreter eval pytest "
    "test tests build compile deploy install make npm cargo terraform"
)
# The first line with a word of the tool's name gives its role.
_ROLE_WORDS: list[tuple[Role, frozenset[str]]] = [
    ("prints", _words("tail translate summarize summarise transcribe ocr paraphrase")),
    ("searches", _words("read search grep rg cat view diff blame retrieve retriever docs")),
    ("searches", _words("documentation explain wikipedia recall")),
    ("fetches", _words("get list fetch lookup describe sql query")),
    ("runs", _RUNNERS),
    (
        "acts",
        _words("create add update set put post send write edit delete remove cancel close"),
    ),
    ("fetches", _words("look find show select load open browse browser navigate visit scrape")),
    ("fetches", _words("crawl download http web status details info ask answer issue ticket")),
    ("fetches", _words("thread history")),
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
_COMMANDING = frozenset(_COMMAND_KEYS)
FILE_KEYS = frozenset({"path", "file", "file_path", "filePath", "filename", "target_file"})
FILE_KEYS |= {"paths", "files", "file_name", "fileName", "filepath", "absolute_path", "uri"}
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
        return "acts" if _RUNNERS.isdisjoint(words) else "runs"
    is_log = words[-1:] and (words[-1] in _LOGS or not (_LOOKS | _OF_A_LOG).isdisjoint(words))
    if is_log and not _LOGS.isdisjoint(words):
        return "prints"
    return next((role for role, known in _ROLE_WORDS if not known.isdisjoint(words)), "acts")


def files_named(arguments: Any) -> list[str]:
    """The paths in a call's arguments."""
    if not isinstance(arguments, dict) or FILE_KEYS.isdisjoint(arguments):
        return []
    given = [arguments[key] for key in FILE_KEYS.intersection(arguments)]
    paths = [path for value in given for path in (value if isinstance(value, list) else [value])]
    return [path for path in paths if isinstance(path, str) and not path.startswith("http")]


def command_of(name: str, arguments: Any) -> str | None:
    if isinstance(arguments, dict):
        for key in () if _COMMANDING.isdisjoint(arguments) else _COMMAND_KEYS:
            command = arguments.get(key)
            if isinstance(command, str):
                return command
            if isinstance(command, list | tuple):
                return re.sub(r"^\S*sh -l?c ", "", " ".join(map(str, command)))
        arguments = arguments.get("input")
    return arguments if isinstance(arguments, str) and role_of_name(name) == "runs" else None


def role_of(name: str, arguments: Any, command: str | None, reads_only: bool | None) -> Role:
    """`reads_only` is what the tool's host declares, which counts before its name."""
    if command in ("view", "str_replace", "insert"):  # an editor, which shows the file
        return "searches"
    if command is not None:
        return _role_of_command(command)
    role = role_of_name(name)
    if role != "runs" and reads_only is False:
        role = "acts"
    elif role == "acts" and reads_only:
        role = "fetches"
    if role == "acts":
        has_code = isinstance(arguments, dict) and "code" in arguments
        return "runs" if has_code and "\n" in str(arguments["code"]) else role
    if role in ("fetches", "searches") and files_named(arguments):
        words = words_of_tool(name)
        is_reader = not _FILE_WORDS.isdisjoint(words) and _NO_READER.isdisjoint(words)
        return "reads_files" if is_reader else role
    return role


def _role_of_command(command: str) -> Role:
    prints = _PRINTER.match
    if len(command) > _MAX_COMMAND or not prints(command):
        return "runs"
    steps = _SEPARATOR.split(_QUOTED.sub("_", command))
    return "prints" if all(map(prints, steps)) else "runs"
