"""`counterfoil show`."""

from enum import StrEnum
from typing import Annotated

import typer

from .._views.contents import Contents
from .._views.steps import Outcome
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    JsonOption,
    TimestampRootsOption,
    WitnessPolicyOption,
)
from .arguments import LedgerArgument
from .filters import Filter, LastOption, Period, SinceOption, UntilOption, only
from .following import Follower
from .reading import ContentOption, Grounds, OptionalKeysOption, leave, read, tell
from .screen import Screen


class _Kind(StrEnum):
    ACTION = "action"
    CORRECTION = "correction"
    UNKNOWN = "unknown"


def show(
    ledger: LedgerArgument,
    keys: OptionalKeysOption = None,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    run: Annotated[
        str | None, typer.Option("--run", metavar="ID", help="Tell this run, step by step.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Go on with new records, until Ctrl-C.")
    ] = False,
    content: ContentOption = None,
    kinds: Annotated[
        list[_Kind] | None, only("--kind", "this kind: action, correction or unknown", "KIND")
    ] = None,
    outcomes: Annotated[
        list[Outcome] | None, only("--outcome", f"this outcome: {', '.join(Outcome)}", "OUTCOME")
    ] = None,
    sources: Annotated[list[str] | None, only("--source", "this adapter")] = None,
    agents: Annotated[list[str] | None, only("--agent", "this agent or model")] = None,
    tools: Annotated[list[str] | None, only("--tool", "this tool")] = None,
    rules: Annotated[list[str] | None, only("--rule", "this failed rule or scorer")] = None,
    ids: Annotated[list[str] | None, only("--id", "this receipt", "ID")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    last: LastOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a ledger's records, or tell one run. With --key, verify it too."""
    grounds = Grounds(keys, checkpoints, witness_policy, timestamp_roots, allow_unsealed)
    given = {"kind": kinds, "outcome": outcomes, "source": sources, "agent": agents}
    given |= {"tool": tools, "id": ids, "run": None if run is None else [run]}
    wanted = Filter(
        {member: frozenset(names) for member, names in given.items() if names},
        frozenset(rules or ()),
        Period.parse(since, until),
    )
    contents = None if content is None else Contents(content)
    screen = Screen(wanted, run, last, contents, as_json=as_json)
    if follow:
        failed = Follower(ledger, grounds, screen).watch()
        screen.finish()
        leave(failed, contents)
    reading = read(ledger, grounds, screen.add, screen.add_rejected)
    screen.finish()
    if run is not None and run not in screen.runs.by_id:
        tell(f"error: the ledger has no run {run!r}; `counterfoil runs` lists those that it has")
        if not reading.failed:
            raise typer.Exit(2)
    elif reading.result.records and not screen.matches:
        tell("No record to show.")
    reading.conclude(contents)
