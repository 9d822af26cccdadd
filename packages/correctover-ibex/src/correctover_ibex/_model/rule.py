"""What a rule declares."""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct

Severity = Literal["block", "escalate", "warn"]
Kind = Literal["quality", "error", "secret", "instruction", "forbidden", "unchecked", "authority"]
DIMENSIONS = ("structure", "schema", "identity", "integrity", "latency", "cost")
HAZARDS = frozenset({"secret", "instruction", "forbidden"})


class Scope(Enum):
    """Where a match of a pattern counts. `reports.py` applies all but the first."""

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
    """The same, from a tool whose name says that it changes something."""


class Rule(Struct, frozen=True):
    """A failure with a stable ID. Without a pattern, the function beside it raises it.

    Patterns are RE2, and `^` and `$` match at line ends. A match in which `unless` is found
    does not count; for scopes other than ANYWHERE, `unless` sees the match's whole line.
    Nor does a match in ANYWHERE count if `unless_near` is found in the text around it.
    """

    id: str
    summary: str
    severity: Severity = "block"
    kind: Kind = "quality"
    patterns: tuple[tuple[Scope, str], ...] = ()
    unless: str | None = None
    unless_near: str | None = None

    @property
    def dimension(self) -> str:
        return self.id.partition(".")[0]

    @property
    def fixed(self) -> bool:
        """No policy may soften it: a call that was not checked or not authorized never passes."""
        return self.kind in ("unchecked", "authority")


def _in(scope: Scope, patterns: tuple[str, ...]) -> tuple[tuple[Scope, str], ...]:
    return tuple((scope, pattern) for pattern in patterns)


def marker(
    name: str,
    summary: str,
    *patterns: str,
    kind: Kind = "quality",
    severity: Severity = "block",
    unless: str | None = None,
    unless_near: str | None = None,
) -> Rule:
    """A rule on text that counts wherever it stands."""
    return Rule(name, summary, severity, kind, _in(Scope.ANYWHERE, patterns), unless, unless_near)


def report(
    name: str,
    summary: str,
    *lines: str,
    shell: tuple[str, ...] = (),
    program: tuple[str, ...] = (),
    page: tuple[str, ...] = (),
    brief: tuple[str, ...] = (),
    deed: tuple[str, ...] = (),
    kind: Kind = "error",
    severity: Severity = "block",
    unless: str | None = None,
) -> Rule:
    """A rule on text that counts only where the tool says it, and not where it quotes it."""
    patterns = (
        *_in(Scope.LINE, lines),
        *_in(Scope.SHELL, shell),
        *_in(Scope.PROGRAM, program),
        *_in(Scope.PAGE, page),
        *_in(Scope.BRIEF, brief),
        *_in(Scope.DEED, deed),
    )
    return Rule(name, summary, severity, kind, patterns, unless)
