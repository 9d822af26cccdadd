"""Ibex's evaluation of a transition record."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import astuple

from correctover_ibex._ibex.decision import Reference
from counterfoil_core import InputError

_Nanos = Annotated[int, Meta(ge=0)]
_Text = Annotated[str, Meta(pattern=r"\S", max_length=500)]
_Place = Annotated[str, Meta(pattern=r"\S", max_length=240)]
_PHASES = ["CALIBRATE", "EXPAND", "COMMIT", "EXECUTE", "VERIFY", "REFLECT", "CONTINUE"]


class _Time(Struct, forbid_unknown_fields=True):
    observed_before_ns: _Nanos
    intent_declared_ns: _Nanos | None
    commit_ns: _Nanos | None
    action_started_ns: _Nanos | None
    result_observed_ns: _Nanos | None
    evaluated_ns: _Nanos
    deadline_ns: _Nanos | None

    def __post_init__(self) -> None:
        first, *stages, last, deadline = astuple(self)
        known = [time for time in stages if time is not None]
        if stages[: len(known)] != known:
            raise ValueError("a stage has a time and the stage before it has none")
        if [first, *known, last] != sorted([first, *known, last]):
            raise ValueError("the times run backward")
        if deadline is not None and deadline < first:
            raise ValueError("the deadline is before observed_before_ns")


class _Intention(Struct, forbid_unknown_fields=True):
    intent_id: Reference | None
    statement: _Text | None
    action: _Text | None
    expected_result: _Text | None
    stopping_condition: _Text | None


class _Space(Struct, forbid_unknown_fields=True):
    origin: _Place
    boundary: _Place | None
    destination: _Place | None

    def __post_init__(self) -> None:
        if self.destination and self.destination.strip() == self.origin.strip():
            raise ValueError("the destination is the origin")


class _Evidence(Struct, forbid_unknown_fields=True):
    intent_ref: _Text | None
    action_ref: _Text | None
    result_ref: _Text | None
    verification_ref: _Text | None


class _Flags(Struct, forbid_unknown_fields=True):
    result_matches_expectation: bool | None
    destination_observed: bool | None
    stopping_condition_met: bool | None


class _Record(Struct, forbid_unknown_fields=True):
    schema_version: Literal[1]
    transition_id: Reference
    time: _Time
    intention: _Intention
    space: _Space
    evidence: _Evidence
    verification: _Flags


def parse_record(record: Mapping[str, Any]) -> _Record:
    try:
        return msgspec.convert(record, _Record)
    except msgspec.ValidationError as error:
        raise InputError(f"malformed transition record: {error}") from None


def _progress(record: _Record) -> tuple[int, list[str]]:
    """How many stages are complete, and the issue of each that is claimed and is not."""
    time, intent, space, evidence = record.time, record.intention, record.space, record.evidence
    step = [intent.action, intent.expected_result, intent.stopping_condition]
    declared = [intent.intent_id, intent.statement, time.intent_declared_ns, evidence.intent_ref]
    committed = [*step, space.boundary, space.destination, time.commit_ns]
    executed = [time.action_started_ns, evidence.action_ref]
    observed = [time.result_observed_ns, evidence.result_ref]
    verified = [*astuple(record.verification), evidence.verification_ref]
    stages: list[list[Any]] = [declared, committed, executed, observed, verified]
    complete = next((n for n, fields in enumerate(stages) if None in fields), len(stages))
    last_issue = (
        "verification_claim_without_complete_evidence"
        if complete >= 4
        else "verification_without_observed_result"
    )
    claims: list[tuple[str, list[Any]]] = [
        ("intent_claim_without_complete_declaration", declared + step),
        ("commit_without_concrete_step", [time.commit_ns]),
        ("execution_without_action_evidence", executed),
        ("result_without_result_evidence", observed),
        (last_issue, verified),
    ]
    issues = [issue for issue, fields in claims[complete:] if any(f is not None for f in fields)]
    return complete, issues


def _axis(block: object, wait: bool) -> dict[str, str]:
    return {"status": "BLOCK" if block else "WAIT" if wait else "PASS"}


def evaluate_transition_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record's `status`, `phase`, `next_phase`, `issues` and `axes`.

    Raises InputError if the record is malformed.
    """
    parsed = parse_record(record)
    time, space = parsed.time, parsed.space
    matches, arrived, stopped = flags = astuple(parsed.verification)
    complete, issues = _progress(parsed)
    verified = complete == 5
    judged_at = (time.result_observed_ns or 0) if verified else time.evaluated_ns
    late = time.deadline_ns is not None and judged_at > time.deadline_ns
    unbounded = space.boundary is None or space.destination is None

    if issues or late or False in flags:
        status, phase, next_phase = "RECALIBRATE", "RECALIBRATE", "CALIBRATE"
    else:
        status = "VERIFIED" if verified else "IN_PROGRESS"
        phase, next_phase = _PHASES[complete : complete + 2]
    astray = arrived is False or (arrived and not verified)
    return {
        "schema_version": 1,
        "transition_id": parsed.transition_id,
        "status": status,
        "phase": phase,
        "next_phase": next_phase,
        "issues": issues,
        "axes": {
            "time": _axis(late, time.result_observed_ns is None),
            "intention": _axis(issues or False in (matches, stopped), not verified),
            "space": _axis(
                astray or (unbounded and time.commit_ns is not None), unbounded or arrived is None
            ),
        },
    }
