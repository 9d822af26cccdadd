"""`counterfoil checkpoint`, `rekey` and `rotate`: the commands that seal a ledger."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from .._format.checkpoint import Checkpoint
from .._stores.locations import open_store
from .._write.ledger import Ledger, open_ledger
from ..commands import AllowUnsealedOption, KeyFileOption, TimestampAuthorityOption, WitnessesOption
from ..wording import counted
from .arguments import LedgerArgument


def checkpoint(
    ledger: LedgerArgument,
    key_file: KeyFileOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
    allow_unsealed: AllowUnsealedOption = False,
) -> None:
    """Sign and save a checkpoint of the ledger, and print it."""
    with _existing(ledger, key_file, witnesses, authority) as opened:
        _print(opened.checkpoint(allow_unsealed=allow_unsealed))


def rekey(
    ledger: LedgerArgument,
    old: Annotated[
        list[str],
        typer.Option("--from", metavar="PUBLIC", help="The old public key, or its file."),
    ],
    key_file: KeyFileOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
) -> None:
    """Change a ledger's signing key, and print the ID of the record that says so."""
    with _existing(ledger, key_file, witnesses, authority) as opened:
        print(opened.change_key(old).id)
    print("From now on, verify with the old key and the new.", file=sys.stderr)


def rotate(
    ledger: LedgerArgument,
    target: Annotated[Path, typer.Argument(metavar="TARGET")],
    key_file: KeyFileOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
) -> None:
    """Seal a file and move it to TARGET with its checkpoints. Writers then start a new one."""
    with _existing(ledger, key_file, witnesses, authority) as opened:
        _print(opened.rotate(target))


def _existing(
    ledger: str, key_file: Path | None, witnesses: list[str] | None, authority: str | None
) -> Ledger:
    opened = open_ledger(ledger, key_file, witnesses=witnesses, timestamp_authority=authority)
    # Reading first refuses a mistyped name, which would be sealed as a new, empty ledger.
    with closing(open_store(ledger)) as store:
        next(store.lines(), None)
    return opened


def _print(signed: Checkpoint) -> None:
    sys.stdout.buffer.write(str(signed).encode())
    print(
        f"Sealed {counted(signed.size, 'record')}. Keep a copy out of the writer's reach.",
        file=sys.stderr,
    )
