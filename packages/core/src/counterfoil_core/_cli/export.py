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
from ..commands import CheckpointsOption
from .arguments import LedgerArgument
from .output import STDOUT, Output
from .reading import OptionalKeysOption, Reading, read


class _Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def export(
    ledger: LedgerArgument,
    keys: OptionalKeysOption = None,
    checkpoints: CheckpointsOption = None,
    format: Annotated[
        _Format | None,
        typer.Option(case_sensitive=False, help="Default: jsonl, or csv for a FILE named *.csv."),
    ] = None,
    path: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A file, or - for stdout.")
    ] = STDOUT,
) -> None:
    """Copy a ledger as JSONL, or list its records as CSV. With --key, verify it too."""
    output = Output(path, ledger, [*(keys or ()), *(checkpoints or ())])
    as_csv = format is _Format.CSV if format else path.suffix.lower() == ".csv"
    write = _write_csv if as_csv else _write_jsonl
    write(ledger, keys, checkpoints, output).conclude()


def _write_csv(
    ledger: str, keys: list[str] | None, checkpoints: list[Path] | None, output: Output
) -> Reading:
    from .._views.spreadsheet import Spreadsheet

    with output.draft() as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        sheet = Spreadsheet(file)
        reading = read(ledger, keys, checkpoints, sheet.add)
        for fault in reading.result.faults:
            sheet.add_finding("fault" if reading.verified else "not-a-record", fault)
        for note in reading.result.notes:
            sheet.add_finding("note", note)
    return reading


def _write_jsonl(
    ledger: str, keys: list[str] | None, checkpoints: list[Path] | None, output: Output
) -> Reading:
    with output.draft(with_checkpoint=True) as draft:
        sealed = _copy(ledger, draft)
        # The copy is what gets checked, so the verdict holds for it while the ledger moves on.
        try:
            reading = read(str(draft), keys, checkpoints, None)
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
        ended = True
        for _, line in lines:
            # A store cuts a line that is over the limit, and it must not run into the next.
            if not ended:
                file.write(b"\n")
            ended = line.endswith(b"\n")
            # A database row can hold a newline. JSON reads CR alike, and the row stays one line.
            file.write(line[:-1].replace(b"\n", b"\r") + line[-1:])
    return note is not None
