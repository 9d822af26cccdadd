"""Ed25519 public keys, and the set of them that a verifier trusts."""

import os
import re
from collections.abc import Iterable
from typing import Self

from nacl.bindings import crypto_sign_open
from nacl.exceptions import BadSignatureError

from .. import _base64
from .._errors import InputError
from .._text import decode_text, read_limited

SEED = re.compile(r"(?:ed25519:|priv_|sk_)?(?:([0-9a-fA-F]{64})|([A-Za-z0-9_-]{43})=?)")
_PUBLIC = re.compile(r"[A-Za-z0-9_-]{43}=?")
_PUBLIC_FORM = "a public key is the 43 base64url characters that `counterfoil keygen` printed"
_KEY_FILE_LIMIT = 16 * 1024
_PEM_OR_SSH = re.compile(r"\s*(-----BEGIN |(ssh|ecdsa|sk)-\S+ AAAA)")
_PRIVATE = "PRIVATE KEY-----"
_PRIME = 2**255 - 19
_ORDER_EIGHT = 0x7A03AC9277FDC74EC6CC392CFA53202A0F67100D760B3CBA4FD84D3D706A17C7
# Under a key of small order anyone can forge a signature. These are the y of all such points.
_SMALL_ORDER = frozenset({0, 1, _PRIME - 1, _ORDER_EIGHT, _PRIME - _ORDER_EIGHT})


class PublicKey:
    """A key to verify with. `str(key)` is its unpadded base64url form."""

    def __init__(self, raw: bytes) -> None:
        if not isinstance(raw, bytes) or len(raw) != 32:
            raise InputError("a public key is 32 bytes; PublicKey.parse takes its text")
        if int.from_bytes(raw, "little") % 2**255 % _PRIME in _SMALL_ORDER:
            raise InputError("this public key is a weak one, under which anyone can sign")
        self.raw = raw
        self._text = _base64.encode_url(raw)

    @classmethod
    def parse(cls, text: str) -> Self:
        """A key in base64url, PEM, or OpenSSH's one-line form."""
        if _PRIVATE in text:
            raise InputError("this is a secret key; give the public key instead")
        if _PEM_OR_SSH.match(text):
            from .pem import public_bytes_of

            return cls(public_bytes_of(text.strip()))
        try:
            raw = _base64.decode_url(text.strip().removesuffix("="))
        except ValueError:
            raw = b""
        if len(raw) != 32:
            raise InputError(f"not a public key: {_PUBLIC_FORM}")
        return cls(raw)

    @classmethod
    def load(cls, value_or_file: str | os.PathLike[str]) -> Self:
        """A key given as its text, or as a file that holds it."""
        value = os.fspath(value_or_file)
        # Text that spells a key is that key, so a planted file of the same name cannot replace it.
        if _PUBLIC.fullmatch(value.strip()) or _PEM_OR_SSH.match(value):
            return cls.parse(value)
        if not os.path.exists(os.path.expanduser(value)):
            raise InputError(f"not a public key or a file that holds one: {_PUBLIC_FORM}")
        text = _read_key_file(value, f"the public key file {value}")
        if is_secret(text) and not _PUBLIC.fullmatch(text):
            raise InputError(f"{value} holds a secret key; give the public key instead")
        return cls.parse(text)

    def verifies(self, signature: bytes, message: bytes) -> bool:
        """OpenSSL decides. libsodium is twice as fast, and accepts nothing that OpenSSL refuses."""
        if len(signature) != 64:
            return False
        try:
            crypto_sign_open(signature + message, self.raw)
        except BadSignatureError:
            return self._openssl_verifies(signature, message)
        return True

    def _openssl_verifies(self, signature: bytes, message: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, message)
        except InvalidSignature:
            return False
        return True

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"PublicKey({self._text})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PublicKey) and self.raw == other.raw

    def __hash__(self) -> int:
        return hash(self.raw)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.raw,)


_Key = PublicKey | str | os.PathLike[str]
Keys = _Key | Iterable[_Key]
Pinned = dict[str, PublicKey]


def pin(keys: Keys) -> Pinned:
    """The keys that a caller trusts, by their text. There must be at least one."""
    given = list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
    if any(hasattr(key, "sign") for key in given):
        raise InputError("verifying takes a public key; pass the signing key's `public_key`")
    if not given:
        raise InputError("verifying needs at least one public key that you trust")
    loaded = (key if isinstance(key, PublicKey) else PublicKey.load(key) for key in given)
    return {str(key): key for key in loaded}


def is_secret(text: str) -> bool:
    return bool(SEED.fullmatch(text.strip())) or _PRIVATE in text


def read_signing_key_file(path: str | os.PathLike[str]) -> str:
    # People paste the secret where its file's name belongs; it must not be echoed then.
    name = "(the name looks like a key)" if is_secret(os.fspath(path)) else path
    return _read_key_file(path, f"the signing key file {name}")


def _read_key_file(path: str | os.PathLike[str], what: str) -> str:
    return decode_text(read_limited(path, _KEY_FILE_LIMIT, what), what).strip()
