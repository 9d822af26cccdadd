"""`counterfoil export`."""

import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .._errors import InputError
from .._stores.locations import open_store
from .._stores.protocol import snapshot
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    TimestampRootsOption,
    WitnessPolicyOption,
)
from .arguments import LedgerArgument
from .output import STDOUT, Output
from .reading import Grounds, OptionalKeysOption, Reading, read


class _Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    OTLP = "otlp"


def export(
    ledger: LedgerArgument,
    keys: OptionalKeysOption = None,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    format: Annotated[
        _Format | None,
        typer.Option(case_sensitive=False, help="Default: jsonl, or csv for a FILE named *.csv."),
    ] = None,
    path: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A file, or - for stdout.")
    ] = STDOUT,
) -> None:
    """Copy a ledger as JSONL, list it as CSV or trace it as OTLP. With --key, verify it too."""
    grounds = Grounds(keys, checkpoints, witness_policy, timestamp_roots, allow_unsealed)
    output = Output(path, ledger, grounds.files)
    format = format or (_Format.CSV if path.suffix.lower() == ".csv" else _Format.JSONL)
    write = {_Format.JSONL: _write_jsonl, _Format.CSV: _write_csv, _Format.OTLP: _write_otlp}
    write[format](ledger, grounds, output).conclude()


def _write_otlp(ledger: str, grounds: Grounds, output: Output) -> Reading:
    from .._views.otlp import Traces

    with output.draft() as draft, draft.open("wb") as file, closing(Traces()) as traces:
        reading = read(ledger, grounds, traces.add)
        verdict = "failed" if reading.failed else "ok" if reading.verified else "not verified"
        traces.write(file, {"counterfoil.verification": verdict})
    return reading


def _write_csv(ledger: str, grounds: Grounds, output: Output) -> Reading:
    from .._views.spreadsheet import Spreadsheet

    with output.draft() as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = Spreadsheet(file)
        reading = read(ledger, grounds, sheet.add)
        for fault in reading.result.faults:
            sheet.add_finding("fault" if reading.verified else "not-a-record", fault)
        for note in reading.result.notes:
            sheet.add_finding("note", note)
    return reading


def _write_jsonl(ledger: str, grounds: Grounds, output: Output) -> Reading:
    with output.draft(with_checkpoint=True) as draft:
        sealed = _copy(ledger, draft)
        # The copy is what gets checked, so the verdict holds for it while the ledger moves on.
        try:
            reading = read(str(draft), grounds)
        except InputError as error:
            raise InputError(str(error).replace(str(draft), output.source)) from None
    if sealed and output.path is None:
        print("The checkpoint was not copied: -o FILE puts it beside the copy.", file=sys.stderr)
    return reading


def _copy(ledger: str, copy: Path) -> bool:
    """Copy every line, damaged ones too, and the checkpoint. Says whether there is one."""
    with closing(open_store(ledger)) as store, copy.open("wb") as file:
        note, lines = snapshot(store)
        if note is not None:
            Path(f"{copy}.checkpoint").write_bytes(note)
        if (witnessed := store.witnessed()) is not None:
            Path(f"{copy}.witnessed").write_bytes(witnessed)
        ended = True
        for _, line in lines:
            # A store cuts a line that is over the limit, and it must not run into the next.
            if not ended:
                file.write(b"\n")
            ended = line.endswith(b"\n")
            # A database row can hold a newline. JSON reads CR alike, and the row stays one line.
            file.write(line[:-1].replace(b"\n", b"\r") + line[-1:])
    return note is not None
