"""The server's tools: which definition the model is shown, and which tools are held."""

import threading
from typing import Any

from msgspec import Struct

from correctover_ibex._proxy.messages import CALL, Message, Object, log, resembles
from correctover_ibex._proxy.pins import Pin, Pins
from correctover_ibex._proxy.screen import Screen
from correctover_ibex._rules.calls import CHANGED_TOOL

LIST = "tools/list"
MAX_TOOLS = 10_000


class Tool(Struct):
    offered: Object | None
    """As the server last listed it. None if it has not."""
    shown: Object | None
    """What the host is given, and calls are checked against."""
    held: bool = False


class Tools:
    """`identity` tells this server's pins from others', and `label` names it to a person."""

    def __init__(self, screen: Screen, pins: Pins, identity: object, label: str) -> None:
        self._screen, self._pins, self._identity, self._label = screen, pins, identity, label
        self._tools: dict[str, Tool] = {}
        self._lock = threading.Lock()
        self._fresh: set[str] = set()
        self.listed = False
        """The server has been asked for all its tools since it last said that they changed."""

    def changed(self) -> None:
        self._fresh, self.listed = set(), False

    def should_list(self, call: Message) -> bool:
        name = call.params.get("name")
        return not self.listed and isinstance(name, str) and name not in self._fresh

    def is_misspelled(self, name: str) -> bool:
        """A lenient server would run a tool that the policy knows by another spelling."""
        return name not in self._tools and resembles([name], list(self._tools))

    def definition_for(self, message: Message) -> Object | None:
        name = message.params.get("name") if message.method == CALL else None
        tool = self._tools.get(name) if isinstance(name, str) else None
        return tool.shown if tool else None

    def named(self, name: str) -> Tool:
        tool = self._tools.get(name)
        if tool is None or tool.offered is None:
            key = Pins.key(self._identity, name)
            pin = self._pins.pinned(key)
            return Tool(None, pin.definition if pin else None, self._pins.held(key) is not None)
        return self._review(tool.offered) if tool.held else tool

    def shown(self, offered: list[Any]) -> list[Object]:
        """A page of the list as the host gets it. Of two tools with one name, the first stays."""
        tools: dict[str, Object | None] = {}
        for each in offered:
            name = each.get("name") if isinstance(each, dict) else None
            if isinstance(name, str) and name not in tools and not resembles(each, ["name"]):
                tools[name] = self._review(each).shown
        self._fresh |= tools.keys() & self._tools.keys()
        return [each for each in tools.values() if each]

    def _review(self, offered: Object) -> Tool:
        name = offered["name"]
        with self._lock:
            known = self._tools.get(name)
            if known is None and len(self._tools) >= MAX_TOOLS:
                return Tool(offered, None, held=True)
            again = known is not None and known.offered == offered
            if known is None or known.held or not again:
                known = self._tools[name] = self._judge(offered, quietly=again)
            return known

    def _judge(self, offered: Object, *, quietly: bool) -> Tool:
        screen, key = self._screen, Pins.key(self._identity, offered["name"])
        new, pin = Pin(self._label, key, offered), self._pins.pinned(key)
        accepted = pin is not None and pin.accepted and pin.id == new.id
        read = pin.definition if pin and accepted else {}
        unread = {name: value for name, value in offered.items() if read.get(name) != value}
        new.rules = sorted({each.rule for each in screen.hazards(LIST, unread)})
        if pin is None and not new.rules:
            pin = self._pins.pin_first(new)
        if pin and pin.id == new.id and not new.rules:
            self._pins.release(key)
            if not accepted:
                screen.remember(LIST, offered)
            return Tool(offered, offered)

        self._pins.hold(new)
        if not quietly:
            self._report(new)
        if screen.gate.observe_only:
            return Tool(offered, offered, held=True)
        if pin and pin.definition and (pin.accepted or not screen.hazards(LIST, pin.definition)):
            if not pin.accepted:
                screen.remember(LIST, pin.definition)
            return Tool(offered, pin.definition, held=True)
        return Tool(offered, None, held=True)

    def _report(self, pin: Pin) -> None:
        # The name is the server's text too, and may be the very thing that was found.
        name = "a tool" if self._screen.hazards(LIST, pin.tool) else pin.tool[:128]
        why = f"it breaks {', '.join(pin.rules)}" if pin.rules else "it differs from the pinned one"
        self._screen.report(
            name, pin.rules or [CHANGED_TOOL.id], f"The definition of {name}", "held", why
        )
        log("To read it, and accept it if it is sound, run: correctover-ibex pins")
