"""The host's requests that have no answer yet."""

import math
import threading
from collections.abc import Callable
from time import monotonic

from msgspec import Struct

from correctover_ibex._proxy.messages import Id, Message
from correctover_ibex.integrations._call import Call

MAX_WAITING = 10_000


class Route(Struct):
    """Where one request's messages go. `aside` sends the server a message of the proxy's own."""

    host: Callable[[bytes], None]
    server: Callable[[Message], None]
    aside: Callable[[Message], None]


class Waiting(Struct, eq=False):
    request: Message
    route: Route
    deadline: float = math.inf
    late: str | None = None
    """The likely reason, if the deadline passes."""
    sent: bool = False
    call: Call | None = None
    question: str | None = None
    """The ID of the elicitation about it that the host has not answered."""
    taker: Callable[[Message | None], None] | None = None
    """Takes the answer, if the request is the proxy's own."""


class Table:
    """Whoever takes a request out answers it, so none is answered twice."""

    def __init__(self) -> None:
        self._open: dict[Id | None, Waiting] = {}
        self._abandoned: dict[Id | None, None] = {}
        self._lock = threading.Lock()

    def __bool__(self) -> bool:
        return bool(self._open)

    def all(self) -> list[Waiting]:
        with self._lock:
            return list(self._open.values())

    def get(self, id: Id | None) -> Waiting | None:
        return self._open.get(id)

    def add(self, waiting: Waiting) -> str | None:
        """Why it cannot be added, if so."""
        id = waiting.request.id
        with self._lock:
            if id in self._open or id in self._abandoned:
                return "This ID is that of an earlier request, which the server has not answered."
            if len(self._open) >= MAX_WAITING:
                return f"{MAX_WAITING:,} requests are waiting already."
            self._open[id] = waiting
        return None

    def sending(self, waiting: Waiting, call: Call | None, patience: float) -> bool:
        """False if it was cancelled meanwhile."""
        with self._lock:
            if self._open.get(waiting.request.id) is not waiting:
                return False
            waiting.sent, waiting.call, waiting.deadline = True, call, monotonic() + patience
        return True

    def answered(self, id: Id | None) -> Waiting | None:
        """The request that the server's response belongs to. A server cannot answer in advance."""
        with self._lock:
            waiting = self._open.get(id)
            if waiting and waiting.sent:
                return self._open.pop(id)
            self._abandoned.pop(id, None)
        return None

    def abandon(self, waiting: Waiting) -> bool:
        """Its ID stays in use, or the late reply would pass for another request's answer."""
        id = waiting.request.id
        with self._lock:
            if self._open.get(id) is not waiting:
                return False
            del self._open[id]
            if waiting.sent:
                self._abandoned[id] = None
                if len(self._abandoned) > MAX_WAITING:
                    del self._abandoned[next(iter(self._abandoned))]
        return True
