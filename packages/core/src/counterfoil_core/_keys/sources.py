"""Remark the signer that a user named, in a file or in the environment."""

import os
from collections.abc import Mapping

from .._errors import InputError
from .secret import SigningKey
from .signer import Signer

KEY_VARIABLE = "COUNTERFOIL_SIGNING_KEY"


def load_signer(
    key_file: str | os.PathLike[str] | None = None, *, environ: Mapping[str, str] = os.environ
) -> Signer:
    """The signer in `key_file`, or else in COUNTERFOIL_SIGNING_KEY. Raises `InputError`."""
    if key_file is not None:
        return SigningKey.load(key_file)
    if not (text := environ.get(KEY_VARIABLE)):
        raise InputError(f"signing needs a key: pass --key-file FILE or set {KEY_VARIABLE}")
    return SigningKey.parse(text)
