"""What a record is a step of, how it came out, and the word for that."""

from enum import StrEnum
from typing import Any

from .._format.shape import Kind
from .text import name


class Outcome(StrEnum):
    """From the gravest down. Only a check that held is a pass."""

    OVERRIDE = "override"
    FAILED = "failed"
    UNRESOLVED = "unresolved"
    APPROVED = "approved"
    PASSED = "passed"
    ALLOWED = "allowed"
    RECORDED = "recorded"


# For each step: the outcome of an action, then the words for an action, a correction, an unknown.
_STEPS = {
    "": (Outcome.PASSED, "Passed", "Failed", "Unresolved"),
    "start": (Outcome.RECORDED, "Started", "Failed", "Unresolved"),
    "authorization": (Outcome.ALLOWED, "Allowed", "Denied", "Held"),
    "approval": (Outcome.APPROVED, "Approved", "Refused", "Not approved"),
    "outcome": (Outcome.PASSED, "Passed", "Failed", "Unresolved"),
    "override": (Outcome.OVERRIDE, "Let through", "Let through", "Let through"),
    "withheld": (Outcome.FAILED, "Withheld", "Withheld", "Withheld"),
    "cancelled": (Outcome.UNRESOLVED, "Cancelled", "Cancelled", "Cancelled"),
    "sample": (Outcome.PASSED, "Passed", "Failed", "Unresolved"),
    "claim": (Outcome.PASSED, "Supported", "Contradicted", "Unverified"),
    "amendment": (Outcome.RECORDED, "Amended", "Amended", "Amended"),
    "end": (Outcome.RECORDED, "Ended", "Failed", "Unfinished"),
    "bookkeeping": (Outcome.RECORDED, "Recorded", "Failed", "Unresolved"),
}
# The word for a result that passes only with a part of it, such as a credential, redacted.
FLAGGED = "Flagged"
OF_A_CALL = frozenset({"authorization", "approval", "outcome", "override", "withheld", "cancelled"})
# Release 0.3.0 wrote no step.
_STEP_OF_TYPE = {
    "tool.release": "override",
    "tool.withhold": "withheld",
    "eval.sample": "sample",
    "eval.failure_rules": "bookkeeping",
}


def step_of(type: str, metadata: dict[str, Any]) -> str:
    """Empty for a record that is no step of ours."""
    if (step := name(metadata.get("step"))) and step in _STEPS:
        return step
    if type in _STEP_OF_TYPE:
        return _STEP_OF_TYPE[type]
    if "tool" in metadata and ("decision" in metadata or metadata.get("rules") == ["unchecked"]):
        return "outcome"
    return "claim" if "text_digest" in metadata else ""


def came_out(step: str, kind: Kind, *, chained: bool) -> tuple[Outcome, str]:
    outcome, action, correction, unknown = _STEPS[step]
    if outcome is Outcome.OVERRIDE:
        return outcome, action
    if kind == "correction":
        return Outcome.FAILED, correction
    if kind == "unknown":
        return Outcome.UNRESOLVED, unknown
    # Other writers record an action before any check, and may correct it on a later line.
    return (outcome, action) if chained else (Outcome.RECORDED, "Recorded")
