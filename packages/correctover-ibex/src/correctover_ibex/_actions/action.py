"""A call that has not run yet, taken apart once for all the rules."""

import shlex
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from correctover_ibex._actions.commands.effects import contacts
from correctover_ibex._actions.commands.inline import is_interpreter
from correctover_ibex._actions.commands.shell import Script, Step
from correctover_ibex._actions.names import Slot, Traits, slot_of, traits_of
from correctover_ibex._model.rule import Rule
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._reading.places import member

Leaf = tuple[str, Slot, Any]
"""A text or a number, after the name of the member that it is under and what that name says."""

_COMMAND_KEYS = {"command", "cmd", "commands", "command_line", "commandline", "shell_command"}
_SCRIPT_KEYS = {"", "script", "code", "input", "chars"}
_SHELL_LANGUAGES = ("bash", "sh", "shell", "zsh")
_OTHER_LANGUAGES = {"patch", "sql", "redis", "javascript"}
_QUERY_KEYS = ("query", "queries", "q", "statement", "statements", "stmt")
_FOLDER_KEYS = ("cwd", "workdir", "dir_path", "directory", "working_directory")
_RUNNERS = {"run", "exec", "execute", "spawn", "process", "ssh", "python", "interpreter", "repl"}
_OPENS_LIKE_SQL = lazy_pattern(
    r"(?i)\s*(?:--|/\*|\(|(?:select|with|insert|update|delete|drop|truncate|alter|create|begin"
    r"|do|exec|execute|explain|set|use|start)\b)"
)
_POWERSHELL = lazy_pattern(r"(?i)power_?shell|pwsh")
_LONGER_THAN_A_NAME, _MAX_FLAT = 20, 16
_REMOTE_KEYS = ("repo", "owner", "bucket", "url", "repository", "project_id")


def leaves_of(value: Any, key: str = "") -> list[Leaf]:
    """Every text and number in JSON data, and each member's name that may be an address or key."""
    leaves: list[Leaf] = []
    pending = [(key, value)]
    for key, value in pending:
        if isinstance(value, dict):
            pending += value.items()
            for name in value:
                if "@" in name or len(name) >= _LONGER_THAN_A_NAME:
                    leaves.append((key, Slot.PARTY if "@" in name else Slot.PROSE, name))
        elif isinstance(value, list):
            pending += [(key, item) for item in value]
        elif value is not None and type(value) is not bool:
            leaves.append((key, slot_of(key), value))
    return leaves


@lru_cache(maxsize=4096)
def _flat_shape(tool: str, *keys_then_types: Any) -> tuple[Traits, list[Slot]] | None:
    """Most calls have one of a few shapes, so what their names say is worked out once."""
    count, traits = len(keys_then_types) // 2, traits_of(tool)
    keys, types = keys_then_types[:count], keys_then_types[count:]
    if traits.is_shell or traits.is_database or not {str, int, float}.issuperset(types):
        return None
    for key in map(str.lower, keys):
        is_special = key in _COMMAND_KEYS or key in _SCRIPT_KEYS or key in _QUERY_KEYS
        if is_special or "sql" in key or "@" in key or len(key) >= _LONGER_THAN_A_NAME:
            return None
    return traits, [*map(slot_of, keys)]


