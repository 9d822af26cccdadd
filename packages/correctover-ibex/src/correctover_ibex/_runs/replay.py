"""A saved conversation as a run: what would have been held, and what its results were worth."""

import copy
import hmac
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec import Struct

from correctover_ibex._actions.state import MemoryState
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._runs import notes
from correctover_ibex._runs.notes import Note, name_of
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.recorder import Recorder
from correctover_ibex._runs.run import Run
from correctover_ibex._transcripts.events import (
    Answered,
    Asked,
    Conversation,
    Missed,
    Said,
    Unusable,
)
from counterfoil_core import InputError, lossless_id

if TYPE_CHECKING:
    from counterfoil_core import Entry, Ledger

_BATCH = 1000
_UNTIMED_SECONDS = 60


class Replayed(Struct):
    place: str
    request: VerificationRequest
    permit: Permit | None
    """As it was decided. None for a result whose call is not in the file."""
    result: IbexVerdictResult


class Replay:
    """Replays conversations under one policy.

    Each receipt has a `replay_id`, which `secret` derives from the conversation up to that point,
    so it confirms no guess. One whose ID is in `written` is not written again.
    """

    def __init__(
        self, policy: Policy, ledger: "Ledger | None", secret: bytes, written: set[str]
    ) -> None:
        self.recorder = Recorder(policy, ledger)
        self.repeated = 0
        """How many receipts were in the ledger already."""
        self._secret, self._written = secret, written
        self._openings: Counter[str] = Counter()
        self._entries: list[Entry] = []

    def calls_in(self, conversation: Conversation) -> Iterator[Replayed | Unusable]:
        """In the order of the calls. A held call goes on as the recording did."""
        run = self._run_of(conversation)
        asked: dict[int, tuple[int, Permit]] = {}
        done: dict[int, Replayed | Unusable] = {}
        for number, event in enumerate(conversation.events):
            if isinstance(event, Unusable):
                done[number] = event
                run.missed("an unusable item")
                continue
            if isinstance(event, Missed):
                run.missed(event.tool)
                continue
            run.move_to(self._after(run.position, event), getattr(event, "time", None))
            try:
                if isinstance(event, Said):
                    run.user_said(event.text)
                elif isinstance(event, Asked):
                    asked[id(event.request)] = number, run.ask(event.request)
                else:
                    number, permit = asked.pop(id(event.request), (number, None))
                    result = run.verify(event.request, action=permit)
                    done[number] = Replayed(event.place, event.request, permit, result)
            except InputError as error:
                if not isinstance(event, Asked):  # its result fails in the same way
                    done[number] = Unusable(event.place, error)
            if not asked:
                yield from (done.pop(number) for number in sorted(done))
        yield from (done[number] for number in sorted(done))

    def keep(self, recorder: Recorder, note: Note, position: str) -> None:
        replay_id = self._keyed(f"{position} {note.step} {recorder.policy.digest}")
        if replay_id in self._written:
            self.repeated += 1
            return
        metadata = recorder.metadata(note) | {"replayed": True, "replay_id": replay_id}
        self._entries.append(recorder.entry(note, metadata))
        if len(self._entries) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        if self._entries and self.recorder.ledger is not None:
            self.recorder.ledger.append_many(self._entries)
            self._entries.clear()

    def _run_of(self, conversation: Conversation) -> "_ReplayedRun":
        events = [
            event for event in conversation.events if not isinstance(event, Unusable | Missed)
        ]
        # A log that has grown since it was last checked still opens in the same way.
        opening = self._keyed(str(conversation.id))
        if conversation.id is None:
            said = list(takewhile(lambda event: isinstance(event, Said), events))
            for event in events[: len(said) + 1]:
                opening = self._after(opening, event)
        self._openings[opening] += 1
        position = self._keyed(f"{opening} {self._openings[opening]}")
        run_id = name_of(conversation.id) if conversation.id else f"replay-{position[:24]}"
        # Calls that are merely listed may have nothing to do with each other.
        is_a_run = conversation.id or any(isinstance(event, Said) for event in events)
        recorder = self.recorder.of_run(run_id if is_a_run else None, None)
        state = MemoryState(bytes.fromhex(self._keyed(f"state {position}")))
        return _ReplayedRun(self, recorder, state, position, conversation.trace_id)

    def _after(self, position: str, event: Said | Asked | Answered) -> str:
        if self.recorder.ledger is None:
            return self._keyed(position)
        if isinstance(event, Said):
            return self._keyed(position + lossless_id(event.text))
        request = event.request
        facts = [request.tool_name, request.tool_input, request.tool_call_id, event.time]
        if isinstance(event, Answered):
            facts += [request.tool_output, request.is_error, request.answered]
        return self._keyed(position + lossless_id(facts))

    def _keyed(self, text: str) -> str:
        return hmac.digest(self._secret, text.encode("utf-8", "replace"), "sha256")[:16].hex()


class _ReplayedRun(Run):
    _binds = False

    def __init__(
        self,
        replay: Replay,
        recorder: Recorder,
        state: MemoryState,
        position: str,
        trace_id: str | None,
    ) -> None:
        super().__init__(recorder, state)
        self._replay, self._trace_id = replay, trace_id
        self.position = self._opening = position
        self._seconds = time.time()
        self._time: str | None = None

    def move_to(self, position: str, when: str | None) -> None:
        self.position, self._time = position, when and name_of(when)
        self._seconds += _UNTIMED_SECONDS / 2  # a call is two events
        if when:
            with suppress(ValueError, OverflowError):
                self._seconds = max(datetime.fromisoformat(when).timestamp(), 0)

    def ask(self, request: VerificationRequest) -> Permit:
        permit = self.authorize(
            request.tool_name,
            request.tool_input,
            tool_call_id=request.tool_call_id,
            tool_identity=request.tool_identity,
            caller_identity=request.caller_identity,
        )
        if not permit.passed:
            self.override(copy.copy(permit), by="the recording")
        return permit

    def _write(self, note: Note) -> None:
        is_idle = self.id is None and note.step == "authorization" and note.decision == "ALLOW"
        if self._recorder.ledger is None or is_idle:
            return
        facts = {"time": self._time, "trace_id": self._trace_id}
        if not self._is_started:
            self._is_started, start = True, notes.start(self._policy)
            start.facts |= facts
            self._replay.keep(self._recorder, start, self._opening)
        note.facts |= facts
        self._replay.keep(self._recorder, note, self.position)

    def _new_call(self) -> str:
        return self._state.digest(f"call {self.position}")[:24]

    def _now(self) -> float:
        return self._seconds
