"""The signing key that the environment names."""

import os

from counterfoil_core import InputError, SigningKey

from .environment import KEY_ENV, KEY_FILE_ENV, Settings


def signing_key(settings: Settings, folder: str) -> SigningKey:
    if settings.key and settings.key_file:
        raise InputError(f"both {KEY_ENV} and {KEY_FILE_ENV} are set; set one")
    if settings.key_file:
        path = os.path.join(folder, os.path.expanduser(settings.key_file))
        if not os.path.exists(path):
            # Not quoted, in case the key itself was put in the wrong variable.
            raise InputError(f"{KEY_FILE_ENV} names a file that does not exist")
        return SigningKey.load(path)
    if not settings.key:
        raise InputError(f"there is no signing key; set {KEY_ENV} or {KEY_FILE_ENV}")
    try:
        return SigningKey.parse(settings.key)
    except InputError as error:
        raise InputError(f"{KEY_ENV}: {error}") from None
