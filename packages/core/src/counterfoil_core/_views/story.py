"""One run told in a terminal: each step as it is read, and then how it all came out."""

from collections.abc import Iterator, Sequence

from ..wording import counted, printable
from .evals import Attempt, shown
from .runs import Run, Runs
from .summary import Summary
from .table import Table
from .text import spelled


class Story:
    def __init__(self, columns: int) -> None:
        headings = ("LINE", "TIME (UTC)", "CALL", "STEP", "WHAT HAPPENED")
        self._table = Table(headings, columns, ("100000", "", "", "Contradicted", "…" * 80))
        self._begun = False

    def add(self, line: int, summary: Summary, run: Run, below: Sequence[str]) -> None:
        if not self._begun:
            self._begun = True
            print(printable(f"Run {run.id}" if run.id else "Outside any run"), end="\n\n")
        said = [summary.detail]
        if source := run.calls.get(summary.from_call):
            said.append(f"The value came from call {source.number:,}, {source.tool}.")
        elif summary.from_call:
            said.append("The value came from text that has no receipt in this run.")
        call = run.calls.get(summary.call)
        number = str(call.number) if call else ""
        row = (str(line), spelled(summary.time), number, summary.label, printable(" ".join(said)))
        self._table.add(row, below)

    def flush(self, *, more: bool = False) -> None:
        self._table.flush(more=more)


def ending(run: Run, runs: Runs) -> Iterator[str]:
    yield ""
    yield f"Principal: {', '.join(run.principals)}"
    yield f"Agent: {', '.join(run.agents)}"
    calls = f"{counted(len(run.calls), 'call')}, " if run.calls else ""
    yield f"Outcome: {run.account} ({calls}{counted(run.receipts, 'receipt')})"
    if run.replayed and run.calls:
        yield "It was replayed from a record afterwards, so these checks stopped nothing."
    for call in run.without_outcome:
        yield (
            f"Call {call.number:,}, {call.tool}, was authorized on line {call.authorized} and has "
            "no outcome: it may have run, or may still be running."
        )
    grouped = runs.attempts()
    for attempt in run.attempts:
        yield from _figures(attempt, grouped[attempt.task, attempt.model])


def _figures(attempt: Attempt, all_attempts: list[Attempt]) -> Iterator[str]:
    yield ""
    yield ", ".join([f"Eval {attempt.task} on {attempt.model}", *attempt.cautions])
    if last := attempt.last:
        yield from (f"  {figure}: {shown(value)}" for figure, value in last.figures)
        yield f"  Samples: {last.denominator or 'not counted'}"
    yield from (f"  {statement.history}" for statement in attempt.amendments)
    for other in all_attempts:
        if other is not attempt:
            yield f"  Another attempt, {spelled(other.began)} in run {other.run}: {other.headline}"
