"""`counterfoil keygen` and `pubkey`."""

from pathlib import Path
from typing import Annotated

import typer

from .._keys.secret import SigningKey
from .._keys.sources import load_signer
from ..commands import KeyFileOption


def keygen(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Write a new signing key to FILE and print its public key."""
    key = SigningKey.generate()
    key.save(file)
    print(key.public_key)


def pubkey(key_file: KeyFileOption = None) -> None:
    """Print the public key of a signer, wherever its secret is held."""
    print(load_signer(key_file).public_key)
