"""Letting samples that end close together share one write."""

import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import anyio

T = TypeVar("T")

# In seconds. A busy loop comes back late from a pause, so the longest wait can be overshot.
_FIRST_PAUSE, _LONGEST_WAIT = 0.002, 0.25
# The loop counts as busy if it worked for this share of a pause.
_BUSY = 0.25


class Gathering(Generic[T]):
    """Holds items only while the event loop has other work, when waiting slows little down."""

    def __init__(self, write: Callable[[list[T]], Awaitable[None]]) -> None:
        self._write = write
        self._open: tuple[list[T], anyio.Event] | None = None

    async def add(self, item: T, more_to_come: bool) -> None:
        """Returns once the item is written, even if its task is being cancelled."""
        with anyio.CancelScope(shield=True):
            if self._open:
                items, written = self._open
                items.append(item)
                await written.wait()
                return
            items, written = self._open = [item], anyio.Event()
            try:
                await self._close_when_idle(_LONGEST_WAIT if more_to_come else 0)
                await self._write(items)
            finally:
                written.set()

    async def _close_when_idle(self, within: float) -> None:
        deadline, pause = time.monotonic() + within, _FIRST_PAUSE
        try:
            while (left := deadline - time.monotonic()) > 0:
                worked = time.thread_time()
                await anyio.sleep(pause := min(pause, left))
                if time.thread_time() - worked < pause * _BUSY:
                    break
                pause *= 4
        finally:
            self._open = None
