"""What signs: a key in this process, or one that is held elsewhere."""

from typing import Protocol, runtime_checkable

from .public import PublicKey


@runtime_checkable
class Signer(Protocol):
    """Makes Ed25519 signatures. Several threads may use it at once."""

    @property
    def public_key(self) -> PublicKey:
        """The key that its signatures verify under. It never changes."""

    def sign(self, message: bytes) -> bytes:
        """The 64-byte signature of the whole message."""
