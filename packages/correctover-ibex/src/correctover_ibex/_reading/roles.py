"""What a tool does, which tells an error that it reports from an error that it quotes."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Any


class Role(Enum):
    RUNS = auto()
    """Runs a command or code: whatever it prints is about its own work."""
    ACTS = auto()
    """Does something else, or something unknown."""
    FETCHES = auto()
    """Returns a record or a page."""
    QUOTES = auto()
    """Returns files or search hits."""
    PRINTS = auto()
    """Returns text that may say anything: a log, a translation, the output of `cat`."""


# The first line with a word of the tool's name gives its role.
_ROLE_WORDS = [
    (
        Role.PRINTS,
        "logs log console tail journal translate summarize summarise transcribe ocr paraphrase",
    ),
    (Role.QUOTES, "read search grep rg cat view diff blame retrieve retriever docs documentation"),
    (Role.QUOTES, "explain wikipedia recall"),
    (Role.FETCHES, "get list fetch lookup describe sql query"),
    (Role.RUNS, "bash sh shell terminal powershell cmd exec execute run python repl interpreter"),
    (Role.RUNS, "eval pytest test tests build compile deploy install make npm cargo terraform"),
    (Role.ACTS, "create add update set put post send write edit delete remove cancel close"),
    (Role.FETCHES, "look find show select load open browse browser navigate visit scrape crawl"),
    (Role.FETCHES, "download http web status details info ask answer issue ticket thread history"),
]
_DEEDS = {"create", "add", "update", "set", "put", "post", "send", "write", "edit", "delete", "pay"}
_DEEDS |= {"remove", "cancel", "move", "book", "reserve", "schedule", "transfer", "buy", "purchase"}
_DEEDS |= {"submit", "register", "upload", "assign", "invite"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[\u3040-\u9fff\uac00-\ud7af]+")
_COMMAND_KEYS = ("command", "cmd", "commands", "script", "command_line", "CommandLine")
_FILE_KEYS = frozenset({"path", "file", "file_path", "filePath", "filename", "target_file"})
_LOG_FILE = re.compile(r"(?i)\blogs?\b|\.(?:out|err)$|error|crash|trace|stderr")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\.|\d?>&\d""")
_SEPARATOR = re.compile(r"[|;&\n]+|\$\(|`|-exec(?:dir)?\b")
_PRINTER = re.compile(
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
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any spelling: `getUserID` has get, user and id."""
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def role_of_name(name: str) -> Role:
    words = set(words_of(name))
    roles = (role for role, known in _ROLE_WORDS if words.intersection(known.split()))
    return next(roles, Role.ACTS)


def names_a_deed(name: str) -> bool:
    """Whether the tool is known to change something, where `check_room` may only be asking."""
    words = words_of(name)
    return role_of_name(name) is Role.ACTS and "check" not in words and bool(_DEEDS & set(words))


def names_a_file(arguments: Any) -> bool:
    return isinstance(arguments, dict) and not _FILE_KEYS.isdisjoint(arguments)


def command_of(name: str, arguments: Any) -> str | None:
    if isinstance(arguments, dict):
        for key in _COMMAND_KEYS:
            command = arguments.get(key)
            if isinstance(command, str):
                return command
            if isinstance(command, list | tuple):
                return re.sub(r"^\S*sh -l?c ", "", " ".join(map(str, command)))
        arguments = arguments.get("input")
    return arguments if isinstance(arguments, str) and role_of_name(name) is Role.RUNS else None


def role_of(name: str, arguments: Any) -> Role:
    role = role_of_name(name)
    command = command_of(name, arguments)
    if command in ("view", "str_replace", "insert"):  # an editor, which shows the file
        return Role.QUOTES
    if command is not None:
        return _role_of_command(command)
    if role is Role.ACTS and isinstance(arguments, dict) and "\n" in str(arguments.get("code")):
        return Role.RUNS
    if isinstance(arguments, dict) and role in (Role.FETCHES, Role.QUOTES):
        for key in _FILE_KEYS.intersection(arguments):
            if _LOG_FILE.search(str(arguments[key])[-200:]):
                return Role.PRINTS
            if "file" in words_of(name):
                role = Role.QUOTES
    return role


def _role_of_command(command: str) -> Role:
    if len(command) > _MAX_COMMAND or not _PRINTER.match(command):
        return Role.RUNS
    steps = _SEPARATOR.split(_QUOTED.sub("_", command))
    return Role.PRINTS if all(map(_PRINTER.match, steps)) else Role.RUNS
