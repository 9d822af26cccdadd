"""Credentials in any value, such as a call's arguments."""

from typing import Any

from correctover_ibex._engine.hazards import hazards_in
from correctover_ibex._engine.redaction import PLACEHOLDER
from correctover_ibex._model.rule import Scope
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.sets import PatternSet
from correctover_ibex._patterns.single import holds
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading.output import output_bytes
from correctover_ibex._reading.spellings import is_plain

# Their automaton is small, and soon built.
_SECRETS = PatternSet(Scope.ANYWHERE, kind="secret", long=200)


def credentials_in(value: Any, policy: ToolPolicy) -> tuple[Finding, ...]:
    """A finding for each credential that the policy does not allow, or for what was not read."""
    # Such a text has no blocks and no quoted data, which would be read apart.
    is_bare = type(value) is str and value.isascii() and "{" not in value and "\\" not in value
    if is_bare and is_plain(text := value.encode()) and not _SECRETS.scan(text):
        return ()
    return tuple(f for f in hazards_in(value, policy) if f.kind in ("secret", "unchecked"))


def holds_placeholder(value: Any) -> bool:
    """Whether a value holds what the severity `redact` puts in the place of a find."""
    text = output_bytes(value)
    return b"[REDACTED:" in text and holds(PLACEHOLDER, text)
