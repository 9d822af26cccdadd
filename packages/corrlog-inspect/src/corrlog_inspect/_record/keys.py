"""The signing key that the environment names."""

import os

from counterfoil_core import InputError, Signer, load_signer

from .environment import KEY_ENV, KEY_FILE_ENV, Settings, SignerEnvironment


def signing_key(settings: Settings, folder: str) -> Signer:
    if settings.key and settings.key_file:
        raise InputError(f"both {KEY_ENV} and {KEY_FILE_ENV} are set; set one")
    if settings.key_file:
        path = os.path.join(folder, os.path.expanduser(settings.key_file))
        if not os.path.exists(path):
            # Not quoted, in case the key itself was put in the wrong variable.
            raise InputError(f"{KEY_FILE_ENV} names a file that does not exist")
        return load_signer(path, environ=SignerEnvironment(""))
    if not settings.key:
        raise InputError(f"there is no signing key; set {KEY_ENV} or {KEY_FILE_ENV}")
    try:
        return load_signer(environ=SignerEnvironment(settings.key))
    except InputError as error:
        raise InputError(f"{KEY_ENV}: {error}") from None
