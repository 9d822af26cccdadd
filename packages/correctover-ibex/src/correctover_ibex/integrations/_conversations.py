"""Which run a framework's call belongs to."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

from correctover_ibex._runs.notes import name_of
from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._delegation import callers

MAX_RUNS = 1000


class Conversations:
    """The runs of the latest conversations. An older one is built again from its messages."""

    def __init__(self, verifier: CorrectoverIbexVerifier) -> None:
        self._verifier = verifier
        self._runs: OrderedDict[Hashable, Run] = OrderedDict()
        self.lock = threading.RLock()
        """Held while a run catches up, so that no call in parallel is judged on half of it."""

    def run_of(
        self, key: Hashable, run_id: Any = None, principal: Any = None, *, turn: object = None
    ) -> Run:
        """The run of this `with` block, or of the tool that this is in, or the conversation's."""
        run = self._verifier.current_run()
        if run.id is not None:
            return run
        if waiting := callers(turn):
            return self._joined(waiting)
        if key is None:
            return run
        with self.lock:
            if key not in self._runs:
                self._runs[key] = self._verifier.run(_name(run_id), _name(principal))
                if len(self._runs) > MAX_RUNS:
                    self._runs.popitem(last=False)
            self._runs.move_to_end(key)
            return self._runs[key]

    def _joined(self, waiting: list[Run]) -> Run:
        """An agent with a verifier of its own keeps its policy, and knows what its caller knows."""
        origin, caller = self._verifier.current_run()._recorder.origin, waiting[0]
        own = next((run for run in waiting if run._recorder.origin is origin), None)
        return own or self._verifier.run(caller.id, caller.principal, state=caller._state)


def _name(value: Any) -> str | None:
    return None if value is None else name_of(value)[:256].strip() or None
