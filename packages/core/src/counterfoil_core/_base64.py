"""Base64 in its one canonical spelling, so that no value can be written in two ways."""

import binascii

_TO_URL = bytes.maketrans(b"+/", b"-_")
_FROM_URL = bytes.maketrans(b"-_+/", b"+/!!")


def encode(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def decode(text: str) -> bytes:
    """Standard, padded base64. Raises `ValueError` on any other spelling."""
    data = binascii.a2b_base64(text, strict_mode=True)
    if encode(data) != text:
        raise ValueError("not canonical base64")
    return data


def encode_url(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).translate(_TO_URL, b"=").decode()


def decode_url(text: str) -> bytes:
    """Unpadded base64url. Raises `ValueError` on any other spelling."""
    padded = text.encode().translate(_FROM_URL) + b"=" * (-len(text) % 4)
    data = binascii.a2b_base64(padded)
    if encode_url(data) != text:
        raise ValueError("not canonical base64url")
    return data
