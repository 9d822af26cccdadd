"""A ledger's runs, gathered record by record: their calls, their evals and how they came out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..wording import counted
from .evals import Attempt
from .steps import FLAGGED, Outcome
from .summary import Summary
from .text import name

_UNREMARKABLE = frozenset({Outcome.PASSED, Outcome.ALLOWED, Outcome.RECORDED})
_LETS_IT_RUN = frozenset({Outcome.ALLOWED, Outcome.APPROVED, Outcome.OVERRIDE})
_EVALS_NAMED = 3


@dataclass(slots=True)
class Call:
    """`authorized` is the line that let it run, or 0."""

    number: int
    tool: str
    authorized: int = 0
    ended: bool = False


class Run:
    def __init__(self, first: Summary) -> None:
        self.id = first.run
        self.began = self.ended = first.time
        self.receipts = 0
        self.replayed = False
        self.principals: dict[str, None] = {}
        self.agents: dict[str, None] = {}
        self.calls: dict[str, Call] = {}
        self.attempts: list[Attempt] = []
        self.events: Counter[str] = Counter()
        self._outcomes: set[Outcome] = set()
        self._unsettled: set[str] = set()

    def add(self, line: int, summary: Summary) -> None:
        self.receipts += 1
        self.began, self.ended = min(self.began, summary.time), max(self.ended, summary.time)
        self.replayed |= summary.replayed
        self.principals[summary.principal] = self.agents[summary.agent] = None
        if summary.outcome not in _UNREMARKABLE or summary.label == FLAGGED:
            self.events[summary.label.lower()] += 1
        if summary.outcome is Outcome.UNRESOLVED:
            self._unsettled.add(summary.call or summary.id)
        else:
            self._outcomes.add(summary.outcome)
            if summary.outcome is Outcome.APPROVED:
                self._unsettled.discard(summary.call)
        if summary.call:
            self._add_to_call(line, summary)

    def _add_to_call(self, line: int, summary: Summary) -> None:
        if not (call := self.calls.get(summary.call)):
            call = self.calls[summary.call] = Call(len(self.calls) + 1, summary.tool)
        if summary.step in ("outcome", "withheld", "cancelled"):
            call.ended = True
        elif summary.outcome not in _LETS_IT_RUN:
            call.authorized = 0
        # An override that follows no receipt here is about a result, and so the call has ended.
        elif summary.step != "override" or summary.call != summary.answers:
            call.authorized = line

    @property
    def without_outcome(self) -> list[Call]:
        """The calls that were allowed to run, and of which nothing more is known."""
        return [call for call in self.calls.values() if call.authorized and not call.ended]

    @property
    def outcome(self) -> Outcome:
        """The gravest thing that happened."""
        unended = any(attempt.started and not attempt.last for attempt in self.attempts)
        if self._unsettled or unended or self.without_outcome:
            return next(o for o in Outcome if o in self._outcomes or o is Outcome.UNRESOLVED)
        return next(outcome for outcome in Outcome if outcome in self._outcomes)

    @property
    def account(self) -> str:
        """How it came out, in a line."""
        parts = [f"{count:,} {event}" for event, count in self.events.items()]
        if waiting := len(self.without_outcome):
            parts.append(f"{waiting:,} with no outcome")
        said = [f"{attempt.task}: {attempt.headline}" for attempt in self.attempts[:_EVALS_NAMED]]
        if len(self.attempts) > _EVALS_NAMED:
            said.append(counted(len(self.attempts) - _EVALS_NAMED, "more eval"))
        if parts:
            said.append(", ".join(parts))
        elif not said:
            said.append("all passed" if Outcome.PASSED in self._outcomes else "nothing checked")
        if self.replayed and not self.attempts:
            said.append("replayed afterwards")
        return "; ".join(said)

    def to_dict(self) -> dict[str, Any]:
        return {
            "run_id": self.id,
            "principals": list(self.principals),
            "agents": list(self.agents),
            "began": self.began.isoformat(),
            "ended": self.ended.isoformat(),
            "receipts": self.receipts,
            "calls": len(self.calls),
            "outcome": self.outcome.value,
            "account": self.account,
            "events": dict(self.events),
            "without_outcome": [
                {"tool": call.tool, "line": call.authorized} for call in self.without_outcome
            ],
            "replayed": self.replayed,
            "evals": [attempt.to_dict() for attempt in self.attempts],
        }


class Runs:
    """In the order of their first records. Those outside any run are gathered under the ID ''."""

    def __init__(self) -> None:
        self.by_id: dict[str, Run] = {}
        self._attempts: dict[tuple[str, str], Attempt] = {}

    def __iter__(self) -> Iterator[Run]:
        return (run for run in self.by_id.values() if run.id)

    def add(self, line: int, summary: Summary, metadata: dict[str, Any]) -> Run:
        if not (run := self.by_id.get(summary.run)):
            run = self.by_id[summary.run] = Run(summary)
        run.add(line, summary)
        if "task" in metadata and (eval_id := name(metadata.get("eval_id"))):
            if not (attempt := self._attempts.get((run.id, eval_id))):
                task = name(metadata["task"])
                attempt = Attempt(eval_id, run.id, task, summary.agent, summary.time)
                self._attempts[run.id, eval_id] = attempt
                run.attempts.append(attempt)
            attempt.add(line, summary, metadata)
        return run

    def attempts(self) -> dict[tuple[str, str], list[Attempt]]:
        """Every attempt, by task and model, so that the best of five shows beside the rest."""
        grouped: dict[tuple[str, str], list[Attempt]] = {}
        for attempt in self._attempts.values():
            grouped.setdefault((attempt.task, attempt.model), []).append(attempt)
        return grouped
