"""The calls of a run that have no outcome yet, kept so that any process can find them again."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple

from correctover_ibex._actions.state import RunState
from correctover_ibex._model.verdict import Decision, Finding
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.proposals import Proposal

Status = Literal["allowed", "denied", "held", "answering", "approved"]
_STATUSES: dict[Decision, Status] = {"ALLOW": "allowed", "BLOCK": "denied", "ESCALATE": "held"}
DECISIONS = {status: decision for decision, status in _STATUSES.items()}


class Ticket(Struct):
    """A change counts once it is `put`."""

    call: str
    tool: str
    tool_call_id: str | None
    seal: str
    """Its proposal's."""
    status: Status
    expires: float
    """Until when it may be approved, and the approval used."""
    rows: Sequence[Any]
    """Its findings, without their places."""
    receipt: str | None = None
    """The ID of its latest receipt."""

    def findings(self) -> tuple[Finding, ...]:
        return tuple(Finding(*row) for row in self.rows)


def get(state: RunState, call: str | None) -> Ticket | None:
    kept = call and state.get(f"call:{call}")
    return Ticket(*kept) if kept else None


def put(state: RunState, ticket: Ticket) -> None:
    state.put(f"call:{ticket.call}", astuple(ticket))


def issue(state: RunState, permit: Permit) -> Ticket:
    """Keep a new ticket, under its call's ID if it has one and else under its action."""
    proposal, call, status = permit.proposal, permit.call, _STATUSES[permit.ibex_decision]
    call_id, expires = proposal.tool_call_id, permit._time + proposal.rules.own.approval_seconds
    rows = tuple(map(_row, permit.findings)) if permit.findings else ()
    ticket = Ticket(call, proposal.action.tool[:256], call_id, proposal.seal, status, expires, rows)
    put(state, ticket)
    state.put(f"action:{proposal.seal}" if call_id is None else f"id:{call_id}", call)
    return ticket


def _row(found: Finding) -> tuple[str, ...]:
    return found.rule, found.severity, found.kind, "$", found.message


def approve(state: RunState, ticket: Ticket) -> None:
    ticket.status = "approved"
    put(state, ticket)
    state.put(f"approved:{ticket.seal}", ticket.call)


def close(state: RunState, ticket: Ticket) -> None:
    state.drop(f"call:{ticket.call}")
    key = f"action:{ticket.seal}" if ticket.tool_call_id is None else f"id:{ticket.tool_call_id}"
    if state.get(key) == ticket.call:
        state.drop(key)


def find(state: RunState, proposal: Proposal) -> Ticket | None:
    by_id = None if proposal.tool_call_id is None else state.get(f"id:{proposal.tool_call_id}")
    return get(state, by_id or state.get(f"action:{proposal.seal}"))


def waiting(state: RunState, proposal: Proposal, now: float) -> Ticket | None:
    """An approval of this very action that is still good, or else its call if that is held."""
    ticket = get(state, state.get(f"approved:{proposal.seal}"))
    if ticket is not None and ticket.status == "approved" and now < ticket.expires:
        return ticket
    if proposal.tool_call_id is None:
        return None
    ticket = get(state, state.get(f"id:{proposal.tool_call_id}"))
    is_held = ticket and ticket.status == "held" and ticket.seal == proposal.seal
    return ticket if ticket and is_held and now < ticket.expires else None
