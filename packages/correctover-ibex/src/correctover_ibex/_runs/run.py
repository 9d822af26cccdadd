"""A run: the calls of one task, with what the user said and what the tools returned."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from time import time_ns
from typing import TYPE_CHECKING, Any, Self

from correctover_ibex._actions import limits, loops, origins
from correctover_ibex._actions.state import RunState
from correctover_ibex._engine.evaluate import evaluate
from correctover_ibex._ibex.envelope import NO_ACTION
from correctover_ibex._model.request import Terms, VerificationRequest, VerifierDepth, checked_depth
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._reading.reader import Reading, read
from correctover_ibex._runs import notes, proposals, tickets
from correctover_ibex._runs.authority import Authority, checked_name, new_id
from correctover_ibex._runs.notes import Note, Step, name_of
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.proposals import Proposal
from counterfoil_core import InputError

if TYPE_CHECKING:
    from counterfoil_core import Receipt

# No action has this ID, so a call that is held to it is blocked as not the one authorized.

entered: ContextVar[tuple["Run", ...]] = ContextVar("runs", default=())
"""The runs whose `with` blocks this code is in, the innermost last."""


class Run(Authority):
    """Made by `verifier.run()`. Threads and tasks may share it.

    Inside its `with` block, the calls that the verifier's integrations see belong to it.
    """

    _binds = True
    """Whether a result is held to its permit."""

    def __enter__(self) -> Self:
        self._start()
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        entered.set(tuple(run for run in entered.get() if run is not self))
        self.end(failed=kind is not None)

    def __repr__(self) -> str:
        return f"<Run {self.id!r}>"

    def end(self, *, failed: bool = False) -> None:
        """Record that the run is over."""
        self._write(notes.end(failed))

    def user_said(self, text: str) -> None:
        """Give the run words that it may trust: the user's, or the application's own prompt."""
        if not isinstance(text, str):
            raise InputError(f"user_said takes text, not {type(text).__name__}")
        origins.note_words(self._state, text)
        with self._state:
            loops.note_news(self._state)

    def heard(self, source: str, value: Any) -> None:
        """Give the run untrusted text that the model read outside any call, such as a document."""
        self._hear(f"{new_id()} {name_of(source)}", value)

    def missed(self, source: str) -> None:
        """Say that the model read something that the run cannot be given.

        From then on, a call is held if its target is neither the user's nor from a record.
        """
        origins.note_unread(self._state, f"{new_id()} {name_of(source)}")

    def verify(
        self,
        request: VerificationRequest,
        *,
        action: Permit | None = None,
        depth: VerifierDepth | str = VerifierDepth.D2,
    ) -> IbexVerdictResult:
        """Check a call's result, and remember what it held.

        The result is blocked unless `action` passed, is unused and is for this very call. Without
        `action`, the call's open permit is used if it has one.
        """
        if not isinstance(action, Permit | None):
            raise InputError("action must be a permit from this run's authorize")
        if type(depth) is not VerifierDepth:
            depth = checked_depth(depth)
        state, permit = self._state, action
        if permit is None:
            identities = request.tool_identity, request.caller_identity
            proposal = proposals.proposal_of(
                self._policy,
                state,
                request.tool_name,
                request.tool_input,
                request.tool_call_id,
                None,
                identities,
            )
        else:
            proposal = permit.proposal
        with state:
            if permit is None:
                ticket = tickets.find(state, proposal)
            else:
                ticket = tickets.get(state, permit.call)
            if ticket is not None:
                tickets.close(state, ticket)
            elif permit is None:  # it ran unasked, and counts all the same
                self._charge(proposal, self._now())
        call = ticket.call if ticket else permit.call if permit else self._new_call()
        held_to = None
        if self._binds and (ticket or permit):
            is_good = ticket and ticket.status == "allowed" and ticket.seal == proposal.seal
            is_good = is_good and not proposal.hides_a_change(request.tool_input)
            held_to = (
                proposal.envelope()[1] if is_good and (not permit or permit.passed) else NO_ACTION
            )

        salt = None if self._recorder.ledger is None else self._salt_of(call)
        terms = Terms(depth, None, None, held_to, salt)
        reading = None if self.id is None else read(request.tool_output)
        result = evaluate(request, self._policy, terms, time_ns(), reading)
        result.call = call
        self._remember(proposal, reading, call, result.passed and not result.tool_failed)
        if self.id is not None and request.attached:
            self._hear(f"{call} {name_of(request.tool_name)}", request.attached)
        if self._recorder.is_on():
            result.receipt = self._write(notes.outcome(request, result, self._policy))
        return result

    def recall(
        self,
        tool: str,
        arguments: Any,
        output: Any,
        *,
        failed: bool = False,
        is_counted: bool = False,
    ) -> None:
        """Take in a call from before this process began. It gets no second receipt.

        It counts towards the limits, unless it `is_counted` already.
        """
        proposal = proposals.proposal_of(self._policy, self._state, tool, arguments)
        if not is_counted:
            with self._state:
                self._charge(proposal, 0.0)
        self._remember(proposal, read(output), new_id(), not failed)

    def cancelled(self, permit: Permit) -> None:
        """Record that a call was allowed and will give no result. It may have had its effect."""
        with self._state:
            if (ticket := tickets.get(self._state, permit.call)) is None:
                return
            tickets.close(self._state, ticket)
        self._write(notes.cancelled(permit))

    def unchecked(self, request: VerificationRequest, permit: Permit | None, cause: str) -> None:
        """Record that a call ran and got no verdict, since its check raised `cause`."""
        call = permit.call if permit else new_id()
        with self._state:
            if ticket := tickets.get(self._state, call):
                tickets.close(self._state, ticket)
        self._write(notes.unchecked(request, call, cause))

    def override(self, stopped: Permit | IbexVerdictResult, *, by: str) -> None:
        """Record that a stopped call runs after all, or that a stopped result reaches the model."""
        self._write(notes.override(stopped, checked_name("by", by)))
        if isinstance(stopped, Permit) and not stopped.passed:
            stopped.ibex_decision = "ALLOW"
            with self._state:
                self._charge(stopped.proposal, self._now())
                if ticket := tickets.get(self._state, stopped.call):
                    ticket.status = "allowed"
                    tickets.put(self._state, ticket)

    def withheld(self, result: IbexVerdictResult) -> None:
        """Record that a result was kept from the model although its verdict was ALLOW."""
        self._write(notes.withheld(result))

    def record(
        self, step: Step, *, tool: str, rules: Sequence[str] = (), summary: str, **facts: Any
    ) -> "Receipt | None":
        """Record what is no call's verdict: a correction if it names rules, and else an action.

        Nothing in it may be a call's content.
        """
        facts |= {"tool": tool, "rules": list(rules), "summary": summary}
        return self._write(Note(step, "BLOCK" if rules else "ALLOW", facts))

    def note(self, key: str, value: Any) -> Any:
        """Keep an integration's own small JSON value, which is no content. Gives the one before."""
        with self._state:
            before = self._state.get(f"note:{key}")
            self._state.put(f"note:{key}", value)
        return before

    def noted(self, key: str) -> Any:
        """What `note` kept, or None. Only the latest notes are kept."""
        with self._state:
            return self._state.get(f"note:{key}")

    def _hear(self, source: str, value: Any) -> None:
        reading = read(value)
        if reading.unread or reading.is_too_large:
            origins.note_unread(self._state, source)
        else:
            said = [part.value for part in reading.parts] + _beside(reading)
            origins.note_text(self._state, "\n".join(map(origins.flattened, said)), source)

    def _remember(self, proposal: Proposal, reading: Reading | None, call: str, ok: bool) -> None:
        state = self._state
        if ok and proposal.rules.tallies:
            with state:
                limits.count_tool(state, limits.SUCCEEDED, name_of(proposal.action.tool))
        if self.id is None or reading is None:
            return
        outcome = state.digest(b"\0".join([part.text for part in reading.parts]).decode("latin-1"))
        with state:
            loops.note_outcome(state, proposal.seal, outcome, self._now())
        source = f"{call} {name_of(proposal.action.tool)}"
        index = partial(_index, state, proposal, reading, source)
        size = len(reading.text) + len(proposal.canonical)
        if self._backlog is None or not self._backlog.takes(index, source, size):
            index()


def _index(state: RunState, proposal: Proposal, reading: Reading, source: str) -> None:
    if reading.unread or reading.is_too_large:
        origins.note_unread(state, source)
    said, trusted = [part.value for part in reading.parts], proposal.rules.own.trusted
    origins.note_result(state, proposal.action, said, _beside(reading), source, trusted)


def _beside(reading: Reading) -> list[Any]:
    """What a model may read beside a result's parts, such as a link in a wrapper."""
    return [rest for _, rest in reading.wrapping.rests] if reading.wrapping else []
