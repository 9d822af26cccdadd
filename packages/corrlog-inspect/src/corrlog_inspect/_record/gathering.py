"""Letting samples that end close together share one write."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import anyio

T = TypeVar("T")

# In seconds. What waits longer grows old, and costs more in garbage collection than it saves.
_FIRST_PAUSE, _LONGEST_WAIT = 0.002, 0.1
# The loop counts as busy if it worked for this share of a pause.
_BUSY = 0.5


@dataclass
class _Group(Generic[T]):
    items: list[T] = field(default_factory=list)
    waiting: int = 0
    full: anyio.Event = field(default_factory=anyio.Event)
    written: anyio.Event = field(default_factory=anyio.Event)


class Gathering(Generic[T]):
    """Holds samples only while the event loop has other work, so that waiting costs no time."""

    def __init__(self, write: Callable[[list[T]], Awaitable[None]]) -> None:
        self._write = write
        self._open: _Group[T] | None = None

    async def add(self, item: T, still_running: int, must_wait: bool) -> None:
        """The first of a group writes it, and so waits too. Cancelling a task stops neither."""
        group = self._open = self._open or _Group()
        group.items.append(item)
        leads = len(group.items) == 1
        group.waiting += leads or must_wait
        if group.waiting >= still_running:
            # The other half keeps the loop at work during the write.
            group.full.set()
        if not (leads or must_wait):
            return
        with anyio.CancelScope(shield=True):
            if not leads:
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
