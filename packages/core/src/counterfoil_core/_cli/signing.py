"""`counterfoil keygen`, `checkpoint` and `prove`."""

import re
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from .. import _proof
from .._errors import InputError
from .._files import replace_file
from .._keys import SigningKey
from .._store import open_store
from ..commands import KeyFileOption, open_ledger, printable
from .arguments import LedgerArgument, refuse_to_overwrite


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
        f"Sealed {signed.size:,} records. Keep a copy where the ledger's writer cannot reach it.",
        file=sys.stderr,
    )


def prove(
    ledger: LedgerArgument,
    receipt_id: Annotated[str, typer.Argument(metavar="RECEIPT_ID")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file, or - for stdout. Default: ID.tlog-proof."),
    ] = None,
) -> None:
    """Write a small file that proves one receipt and reveals no other."""
    proof = _proof.prove(ledger, receipt_id).encode()
    if str(output) == "-":
        sys.stdout.buffer.write(proof)
        return
    if output is None:
        if not re.fullmatch(r"\w[\w.-]{0,199}", receipt_id):
            raise InputError("that receipt ID cannot name a file; name one with -o")
        output = Path(receipt_id + ".tlog-proof")
    refuse_to_overwrite(ledger, output)
    replace_file(str(output), proof)
    print(printable(str(output)))
