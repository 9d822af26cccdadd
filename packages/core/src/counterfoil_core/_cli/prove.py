"""`counterfoil prove`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from .._errors import InputError
from .._verify import proof
from ..wording import printable
from .arguments import LedgerArgument
from .output import Output


def prove(
    ledger: LedgerArgument,
    receipt_id: Annotated[str, typer.Argument(metavar="RECEIPT_ID")],
    path: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Default: ID.tlog-proof; - is stdout.",
        ),
    ] = None,
) -> None:
    """Write a small file that proves one receipt and reveals no other."""
    if path is None and not re.fullmatch(r"\w[\w.-]{0,199}", receipt_id):
        raise InputError("that receipt ID cannot name a file; name one with -o")
    output = Output(path or Path(receipt_id + ".tlog-proof"), ledger, ())
    with output.draft() as draft:
        draft.write_bytes(proof.prove(ledger, receipt_id).encode())
    if output.path:
        print(printable(str(output.path)))
