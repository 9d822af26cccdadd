"""A transition record for a run of checked steps."""

from collections.abc import Iterable
from typing import Any

from correctover_ibex._ibex.transition import parse_record
from correctover_ibex._model.result import IbexVerdictResult
from counterfoil_core import InputError, content_id


def build_transition_record(
    transition_id: str,
    results: Iterable[IbexVerdictResult],
    *,
    intent_statement: str = "",
    intent_id: str | None = None,
    expected_result: str = "",
    stopping_condition: str = "",
    origin: str = "correctover",
    boundary: str | None = None,
    destination: str = "verified",
    destination_observed: bool | None = None,
    deadline_ns: int | None = None,
) -> dict[str, Any]:
    """The record of a workflow, with the times of its results in nanoseconds since 1970.

    It evaluates to VERIFIED if every step is allowed and to RECALIBRATE if one is blocked. If
    the worst step is escalated, verification is left open and it evaluates to IN_PROGRESS.
    """
    steps = list(results)
    if not steps:
        raise InputError("a transition record needs at least one result")
    decisions = {step.ibex_decision for step in steps}
    holds: bool | None = decisions == {"ALLOW"}
    if not holds and "BLOCK" not in decisions and destination_observed is not False:
        holds = destination_observed = None
    started = min(step.started_ns for step in steps)
    ended = max(step.checked_ns for step in steps)
    intention = {
        "intent_id": intent_id or transition_id,
        "statement": intent_statement or "Run the steps and check each result",
        "action": f"Tool calls made: {len(steps)}",
        "expected_result": expected_result or "Every step is allowed",
        "stopping_condition": stopping_condition or "Every step is checked",
    }
    decided = content_id([step.decision_id for step in steps])
    record = {
        "schema_version": 1,
        "transition_id": transition_id,
        "time": {
            "observed_before_ns": started if deadline_ns is None else min(started, deadline_ns),
            "intent_declared_ns": started,
            "commit_ns": started,
            "action_started_ns": started,
            "result_observed_ns": ended,
            "evaluated_ns": ended,
            "deadline_ns": deadline_ns,
        },
        "intention": intention,
        "space": {
            "origin": origin,
            "boundary": boundary or steps[0].envelope["resource_scope"][:240],
            "destination": destination,
        },
        "evidence": {
            "intent_ref": content_id(intention),
            "action_ref": content_id([step.action_id for step in steps]),
            "result_ref": content_id([step.verdict.proof_hash for step in steps]),
            "verification_ref": None if holds is None else decided,
        },
        "verification": {
            "result_matches_expectation": holds,
            "destination_observed": holds if destination_observed is None else destination_observed,
            "stopping_condition_met": holds,
        },
    }
    parse_record(record)
    return record
