"""Arguments that several subcommands take."""

from typing import Annotated

import typer

LedgerArgument = Annotated[
    str, typer.Argument(metavar="LEDGER", help="A JSONL file or a postgresql:// URL.")
]
