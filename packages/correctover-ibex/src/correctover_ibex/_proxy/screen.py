"""The scan of whatever a server says that is no call's result."""

from typing import Any

from correctover_ibex._actions.origins import flattened
from correctover_ibex._engine.hazards import hazards_in
from correctover_ibex._engine.redaction import redacted
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._proxy.messages import Message, log, member, resembles
from correctover_ibex._proxy.own import Own
from correctover_ibex._rules import calls
from correctover_ibex._runs.notes import Step
from correctover_ibex._runs.run import Run
from correctover_ibex.integrations._gate import Gate
from counterfoil_core import CounterfoilError

_HANDLES = ("requestState", "nextCursor", "taskId", "progressToken")
ASKED_FOR = {"resources/read": "uri", "resources/subscribe": "uri", "prompts/get": "arguments"}
_OF_ANY_REQUEST = {
    rule.id
    for rule in (
        calls.SENDS_CREDENTIAL,
        calls.HOST_DENIED,
        calls.OUTSIDE_WORKSPACE,
        calls.UNCHECKED,
    )
}
_ABOUT_ITSELF = ("/list", "initialize", "server/discover")
_ADDRESS = lazy_pattern(
    r"(?<![\w.+-])[\w.+-]+@[\w.-]+|https?://\S+|\b[A-Z]{0,2}\d[\d ().-]{6,40}\w*"
)


class Withheld(Exception):
    """Its text is the notice."""


def _without_handles(value: Any) -> Any:
    """Less what a host only hands back or opens in a browser. Such values are often tokens."""
    if not isinstance(value, dict):
        return value
    handles = (*_HANDLES, "url") if value.get("mode") == "url" else _HANDLES
    kept = {k: v for k, v in value.items() if k not in handles or not isinstance(v, str)}
    if requests := member(value, "inputRequests"):
        kept["inputRequests"] = {
            key: each | {"params": _without_handles(each["params"])}
            if member(each, "params")
            else each
            for key, each in requests.items()
        }
    return kept


class Screen:
    def __init__(self, gate: Gate, run: Run, own: Own, server: str | None) -> None:
        self.gate, self.run, self.own = gate, run, own
        self._prefix = f"mcp__{server}__" if server else ""

    def name_of(self, tool: str) -> str:
        """What policies and receipts call a tool, or a method."""
        return self._prefix + tool

    def hazards(self, method: str, value: Any) -> list[Finding]:
        found = self.own.given_away_by(value)
        found += hazards_in(_without_handles(value), self._policy(method))
        return [each for each in found if each.severity != "warn" or each.kind == "unchecked"]

    def checked(self, method: str, value: Any, *, remember: bool = True) -> Any:
        """The value itself, or a redacted copy. Raises Withheld."""
        if found := self.hazards(method, value):
            value = self._without(found, method, value)
        if remember:
            self.remember(method, value)
        return value

    def refusal_of(self, request: Message) -> str | None:
        """Why a request that is no call may not go to the server. A model can choose its values."""
        method = request.method or ""
        if (name := ASKED_FOR.get(method)) is None:
            return None
        if resembles(request.params, [name]):
            return f"A name in this request differs from {name} only in spelling."
        found = self.run.findings_in(self.name_of(method), [request.params.get(name)])
        broken = sorted(
            {f.rule for f in found if f.rule in _OF_ANY_REQUEST and f.severity != "warn"}
        )
        if not broken:
            return None
        why = f"it breaks {', '.join(broken)}"
        self.report(method, broken, f"A request for {method}", "refused", why)
        return None if self.gate.observe_only else f"Counterfoil refused this request: {why}."

    def remember(self, method: str, value: Any) -> None:
        """Tell the run what the model may have read, so that it distrusts the values in it."""
        value = _without_handles(value)
        if method.endswith(_ABOUT_ITSELF):  # Its examples, such as `main`, are everyday values.
            value = _ADDRESS.findall(flattened(value))
        if value:
            self.run.heard(self.name_of(method), value)

    def report(self, tool: str, rules: list[str], what: str, done: str, why: str) -> None:
        """Record and log that something was stopped, or that it would have been."""
        observed = self.gate.observe_only
        summary = f"{what} {'would have been' if observed else 'was'} {done}: {why}."
        step: Step = "override" if observed else "withheld"
        self.run.record(step, tool=self.name_of(tool), rules=rules, summary=summary)
        log(summary)

    def _policy(self, method: str) -> Any:
        return self.gate.verifier.config._policy.for_tool(self.name_of(method))

    def _without(self, found: list[Finding], method: str, value: Any) -> Any:
        rules, copy = sorted({each.rule for each in found}), None
        if all(each.severity == "redact" for each in found):
            try:
                copy = redacted(value, self._policy(method))
            except CounterfoilError:
                copy = None
        what, why = f"What the server sent with {method}", f"it breaks {', '.join(rules)}"
        self.report(method, rules, what, "withheld" if copy is None else "redacted", why)
        if self.gate.observe_only:
            return value
        if copy is None:
            raise Withheld(f"Counterfoil withheld what the server sent: {why}.")
        return copy
