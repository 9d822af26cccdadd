"""Text as people save it."""

import os

from ._errors import InputError


def decode_text(data: bytes, name: str) -> str:
    """UTF-8 with or without a BOM, with CRLF read as a newline."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not UTF-8 (at byte {error.start}); save it as UTF-8") from None


def read_limited(path: str | os.PathLike[str], limit: int, what: str) -> bytes:
    """The bytes of a file that should be small. `what` names it in errors."""
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {what}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{what} is over the limit of {limit:,} bytes")
    return data
