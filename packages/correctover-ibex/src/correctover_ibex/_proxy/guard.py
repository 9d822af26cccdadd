"""What all of a proxy's conversations share: one run, one gate, one server's tools."""

from correctover_ibex._proxy.calls import Calls
from correctover_ibex._proxy.replies import Replies
from correctover_ibex._proxy.screen import Screen
from correctover_ibex._proxy.tools import Tools
from correctover_ibex._runs.backlog import Backlog


class Guard:
    def __init__(
        self, screen: Screen, tools: Tools, timeout: float, backlog: Backlog | None
    ) -> None:
        self.gate, self.tools, self.timeout = screen.gate, tools, timeout
        self.refusal_of = screen.refusal_of
        self.calls = Calls(screen, tools)
        self.replies = Replies(screen, tools, self.calls)
        self._backlog = backlog

    def catch_up(self) -> None:
        """Do what no answer had to wait for."""
        if self._backlog:
            self._backlog.clear()
