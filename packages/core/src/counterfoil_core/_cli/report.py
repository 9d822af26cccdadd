"""`counterfoil report`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from .._keys.public import pin
from .._views.contents import Contents
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    KeysOption,
    TimestampRootsOption,
    WitnessPolicyOption,
)
from ..wording import printable
from .arguments import LedgerArgument
from .output import Output
from .reading import ContentOption, Grounds, read


def report(
    ledger: LedgerArgument,
    keys: KeysOption,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    content: ContentOption = None,
    path: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A file, or - for stdout.")
    ] = Path("report.html"),
) -> None:
    """Verify a ledger and write one self-contained HTML page about it, even if it is broken."""
    from .._views.page import Basis, Page

    grounds = Grounds(keys, checkpoints, witness_policy, timestamp_roots, allow_unsealed)
    output = Output(path, ledger, grounds.files)
    trusted = list(pin(keys))
    contents = None if content is None else Contents(content)
    # The page is passed around, and the folders of its maker's machine are no part of it.
    name = os.path.basename(output.source) if os.path.isabs(output.source) else output.source
    flags = {
        "--checkpoint FILE": len(checkpoints or ()),
        "--witness-policy FILE": bool(witness_policy),
        "--timestamp-root FILE": len(timestamp_roots or ()),
        "--allow-unsealed": allow_unsealed,
    }
    basis = Basis(
        name,
        trusted,
        [checkpoint.name for checkpoint in checkpoints or ()],
        [flag for flag, times in flags.items() for _ in range(times)],
    )
    page = Page(basis, contents)
    with output.draft(private=contents is not None) as draft:
        reading = read(ledger, replace(grounds, keys=trusted), page.add, page.add_rejected)
        page.write(draft, reading.result)
    if output.path:
        print(printable(str(output.path)))
    reading.conclude(contents)
