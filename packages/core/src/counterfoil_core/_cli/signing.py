"""`counterfoil keygen`, `checkpoint` and `prove`."""

import re
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from .. import _proof
from .._errors import InputError
from .._keys import SigningKey
from .._store import open_store
from ..commands import KeyFileOption, open_ledger, printable
from ..wording import counted
from .arguments import LedgerArgument
from .output import Output


def keygen(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write a new signing key to FILE and print its public key."""
    key = SigningKey.generate()
    key.save(file)
    print(key.public_key)


def checkpoint(ledger: LedgerArgument, key_file: KeyFileOption = None) -> None:
    """Sign and save a checkpoint of the ledger, and print it."""
    with open_ledger(ledger, key_file) as opened:
        # Reading first refuses a mistyped name, which would be sealed as a new, empty ledger.
        with closing(open_store(ledger)) as store:
            next(store.lines(), None)
        signed = opened.checkpoint()
    sys.stdout.buffer.write(str(signed).encode())
    print(
        f"Sealed {counted(signed.size, 'record')}. Keep a copy out of the writer's reach.",
        file=sys.stderr,
    )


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
        draft.write_bytes(_proof.prove(ledger, receipt_id).encode())
    if output.path:
        print(printable(str(output.path)))
