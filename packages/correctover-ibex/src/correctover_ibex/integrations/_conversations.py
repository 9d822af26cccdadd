"""Which run a framework's call belongs to, and what the run must learn from its messages."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from correctover_ibex._runs.authority import new_id
from correctover_ibex._runs.notes import name_of
from correctover_ibex._runs.permit import NOT_RUN
from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier

_T = TypeVar("_T")
MAX_RUNS = 1000


class Conversations:
    """The runs of the latest conversations. An older one is built again from its messages."""

    def __init__(self, verifier: CorrectoverIbexVerifier) -> None:
        self._verifier = verifier
        self._runs: OrderedDict[Hashable, Run] = OrderedDict()
        self.lock = threading.RLock()
        """Held while a run catches up, so that no call in parallel is judged on half of it."""

    def run_of(self, key: Hashable, run_id: Any = None, principal: Any = None) -> Run:
        """The run whose `with` block this is, or else the conversation's own."""
        run = self._verifier.current_run()
        if run.id is not None or key is None:
            return run
        with self.lock:
            if key not in self._runs:
                self._runs[key] = self._verifier.run(_name(run_id), _name(principal))
                if len(self._runs) > MAX_RUNS:
                    self._runs.popitem(last=False)
            self._runs.move_to_end(key)
            return self._runs[key]


def _name(value: Any) -> str | None:
    return None if value is None else name_of(value)[:256].strip() or None


def is_new(run: Run, mark: str) -> bool:
    """True the first time that a run is shown a mark, such as a message's ID."""
    state, key = run._state, f"seen:{mark}"
    with state:
        if state.get(key):
            return False
        state.put(key, True)
    return True


def hear_once(run: Run, text: object) -> None:
    """Give a run the application's prompt, which comes again with every call."""
    if isinstance(text, str) and text and is_new(run, f"prompt:{hash(text)}"):
        run.user_said(text)


def was_seen(run: Run, mark: str) -> bool:
    with run._state:
        return bool(run._state.get(f"seen:{mark}"))


def unseen(run: Run, messages: Sequence[_T], mark_of: Callable[[_T], object]) -> Sequence[_T]:
    """The messages after the last that a run has seen, which are all of them after a restart."""
    if run.id is None:
        return ()
    start = len(messages)
    while start and is_new(run, f"message:{mark_of(messages[start - 1]) or new_id()}"):
        start -= 1
    return messages[start:]


def recall_once(
    run: Run, call_id: object, tool: str, arguments: Any, output: Any, failed: bool = False
) -> None:
    """Give a run a call from a conversation's history, unless it saw the call itself."""
    if is_new(run, f"call:{call_id}"):
        said = output.get("error") if isinstance(output, dict) else output
        if isinstance(said, str) and said.startswith(NOT_RUN):
            run.heard(tool, output)  # it does not count, but anyone can write those words
        else:
            run.recall(tool, arguments, output, failed=failed)