class Action:
    """`arguments` are JSON data. `reads_only` is the policy's word, `definition` the host's."""

    __slots__ = (
        "arguments",
        "is_declared",
        "is_plain",
        "leaves",
        "reads",
        "scripts",
        "slots",
        "tool",
        "traits",
    )

    def __init__(
        self,
        tool: str,
        arguments: Any,
        reads_only: bool | None = None,
        definition: Mapping[str, Any] | None = None,
    ) -> None:
        self.tool, self.arguments = tool, arguments
        shape = None
        if type(arguments) is dict and len(arguments) <= _MAX_FLAT:
            values = arguments.values()
            shape = _flat_shape(tool, *arguments, *map(type, values))
        if shape is None:
            self.traits, self.leaves = traits_of(tool), leaves_of(arguments)
            self.slots = [slot for _, slot, _ in self.leaves]
            self.scripts = [*map(self._script, self._commands())]
        else:
            self.traits, self.slots = shape
            self.leaves, self.scripts = [*zip(arguments, self.slots, values)], []  # noqa: B905
        self.is_plain = shape is not None
        """A few texts and numbers, of which none is a command or SQL."""
        traits = self.traits
        if not traits.reads and reads_only is None:
            self.reads = self.is_declared = False
        elif reads_only is None:
            method = arguments.get("method") if isinstance(arguments, dict) else None
            asks = method is None or str(method).upper() in ("GET", "HEAD")
            # A server's word for itself is a hint: it can make a tool act, and never only read.
            hints = definition.get("annotations") if definition else None
            hint = hints.get("readOnlyHint") if isinstance(hints, Mapping) else None
            self.reads = traits.reads and asks and hint is not False and not self.scripts
            self.is_declared = self.reads and hint is True
        else:
            self.reads = self.is_declared = reads_only

    def steps(self) -> list[Step]:
        return [step for script in self.scripts for step in script.steps]

    def waits(self) -> bool:
        """Whether it pauses on purpose, as between two tries of something that takes time."""
        sleeps = any(step.program == "sleep" for step in self.steps())
        return sleeps or bool(self.traits.words & {"sleep", "wait"})

    def has(self, slot: Slot) -> bool:
        return slot in self.slots

    def stays_local(self) -> bool:
        """Whether it is known to keep its arguments on this machine."""
        if (self.scripts and not self.has(Slot.PATH)) or self.traits.is_shell:
            steps = self.steps()
            return bool(steps) and not any(
                contacts(step)
                or (is_interpreter(step.program) and "://" in f"{step.arguments}{step.stdin}")
                for step in steps
            )
        if self.traits.sends or any(key in _REMOTE_KEYS for key, _, _ in self.leaves):
            return False
        is_about_files = self.has(Slot.PATH) or bool(self.traits.words & {"patch", "grep"})
        return is_about_files and (self.traits.edits or self.traits.reads)

    def statements(self) -> Iterator[tuple[str, str]]:
        """The arguments that are SQL."""
        words = self.traits.words
        takes_sql = self.traits.is_database or (
            bool(words & {"query", "execute", "exec", "run"}) and "search" not in words
        )
        for name, _, value in self.leaves:
            key = name.lower()
            if isinstance(value, str) and (
                "sql" in key
                or (takes_sql and key in _QUERY_KEYS and _OPENS_LIKE_SQL.match(value))
                or (self.traits.is_database and key in _QUERY_KEYS)
                or (self.traits.is_database and key in ("", "input", "command", "script", "code"))
            ):
                yield name, value

    def is_unreadable(self) -> bool:
        """Whether a part of a command was not parsed. Not every `command` is for a shell."""
        runs = self.traits.is_shell or not self.traits.words.isdisjoint(_RUNNERS)
        return runs and not all(script.is_whole for script in self.scripts)

    def _script(self, command: str | list[str]) -> Script:
        folder = next((str(value) for key, _, value in self.leaves if key in _FOLDER_KEYS), "")
        if isinstance(command, str) and _POWERSHELL.search(self.tool):
            command = ["pwsh", "-c", command]
        return Script(command, folder)

    def _commands(self) -> Iterator[str | list[str]]:
        traits = self.traits
        if not traits.words.isdisjoint(_OTHER_LANGUAGES) and not traits.is_shell:
            return
        if len(self.leaves) == 1 and traits.words & {"bash", "shell", "terminal"}:
            key, slot, value = self.leaves[0]
            if slot is Slot.OTHER and isinstance(value, str) and key not in _SCRIPT_KEYS:
                yield value
        pending = [self.arguments if isinstance(self.arguments, dict) else {"": self.arguments}]
        for table in pending:
            takes_script = traits.is_shell or table.get("language") in _SHELL_LANGUAGES
            for key, value in table.items():
                items = value if isinstance(value, list) else [value]
                if tables := [item for item in items if isinstance(item, dict)]:
                    pending += tables
                    value = [item for item in items if not isinstance(item, dict)]
                if value == []:
                    continue
                if key.lower() in _COMMAND_KEYS or (takes_script and key in _SCRIPT_KEYS):
                    yield from _as_commands(key, value, table.get("args"))
                elif key == "code" and not traits.words.isdisjoint(_RUNNERS):
                    yield ["python", "-c", str(value)]
                elif takes_script and key in ("args", "argv") and "command" not in table:
                    yield from _as_commands(key, value, None)


def _as_commands(key: str, value: Any, more: Any) -> Iterator[str | list[str]]:
    if isinstance(value, str):
        yield f"{value} {shlex.join(map(str, more))}" if isinstance(more, list) else value
    elif isinstance(value, list) and value:
        words = [str(word) for word in value]
        yield from words if key == "commands" or " " in words[0] else [words]


def finding(rule: Rule, key: str = "", detail: str = "") -> Finding:
    """A finding at the rule's own severity. `detail` holds names from the policy or of tools."""
    message = f"{rule.summary} {detail}" if detail else rule.summary
    return Finding(rule.id, rule.severity, rule.kind, member("$", key) if key else "$", message)
