"""`counterfoil erase`."""

from typing import Annotated

import typer

from .._errors import InputError
from ..content import ContentFolder
from ..wording import counted


def erase(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where the content is kept.")],
    run: Annotated[
        str, typer.Option("--run", metavar="ID", help="The run, or '' for calls outside any.")
    ],
) -> None:
    """Delete the inputs and outputs that were kept of one run. The ledger stays valid."""
    if not (files := ContentFolder(folder).erase(run)):
        raise InputError(f"{folder} holds no content of the run {run!r}")
    print(f"Erased {counted(files, 'file')}.")
