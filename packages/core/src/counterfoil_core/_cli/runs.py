"""`counterfoil runs`."""

from typing import Annotated, Any

from .._views.runs import Runs
from .._views.summary import summarize
from .._views.table import Table
from .._views.text import spelled
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    JsonOption,
    TimestampRootsOption,
    WitnessPolicyOption,
    print_json,
)
from ..wording import counted, printable
from .arguments import LedgerArgument
from .filters import LastOption, Period, SinceOption, UntilOption, only
from .reading import Grounds, OptionalKeysOption, read, tell
from .screen import columns

_HEADINGS = ("RUN", "PRINCIPAL", "BEGAN (UTC)", "CALLS", "OUTCOME")


def runs(
    ledger: LedgerArgument,
    keys: OptionalKeysOption = None,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    principals: Annotated[list[str] | None, only("--principal", "this principal's")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    last: LastOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a ledger's runs with their principal, time and outcome. With --key, verify it too."""
    grounds = Grounds(keys, checkpoints, witness_policy, timestamp_roots, allow_unsealed)
    period, gathered = Period.parse(since, until), Runs()

    def gather(line: int, record: dict[str, Any]) -> None:
        gathered.add(line, summarize(record), record.get("metadata", {}))

    reading = read(ledger, grounds, gather)
    listed = [
        run
        for run in gathered
        if period.overlaps(run.began, run.ended)
        and not (principals and run.principals.keys().isdisjoint(principals))
    ]
    table = Table(_HEADINGS, columns(), _HEADINGS)
    for run in listed[-last:] if last else listed:
        if as_json:
            print_json(run.to_dict())
        else:
            row = (run.id, ", ".join(run.principals), spelled(run.began), str(len(run.calls)))
            table.add([printable(cell) for cell in (*row, run.account)])
    table.flush()
    if not listed:
        tell("No run to show.")
    if outside := gathered.by_id.get(""):
        records = counted(outside.receipts, "record")
        tell(f"Outside any run: {records} ({outside.account}). See `counterfoil show`.")
    reading.conclude()
