"""Letting samples that end close together share one write."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import anyio

T = TypeVar("T")

# In seconds. A busy loop comes back late from a pause, so the longest wait can be overshot.
_FIRST_PAUSE, _LONGEST_WAIT = 0.002, 0.25
# The loop counts as busy if it worked for this share of a pause.
_BUSY = 0.5


@dataclass
class _Group(Generic[T]):
    items: list[T] = field(default_factory=list)
    full: anyio.Event = field(default_factory=anyio.Event)
    written: anyio.Event = field(default_factory=anyio.Event)


class Gathering(Generic[T]):
    """Holds samples only while the event loop has other work, so that waiting costs no time."""

    def __init__(self, write: Callable[[list[T]], Awaitable[None]]) -> None:
        self._write = write
        self._open: _Group[T] | None = None

    async def add(self, item: T, still_running: int) -> None:
        """Returns once the item is written, even if its task is being cancelled."""
        group = self._open = self._open or _Group()
        group.items.append(item)
        if len(group.items) >= still_running:
            # The other half keeps the loop at work during the write.
            group.full.set()
        with anyio.CancelScope(shield=True):
            if len(group.items) > 1:
                await group.written.wait()
                return
            try:
                await self._gather(group)
                await self._write(group.items)
            finally:
                group.written.set()

    async def _gather(self, group: _Group[T]) -> None:
        deadline, pause = time.monotonic() + _LONGEST_WAIT, _FIRST_PAUSE
        try:
            while not group.full.is_set() and (left := deadline - time.monotonic()) > 0:
                worked, pause = time.thread_time(), min(pause, left)
                with anyio.move_on_after(pause):
                    await group.full.wait()
                if time.thread_time() - worked < pause * _BUSY:
                    break
                pause *= 4
        finally:
            self._open = None
