"""`counterfoil checkpoint`."""

import sys
from contextlib import closing

from .._stores.locations import open_store
from ..commands import KeyFileOption, open_ledger
from ..wording import counted
from .arguments import LedgerArgument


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
