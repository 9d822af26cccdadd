"""Checkpoints: C2SP signed notes over a ledger's size and Merkle root."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Self

from .. import _base64
from .._errors import EvidenceError
from .._keys.public import Keys, PublicKey, pin
from .._keys.signer import Signer

MAX_NOTE_BYTES = 64 * 1024

_ORIGIN_PREFIX = "counterfoil/"
_LINE = r"[^\x00-\x1f\x7f]+"
_BODY = re.compile(rf"({_LINE})\n(0|[1-9][0-9]{{0,18}})\n({_LINE})\n(?:{_LINE}\n)*")
_SIGNATURE = re.compile(r"— ([^\s+\x00-\x1f\x7f]+) ([A-Za-z0-9+/=]{8,})")


@dataclass(frozen=True)
class Checkpoint:
    """A statement that the first `size` records of a ledger have the Merkle root `root`.

    `str(checkpoint)` is the signed note. Parsing trusts nothing: call `verify`.
    """

    origin: str
    size: int
    root: bytes
    _body: str = field(repr=False)
    _signatures: tuple[tuple[str, bytes], ...] = field(repr=False)

    @classmethod
    def sign(cls, ledger_id: str, size: int, root: bytes, key: Signer) -> Self:
        origin = _ORIGIN_PREFIX + ledger_id
        body = f"{origin}\n{size}\n{_base64.encode(root)}\n"
        signature = _key_id(origin, key.public_key) + key.sign(body.encode())
        return cls(origin, size, root, body, ((origin, signature),))

    @classmethod
    def parse(cls, note: str | bytes) -> Self:
        """Read a note, also as editors save it again. Raises `EvidenceError`."""
        try:
            body, blank, signatures = note_text(note, MAX_NOTE_BYTES).rpartition("\n\n")
            if not (blank and (found := _BODY.fullmatch(body + "\n"))):
                raise ValueError("it needs an origin, a size, a root, a blank line and a signature")
            if len(root := _base64.decode(found[3])) != 32:
                raise ValueError("its root is not 32 bytes")
            signed = tuple(map(_signature, signatures.split("\n")))
        except ValueError as error:
            raise EvidenceError(f"not a checkpoint: {error}", "bad-checkpoint") from None
        return cls(found[1], int(found[2]), root, found[0], signed)

    @property
    def ledger_id(self) -> str | None:
        """The ID of the ledger that this is a checkpoint of; None for another kind of log."""
        found = re.fullmatch(_ORIGIN_PREFIX + "([0-9a-f]{32})", self.origin)
        return found[1] if found else None

    def verify(self, keys: Keys) -> None:
        """Raise `EvidenceError` unless one of `keys` signed this and none has a bad signature."""
        known = {_key_id(self.origin, key): key for key in pin(keys).values()}
        results = [
            known[signature[:4]].verifies(signature[4:], self._body.encode())
            for name, signature in self._signatures
            if name == self.origin and signature[:4] in known
        ]
        if not results:
            raise EvidenceError("no pinned key signed the checkpoint", "untrusted-checkpoint")
        if not all(results):
            raise EvidenceError("the checkpoint was changed after it was signed", "bad-checkpoint")

    def __str__(self) -> str:
        lines = (f"— {name} {_base64.encode(signature)}\n" for name, signature in self._signatures)
        return self._body + "\n" + "".join(lines)


def note_text(note: str | bytes, limit: int) -> str:
    """A note without a BOM, CRLF or blank ends. Raises `ValueError`."""
    data = note.encode() if isinstance(note, str) else note
    if len(data) > limit:
        raise ValueError(f"it is over the limit of {limit:,} bytes")
    return data.decode("utf-8-sig").replace("\r\n", "\n").strip("\n ")


def _signature(line: str) -> tuple[str, bytes]:
    if not (found := _SIGNATURE.fullmatch(line)):
        raise ValueError("a signature line is not a dash, a name and base64")
    return found[1], _base64.decode(found[2])


def _key_id(name: str, key: PublicKey) -> bytes:
    return sha256(name.encode() + b"\n\x01" + key.raw).digest()[:4]
