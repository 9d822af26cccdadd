"""Claude Code cannot withhold the output of a call that failed, so the turn is stopped instead.

The output stays in the conversation. So each later prompt is stopped too, until the user starts
another conversation or lets the output through.
"""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from correctover_ibex._actions.state import RunState
from correctover_ibex._hooks.events import Answer, Event, text_of
from correctover_ibex._hooks.replies import reply_for

if TYPE_CHECKING:
    from correctover_ibex._model.verdict import Finding
    from correctover_ibex._policy.compiled import Policy
    from correctover_ibex._runs.run import Run


def is_cleared(state: RunState, batch: Event) -> bool:
    """Whether each result of a batch has passed already. Mostly so, and no rule need be loaded."""
    with state:
        return state.get(f"halt:{batch.session}") is None and all(
            state.get(f"outcome:{call.get('tool_use_id')}") == "cleared" for call in batch.calls
        )


def hazards_for(policy: "Policy", tool: str, text: Any) -> list["Finding"]:
    """What must not reach the model, in text that is no call's checked result."""
    from correctover_ibex._engine.hazards import hazards_in

    return [found for found in hazards_in(text, policy.for_tool(tool)) if found.severity != "warn"]


class Halts:
    def __init__(self, run: "Run", state: RunState, event: Event) -> None:
        self._run, self._state, self._event = run, state, event
        self._key = f"halt:{event.session}"

    def note(self, outcome: Literal["cleared", "withheld"]) -> None:
        """Remember what became of this event's call, for the look at its batch."""
        with self._state:
            self._state.put(f"outcome:{self._event.call_id}", outcome)

    def halt(self, tool: str, rules: Sequence[str], call: str | None = None) -> None:
        held = {"id": os.urandom(12).hex(), "tool": tool[:256], "rules": list(rules), "call": call}
        with self._state:
            self._state.put(self._key, [*(self._state.get(self._key) or ()), held], lasting=True)
        summary = f"The result of {held['tool']} could not be replaced, so the turn was stopped."
        self._run.record("withheld", tool=tool, rules=rules, summary=summary, call=call)

    def look_at_batch(self, policy: "Policy") -> None:
        """Scan the very text that the model is about to get, unless it has been cleared."""
        if self.answer():
            return
        for call in self._event.calls:
            with self._state:
                outcome = self._state.get(f"outcome:{call.get('tool_use_id')}")
            if outcome != "cleared":
                tool = text_of(call, "tool_name")
                rules = [
                    finding.rule
                    for finding in hazards_for(policy, tool, call.get("tool_response"))
                    # The host adds instructions of its own to what it shows the model.
                    if outcome or finding.kind != "instruction"
                ]
                if rules:
                    self.halt(tool, rules)

    def lift(self, approved: Sequence[str], by: str) -> None:
        halts = self._halts()
        if halts and halts[-1]["id"] in approved:
            for held in halts:
                tool, call = held["tool"], held["call"]
                summary = f"The result of {tool} was let through by {by}, though it failed."
                self._run.record("override", tool=tool, summary=summary, by=by, call=call)
            with self._state:
                self._state.drop(self._key)

    def answer(self) -> Answer:
        """What stops the turn or the prompt; empty if nothing has to."""
        if not (halts := self._halts()):
            return {}
        with self._state:
            reply = reply_for(self._state, halts[-1]["id"])
        causes = "; ".join(f"{held['tool']}: {', '.join(held['rules'])}" for held in halts)
        reason = (
            f"Counterfoil stopped this turn, since an output could not be withheld ({causes}). "
            f"Use /clear to go on without it, or reply `{reply}` to let the model see it."
        )
        return {"decision": "block", "reason": reason, "systemMessage": reason}

    def _halts(self) -> list[dict[str, Any]]:
        with self._state:
            return self._state.get(self._key) or []
