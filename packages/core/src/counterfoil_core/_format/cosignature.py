"""C2SP verifier keys, and the Ed25519 cosignatures of tlog-cosignature."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from .. import _base64
from .._errors import EvidenceError, InputError
from .._keys.public import PublicKey
from .._keys.signer import Signer
from .checkpoint import NAME, Checkpoint, SignatureLine, key_id

WITNESS_KEY = b"\x04"

_VERIFIER_KEY = re.compile(rf"({NAME})\+([0-9a-fA-F]{{8}})\+(\S+)")
_LAST_SECOND = 253_402_300_799


@dataclass(frozen=True)
class VerifierKey:
    """A named public key. `str(key)` is its vkey."""

    name: str
    kind: bytes
    key: PublicKey

    @classmethod
    def parse(cls, text: str, kind: bytes) -> Self:
        found = _VERIFIER_KEY.fullmatch(text)
        try:
            data = _base64.decode(found[3] if found else "")
        except ValueError:
            data = b""
        if not (found and data):
            raise InputError("a verifier key is written NAME+ID+BASE64")
        if data[:1] != kind or len(data) != 33:
            raise InputError(
                f"the key of {found[1]} is of type 0x{data[0]:02x} with {len(data) - 1:,} bytes, "
                f"and must be an Ed25519 key of type 0x{kind.hex()}"
            )
        parsed = cls(found[1], kind, PublicKey(data[1:]))
        if parsed.signer[1].hex() != found[2].lower():
            raise InputError(f"the ID in the key of {found[1]} does not fit its name and key")
        return parsed

    @property
    def signer(self) -> tuple[str, bytes]:
        return self.name, key_id(self.name, self.kind, self.key)

    def __str__(self) -> str:
        return f"{self.name}+{self.signer[1].hex()}+{_base64.encode(self.kind + self.key.raw)}"


def cosign(checkpoint: Checkpoint, name: str, key: Signer, seconds: int) -> SignatureLine:
    signature = seconds.to_bytes(8) + key.sign(_message(checkpoint, seconds))
    return SignatureLine(name, key_id(name, WITNESS_KEY, key.public_key), signature)


def cosigned_at(checkpoint: Checkpoint, witness: VerifierKey) -> datetime | None:
    """When the witness cosigned, if it did. Raises `EvidenceError` if a line of its is bad."""
    signer, times = witness.signer, []
    for line in {line for line in checkpoint.signatures if line.signer == signer}:
        seconds = int.from_bytes(line.signature[:8])
        message = _message(checkpoint, seconds)
        if seconds > _LAST_SECOND or not witness.key.verifies(line.signature[8:], message):
            raise EvidenceError(
                f"the cosignature of {witness.name} on the checkpoint of size "
                f"{checkpoint.size:,} does not verify",
                "bad-cosignature",
            )
        times.append(datetime.fromtimestamp(seconds, UTC))
    return min(times, default=None)


def _message(checkpoint: Checkpoint, seconds: int) -> bytes:
    return f"cosignature/v1\ntime {seconds}\n{checkpoint.text}".encode()
