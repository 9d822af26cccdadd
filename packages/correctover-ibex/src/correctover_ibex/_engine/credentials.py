"""Credentials in any value, such as a call's arguments."""

from typing import Any

from correctover_ibex._engine.hazards import hazards_in, is_clean
from correctover_ibex._engine.redaction import PLACEHOLDER
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.single import holds
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading.output import output_bytes
from correctover_ibex._reading.part import Part
from correctover_ibex._reading.places import ROOT


def credentials_in(value: Any, policy: ToolPolicy) -> tuple[Finding, ...]:
    """A finding for each credential that the policy does not allow, or for what was not read."""
    is_text = type(value) is str and value.isascii() and "{" not in value  # so it has no blocks
    if is_text and is_clean(Part(ROOT, value.encode())):
        return ()
    return tuple(f for f in hazards_in(value, policy) if f.kind in ("secret", "unchecked"))


def holds_placeholder(value: Any) -> bool:
    """Whether a value holds what the severity `redact` puts in the place of a find."""
    text = output_bytes(value)
    return b"[REDACTED:" in text and holds(PLACEHOLDER, text)
