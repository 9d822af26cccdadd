"""Salts, which keep the digests in a receipt from confirming a guess."""

import os
from hashlib import sha256


def new_salt() -> str:
    return os.urandom(16).hex()


def salted(salt: str, digest: str) -> str:
    """`sha256:` and the hex SHA-256 of the salt, a colon and the digest."""
    return "sha256:" + sha256(f"{salt}:{digest}".encode()).hexdigest()
