"""`counterfoil report`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from .._keys.public import pin
from ..commands import CheckpointsOption, KeysOption
from ..wording import printable
from .arguments import LedgerArgument
from .output import Output
from .reading import read


def report(
    ledger: LedgerArgument,
    keys: KeysOption,
    checkpoints: CheckpointsOption = None,
    path: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A file, or - for stdout.")
    ] = Path("report.html"),
) -> None:
    """Verify a ledger and write one self-contained HTML page about it, even if it is broken."""
    from .._views.page import Page

    output = Output(path, ledger, [*keys, *(checkpoints or ())])
    trusted = list(pin(keys))
    # The page is passed around, and the folders of its maker's machine are no part of it.
    name = os.path.basename(output.source) if os.path.isabs(output.source) else output.source
    page = Page(name, trusted, [checkpoint.name for checkpoint in checkpoints or ()])
    with output.draft() as draft:
        reading = read(ledger, trusted, checkpoints, page.add)
        page.write(draft, reading.result)
    if output.path:
        print(printable(str(output.path)))
    reading.conclude()
