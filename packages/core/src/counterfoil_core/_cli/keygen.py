"""`counterfoil keygen`."""

from pathlib import Path
from typing import Annotated

import typer

from .._keys.secret import SigningKey


def keygen(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write a new signing key to FILE and print its public key."""
    key = SigningKey.generate()
    key.save(file)
    print(key.public_key)
