"""What a rule declares."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Literal

from msgspec import Struct

Severity = Literal["block", "escalate", "redact", "warn"]
RANK = {"block": 0, "escalate": 1, "redact": 2, "warn": 3}
Kind = Literal["quality", "error", "secret", "instruction", "forbidden", "unchecked", "authority"]
DIMENSIONS = ("structure", "schema", "identity", "integrity", "latency", "cost")
HAZARDS = frozenset({"secret", "instruction", "forbidden"})
REDACTABLE = frozenset({"secret", "forbidden"})

Shown = tuple[str, str]
"""A pattern, and a text that it matches."""


class Scope(Enum):
    """Where a match of a pattern counts."""

    ANYWHERE = auto()
    LINE = auto()
    """A line that the tool wrote about its own work, and did not quote."""
    SHELL = auto()
    """The same, and also beside quoted text, since the shell speaks even when `cat` runs."""
    PROGRAM = auto()
    """A line that opens with the name of a program in the command."""
    PAGE = auto()
    """A page that was fetched."""
    BRIEF = auto()
    """A reply that is one short message and nothing else."""
    DEED = auto()
    """The same, from a tool that is known to change something."""


class Pattern(Struct, frozen=True):
    """RE2, in which `^` and `$` match at line ends. A group marks a credential's own text."""

    scope: Scope
    text: str
    example: str


class Rule(Struct, frozen=True):
    """A failure with a stable ID. Without a pattern, a check in `_engine` raises it."""

    id: str
    summary: str
    severity: Severity = "block"
    kind: Kind = "quality"
    patterns: tuple[Pattern, ...] = ()
    unless: str | None = None
    """Excuses a match in which it is found. For a report, it sees the match's whole line."""
    unless_near: str | None = None
    """Excuses a marker if it is found in the text around the match."""
    unless_asked: str | None = None
    """Excuses a marker if it is found in the call's arguments."""
    as_written: bool = False
    """The marker counts as characters, and not where source code spells them as escapes."""

    @property
    def dimension(self) -> str:
        return self.id.partition(".")[0]

    @property
    def fixed(self) -> bool:
        """No policy may soften it: a call that was not checked or not authorized never passes."""
        return self.kind in ("unchecked", "authority")


def marker(
    name: str,
    summary: str,
    *patterns: Shown,
    kind: Kind = "quality",
    severity: Severity = "block",
    unless: str | None = None,
    unless_near: str | None = None,
    unless_asked: str | None = None,
    as_written: bool = False,
) -> Rule:
    """A rule on text that counts wherever it stands."""
    found = tuple(Pattern(Scope.ANYWHERE, *shown) for shown in patterns)
    return Rule(name, summary, severity, kind, found, unless, unless_near, unless_asked, as_written)


def report(
    name: str,
    summary: str,
    *lines: Shown,
    shell: Sequence[Shown] = (),
    program: Sequence[Shown] = (),
    page: Sequence[Shown] = (),
    brief: Sequence[Shown] = (),
    deed: Sequence[Shown] = (),
    kind: Kind = "error",
    severity: Severity = "block",
    unless: str | None = None,
) -> Rule:
    """A rule on text that counts only where the tool says it, and not where it quotes it."""
    scoped = [
        (Scope.LINE, lines),
        (Scope.SHELL, shell),
        (Scope.PROGRAM, program),
        (Scope.PAGE, page),
        (Scope.BRIEF, brief),
        (Scope.DEED, deed),
    ]
    patterns = tuple(Pattern(scope, *shown) for scope, group in scoped for shown in group)
    return Rule(name, summary, severity, kind, patterns, unless)
