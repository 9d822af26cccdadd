"""The calls of a run that have no outcome yet, kept so that any process can find them again."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from correctover_ibex._actions.state import RunState
from correctover_ibex._model.verdict import Finding
from correctover_ibex._runs.permit import Permit, Proposal

Status = Literal["allowed", "denied", "held", "answering", "approved"]


class Ticket(TypedDict):
    call: str
    tool: str
    tool_call_id: str | None
    seal: str
    """Its proposal's."""
    status: Status
    expires: float
    """Until when it may be approved, and the approval used."""
    findings: Sequence[list[str]]
    receipt: str | None
    """The ID of its latest receipt."""


def get(state: RunState, call: str | None) -> Ticket | None:
    ticket: Ticket | None = state.get(f"call:{call}") if call else None
    return ticket


def put(state: RunState, ticket: Ticket) -> None:
    state.put(f"call:{ticket['call']}", ticket)


def issue(state: RunState, permit: Permit, status: Status) -> Ticket:
    """Keep a new ticket, under its call's ID if it has one and else under its action."""
    proposal, call, seal = permit.proposal, permit.call, permit.proposal.seal
    ticket: Ticket = {
        "call": call,
        "tool": proposal.action.tool[:256],
        "tool_call_id": (call_id := proposal.tool_call_id),
        "seal": seal,
        "status": status,
        "expires": permit.expires,
        "findings": tuple(map(_row, permit.findings)),
        "receipt": None,
    }
    state.put(f"call:{call}", ticket)
    state.put(f"action:{seal}" if call_id is None else f"id:{call_id}", call)
    return ticket


def _row(found: Finding) -> list[str]:
    return [found.rule, found.severity, found.kind, "$", found.message]


def approve(state: RunState, ticket: Ticket) -> None:
    ticket["status"] = "approved"
    put(state, ticket)
    state.put(f"approved:{ticket['seal']}", ticket["call"])


def close(state: RunState, ticket: Ticket) -> None:
    state.drop(f"call:{ticket['call']}")
    for key in (f"id:{ticket['tool_call_id']}", f"action:{ticket['seal']}"):
        if state.get(key) == ticket["call"]:
            state.drop(key)


def find(state: RunState, tool_call_id: str | None, seal: str) -> Ticket | None:
    by_id = None if tool_call_id is None else state.get(f"id:{tool_call_id}")
    return get(state, by_id or state.get(f"action:{seal}"))


def waiting(state: RunState, proposal: Proposal, now: float) -> Ticket | None:
    """An approval of this very action that is still good, or else its call if that is held."""
    ticket = get(state, state.get(f"approved:{proposal.seal}"))
    if ticket is not None and ticket["status"] == "approved" and now < ticket["expires"]:
        return ticket
    if proposal.tool_call_id is None:
        return None
    ticket = get(state, state.get(f"id:{proposal.tool_call_id}"))
    is_held = ticket and ticket["status"] == "held" and ticket["seal"] == proposal.seal
    return ticket if ticket and is_held and now < ticket["expires"] else None
