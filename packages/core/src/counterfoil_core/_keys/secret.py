"""A secret key in this process. No message, `repr` or pickle holds it."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Self

from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

from .. import _base64
from .._errors import InputError
from .public import SEED, PublicKey, read_signing_key_file


class SigningKey:
    """A secret key. Make one with `generate`, `parse` or `load`."""

    def __init__(self, seed: bytes) -> None:
        if not isinstance(seed, bytes) or len(seed) != 32:
            raise InputError("a signing key is a seed of 32 bytes; SigningKey.parse takes its text")
        public, secret = crypto_sign_seed_keypair(seed)
        self.public_key = PublicKey(public)
        # In a closure, so that tools which print an object's attributes do not show it.
        self._secret: Callable[[], bytes] = lambda: secret

    @classmethod
    def generate(cls) -> Self:
        return cls(os.urandom(32))

    @classmethod
    def parse(cls, text: str) -> Self:
        """A PEM or OpenSSH key, or a 32-byte seed in hex or base64url.

        A seed may start with `ed25519:`, `priv_` or `sk_`.
        """
        if "-----BEGIN " in text:
            from .pem import seed_of

            return cls(seed_of(text.strip()))
        found = SEED.fullmatch(text.strip())
        if found and found[1]:
            return cls(bytes.fromhex(found[1]))
        try:
            return cls(_base64.decode_url(found[2] if found else ""))
        except ValueError:
            raise InputError(
                "not a signing key: it must be a 32-byte Ed25519 seed, as 64 hex or 43 base64url "
                "characters, or a PEM or OpenSSH key; `counterfoil keygen FILE` makes one"
            ) from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.parse(read_signing_key_file(path))

    @classmethod
    def load_or_generate(cls, path: str | os.PathLike[str]) -> Self:
        """The key in a file, which is made first if there is none. Processes that race agree."""
        path = os.path.expanduser(path)
        if not os.path.exists(path):
            draft = f"{path}.{os.urandom(4).hex()}.new"
            cls.generate().save(draft)
            try:
                with suppress(FileExistsError):
                    os.link(draft, path)
            finally:
                os.unlink(draft)
        return cls.load(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the secret to a new file that only its owner can read. Never overwrites."""
        try:
            descriptor = os.open(
                os.path.expanduser(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600
            )
        except FileExistsError:
            raise InputError(f"{path} already exists, and a key is never overwritten") from None
        with open(descriptor, "w", encoding="ascii") as file:
            # Hex, so that a secret can never be mistaken for a public key.
            file.write(self._secret()[:32].hex() + "\n")
            file.flush()
            os.fsync(descriptor)

    def sign(self, message: bytes) -> bytes:
        return crypto_sign(message, self._secret())[:64]

    def __repr__(self) -> str:
        return f"SigningKey(public={self.public_key})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a SigningKey is not pickled; load it in each process that needs it")
