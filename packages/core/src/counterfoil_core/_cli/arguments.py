"""Arguments that several subcommands take."""

import os
from pathlib import Path
from typing import Annotated

import typer

from .._errors import InputError

LedgerArgument = Annotated[
    str, typer.Argument(metavar="LEDGER", help="A JSONL file or a postgresql:// URL.")
]


def refuse_to_overwrite(ledger: str, output: Path) -> None:
    """A slip in `-o` must not destroy the evidence."""
    for evidence in (ledger, ledger + ".checkpoint"):
        if output.exists() and os.path.exists(evidence) and output.samefile(evidence):
            raise InputError(f"{output} is the ledger or its checkpoint; write somewhere else")
