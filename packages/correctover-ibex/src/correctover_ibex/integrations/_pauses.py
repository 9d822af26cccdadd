"""A held call in a framework that pauses for a person, and comes back with their answer."""

import time
from typing import Any

from correctover_ibex._runs.run import Run
from correctover_ibex.integrations._admission import Admission
from correctover_ibex.integrations._call import Call
from correctover_ibex.integrations._callbacks import approval_in


def question_of(call: Call) -> dict[str, Any]:
    """What the application is given to show the person."""
    permit = call.permit
    assert permit is not None
    return {
        "question": permit.question,
        "tool": permit.tool_name,
        "arguments": permit.arguments,
        "rules": [finding.rule for finding in permit.findings],
        "action_id": permit.action_id,
        "expires": permit.expires,
    }


def pause(call: Call) -> dict[str, Any]:
    """Remember which held call the person is asked about, and give the question."""
    assert call.permit is not None
    call.run.note(f"paused:{call.request.tool_call_id}", call.permit.call)
    return question_of(call)


def answer(
    gate: Admission, call: Call, given: object, anonymous: str, asked_at: float | None
) -> None:
    """`asked_at` is the framework's own record of when, which outlasts this process."""
    permit, approval = call.permit, approval_in(given, anonymous)
    assert permit is not None
    is_late = asked_at is not None and time.time() - asked_at >= permit.approval_seconds
    # Another held call has taken its place if it expired, was answered or got other arguments.
    is_another = call.run.noted(f"paused:{call.request.tool_call_id}") not in (None, permit.call)
    gate.answer(call, approval.approved, by=approval.by, is_stale=is_late or is_another)


def refused(run: Run, call_id: str, by: str) -> None:
    """Record a refusal that the framework has dealt with itself."""
    if (held := run.noted(f"paused:{call_id}")) is not None:
        run.answer(held, approved=False, by=by)
