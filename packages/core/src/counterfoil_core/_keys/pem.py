"""Keys as OpenSSL and OpenSSH write them."""

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from .._errors import InputError


def seed_of(text: str) -> bytes:
    """The seed in a PKCS #8 or OpenSSH private key."""
    try:
        if "OPENSSH PRIVATE KEY" in text:
            key: object = serialization.load_ssh_private_key(text.encode() + b"\n", None)
        else:
            key = serialization.load_pem_private_key(text.encode(), None)
    except (TypeError, ValueError, UnsupportedAlgorithm):
        raise InputError(
            "not a signing key: it is damaged, public, or locked with a passphrase; a locked key "
            "can sign from an ssh-agent"
        ) from None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError("the signing key is not an Ed25519 key")
    return key.private_bytes_raw()


def public_bytes_of(text: str) -> bytes:
    """The key in a PEM public key, or in a line of an OpenSSH `.pub` file."""
    try:
        if text.startswith("-"):
            key: object = serialization.load_pem_public_key(text.encode())
        else:
            key = serialization.load_ssh_public_key(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise InputError("not a public key: its PEM or OpenSSH form is damaged") from None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError("the public key is not an Ed25519 key")
    return key.public_bytes_raw()
