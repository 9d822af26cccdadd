"""The half of a run that comes before a call: permits, and approvals."""

import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from correctover_ibex._actions import checks, downloads, limits, loops, origins
from correctover_ibex._actions.action import finding
from correctover_ibex._actions.state import RunState
from correctover_ibex._engine.decide import decide
from correctover_ibex._model.verdict import Finding
from correctover_ibex._rules import calls
from correctover_ibex._runs import notes, proposals, tickets
from correctover_ibex._runs.backlog import Backlog
from correctover_ibex._runs.notes import Note, name_of
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.proposals import Proposal
from correctover_ibex._runs.recorder import Recorder
from counterfoil_core import InputError

if TYPE_CHECKING:
    from counterfoil_core import Receipt

_ANSWERS: dict[bool, Any] = {True: "approved", False: "refused"}
_ID_BYTES = 12
_unused_ids: list[str] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unused_ids.clear)


def new_id() -> str:
    """Random IDs are drawn in batches, since each draw is a system call."""
    try:
        return _unused_ids.pop()
    except IndexError:
        _unused_ids.extend(os.urandom(_ID_BYTES * 64).hex(" ", _ID_BYTES).split())
        return new_id()


def checked_name(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip() or name_of(value) != value:
        raise InputError(f"{name} must be text of 1 to 256 characters")
    return value


class Authority:
    """Decides on calls. With no `id` it stands for all the calls outside any run."""

    def __init__(self, recorder: Recorder, state: RunState) -> None:
        self.id, self.principal = recorder.run_id, recorder.principal
        self._recorder, self._policy, self._state = recorder, recorder.policy, state
        self._is_started = self.id is None
        self._backlog: Backlog | None = None

    def index_later(self) -> Backlog:
        """Let results go on before their words are indexed. No other process may share the run."""
        self._backlog = Backlog(self._state)
        return self._backlog

    def authorize(
        self,
        tool: str,
        arguments: Any,
        *,
        tool_call_id: str | None = None,
        tool_definition: Mapping[str, Any] | None = None,
        cwd: str | None = None,
        findings: Iterable[Finding] = (),
        vouched: Collection[str] = (),
        tool_identity: str | None = None,
        caller_identity: str | None = None,
    ) -> Permit:
        """Decide whether a call may run. Raises LedgerError if its receipt cannot be written.

        `tool_definition` is the tool as MCP lists it, `cwd` the folder that relative paths start
        in, `findings` what checks of your own have found, and `vouched` targets that you trust.
        """
        identities = tool_identity, caller_identity
        proposal = proposals.proposal_of(
            self._policy, self._state, tool, arguments, tool_call_id, tool_definition, identities
        )
        proposal.findings += findings
        proposal.vouched = vouched
        proposals.inspect(proposal, cwd)
        return self._decide(proposal)

    def hold(self, tool: str, arguments: Any, tool_call_id: str) -> Permit | None:
        """The permit of a call that needs approval. Any other call is left for `authorize`.

        This is for a framework that asks whether to pause before it is ready to run the call.
        """
        proposal = proposals.proposal_of(self._policy, self._state, tool, arguments, tool_call_id)
        proposals.inspect(proposal, None)
        permit = self._decide(proposal, only_if_held=True)
        return permit if permit.ibex_decision == "ESCALATE" else None

    def findings_in(self, tool: str, arguments: Any) -> tuple[Finding, ...]:
        """What is wrong with a call in itself. Nothing is decided, counted or recorded."""
        proposal = proposals.proposal_of(self._policy, self._state, tool, arguments)
        proposals.inspect(proposal, None)
        return checks.settled(proposal.findings, proposal.rules)

    def expire(self, permit: Permit) -> None:
        """End the time in which a held call can be approved."""
        with self._state:
            if ticket := tickets.get(self._state, permit.call):
                ticket.expires = 0.0
                tickets.put(self._state, ticket)

    def approve(self, permit: Permit, *, by: str) -> Permit:
        """Approve a held call, and give its new permit. A limit reached since still denies it."""
        if self.answer(permit.call, approved=True, by=by):
            return self._decide(permit.proposal, permit.call)
        return _not_approved(permit)

    def refuse(self, permit: Permit, *, by: str) -> Permit:
        """Refuse a held call, and give a permit whose notice says so."""
        self.answer(permit.call, approved=False, by=by)
        return _not_approved(permit)

    def answer(self, call: str, *, approved: bool, by: str) -> bool:
        """Approve or refuse a held call by its ID, perhaps in another process.

        True if it is now approved: the next `authorize` of that very action then passes, once.
        """
        checked_name("by", by)
        if not isinstance(approved, bool):
            raise InputError("approved must be True or False")
        with self._state:
            ticket = tickets.get(self._state, call)
            if ticket is None or ticket.status != "held":
                return False
            ticket.status = "answering"  # so that it is answered once, and not used unrecorded
            tickets.put(self._state, ticket)
        is_late = approved and self._now() >= ticket.expires
        is_good = approved and not is_late
        note = notes.approval(ticket, "approved too late" if is_late else _ANSWERS[approved], by)
        ticket.receipt = _id_of(self._write(note))
        with self._state:
            if is_good:
                tickets.approve(self._state, ticket)
            else:
                ticket.status = "denied"
                tickets.put(self._state, ticket)
        return is_good

    def find(self, tool: str, arguments: Any, tool_call_id: str | None = None) -> Permit | None:
        """The permit of a call that has no outcome yet, by the call's ID or else by its action."""
        proposal = proposals.proposal_of(self._policy, self._state, tool, arguments, tool_call_id)
        with self._state:
            ticket = tickets.find(self._state, proposal)
        if ticket is None:
            return None
        found = ticket.findings()
        proposal.findings += (one for one in found if one.severity == "escalate")
        decision = tickets.DECISIONS.get(ticket.status, "ESCALATE")
        permit = Permit(decision, found, ticket.call, proposal, self, self._now())
        permit._receipt_id = ticket.receipt
        return permit

    def _decide(
        self, proposal: Proposal, approved: str | None = None, only_if_held: bool = False
    ) -> Permit:
        state, now = self._state, self._now()
        if self._backlog and proposal.targets():
            self._backlog.clear()
        with state:
            found, doubts = self._found(proposal, now)
            permit = Permit("ALLOW", (), self._new_call(), proposal, self, now, doubts)
            earlier = _settle(state, permit, found, approved) if found or approved else None
            decision = permit.ibex_decision
            if only_if_held and decision != "ESCALATE":
                return permit
            if earlier and earlier.status == "held" and decision == "ESCALATE":
                permit._receipt_id = earlier.receipt
                return permit
            if decision == "ALLOW" and (proposal.rules.counts or proposal.action.scripts):
                self._charge(proposal, now)
            ticket = tickets.issue(state, permit)
        if self._recorder.is_on() and (permit.findings or not proposal.action.is_declared):
            is_approved = earlier and earlier.status == "approved"
            self._record(permit, ticket, earlier.receipt if earlier and is_approved else None)
        return permit

    def _found(
        self, proposal: Proposal, now: float
    ) -> tuple[list[Finding], Sequence[origins.Origin]]:
        """All that is wrong with a call now, and where its doubtful targets came from."""
        state, action, rules = self._state, proposal.action, proposal.rules
        found = proposal.findings.copy()
        if rules.limits:
            found += checks.past_limits(action, rules, state, now)
        if rules.conditions:
            found += checks.unmet(action, rules, state, self.id, self.principal, proposal.has_nul())
        if self.id is None:
            return found, ()
        repeats = loops.is_looping(state, proposal.seal, rules.own.max_repeats, now)
        if repeats and not action.waits():
            found.append(finding(calls.LOOP))
        if action.scripts:
            found += downloads.run_by(state, action)
        targets = origins.has_heard(state) and proposal.targets()
        if targets and (doubts := origins.untrusted(state, action, targets)):
            return [*found, *map(checks.of_origin, doubts)], doubts
        return found, ()

    def _record(self, permit: Permit, ticket: tickets.Ticket, approval: str | None) -> None:
        try:
            permit.receipt = self._write(notes.authorization(permit, approval))
        except BaseException:
            with self._state:
                tickets.close(self._state, ticket)
            raise
        permit._receipt_id = ticket.receipt = _id_of(permit.receipt)
        if not permit.passed:
            with self._state:
                tickets.put(self._state, ticket)

    def _charge(self, proposal: Proposal, now: float) -> None:
        for scope, table in proposal.rules.limits:
            limits.charge(self._state, proposal.action, scope, table, now)
        if proposal.rules.tallies:
            limits.count_tool(self._state, limits.CALLED, name_of(proposal.action.tool))
        if proposal.action.scripts and self.id is not None:
            downloads.note(self._state, proposal.action)

    def _new_call(self) -> str:
        return new_id()

    def _salt_of(self, call: str) -> str:
        return self._state.digest(f"salt:{call}")

    def _now(self) -> float:
        return time.time()

    def _write(self, note: Note) -> "Receipt | None":
        if not self._recorder.is_on():
            return None
        self._start()
        return self._recorder.write(note)

    def _start(self) -> None:
        if not self._is_started and self._recorder.is_on():
            with self._state:  # held, so that no other receipt of the run gets in before it
                if not self._state.get("started"):
                    self._recorder.write(notes.start(self._policy))
                    self._state.put("started", True, lasting=True)
            self._is_started = True


def _id_of(receipt: "Receipt | None") -> str | None:
    return receipt.id if receipt else None


def _settle(
    state: RunState, permit: Permit, found: list[Finding], approved: str | None
) -> tickets.Ticket | None:
    """Give a permit its findings and decision, in the light of its call's earlier ticket if any."""
    proposal = permit.proposal
    earlier = (
        tickets.get(state, approved) if approved else tickets.waiting(state, proposal, permit._time)
    )
    shown: set[str] = set()
    if earlier and earlier.status == "approved" and earlier.seal == proposal.seal:
        shown = {one.rule for one in earlier.findings()}
    elif approved:
        earlier, found = None, [finding(calls.NOT_APPROVED), *found]
    # An approval lifts the holds that the person was shown, and nothing else.
    findings = checks.settled(found, proposal.rules)
    lifted = [one for one in findings if one.severity == "escalate" and one.rule in shown]
    kept = [one for one in findings if one not in lifted]
    permit.findings = (*kept, *(replace(one, severity="warn") for one in lifted))
    permit.ibex_decision = decide(permit.findings, 1.0, proposal.rules.tool)
    permit.call = earlier.call if earlier else permit.call
    return earlier


def _not_approved(permit: Permit) -> Permit:
    if permit.ibex_decision == "BLOCK":
        return permit
    findings = (finding(calls.NOT_APPROVED), *permit.findings)
    return replace(permit, ibex_decision="BLOCK", findings=findings)
