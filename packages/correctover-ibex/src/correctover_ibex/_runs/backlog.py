"""Results that a run has checked, and whose words it has yet to take in."""

import threading
from collections import deque
from collections.abc import Callable

from correctover_ibex._actions import origins
from correctover_ibex._actions.state import RunState

MAX_BYTES = 4 << 20
_LEAST_BYTES = 1024
"""What an entry counts for, however short its result."""


class Backlog:
    """Lets a result go on before it is indexed, which costs more than its check.

    The run clears it before it looks up a target. So it serves only a run in one process, and its
    owner should clear it whenever there is time.
    """

    def __init__(self, state: RunState) -> None:
        self._state = state
        self._entries: deque[tuple[Callable[[], None], str, int]] = deque()
        self._size = 0
        self._counting, self._clearing = threading.Lock(), threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._entries)

    def takes(self, work: Callable[[], None], source: str, size: int) -> bool:
        """False if there is no room, and the caller must do the work."""
        size += _LEAST_BYTES
        with self._counting:
            if self._size + size > MAX_BYTES:
                return False
            self._size += size
            self._entries.append((work, source, size))
        return True

    def clear(self) -> None:
        """Returns once all is done that was taken before the call, by whichever thread."""
        with self._clearing:
            for _ in range(len(self._entries)):
                work, source, size = self._entries[0]  # it stays until done, so that others wait
                try:
                    work()
                except Exception:
                    origins.note_unread(self._state, source)
                with self._counting:
                    self._size -= size
                    self._entries.popleft()
