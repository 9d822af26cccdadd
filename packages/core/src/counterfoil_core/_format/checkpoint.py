"""Checkpoints: C2SP signed notes over a ledger's size and Merkle root."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import NamedTuple, Self

from .. import _base64
from .._errors import EvidenceError
from .._keys.public import Keys, PublicKey, pin
from .._keys.signer import Signer
from .._text import decode_text

MAX_NOTE_BYTES = 256 * 1024
MAX_WITNESSED_BYTES = 8 * MAX_NOTE_BYTES
LOG_KEY = b"\x01"
STAMP_NAME = "rfc3161"

_ORIGIN_PREFIX = "counterfoil/"
_LINE = r"[^\x00-\x1f\x7f]+"
_BODY = re.compile(rf"({_LINE})\n(0|[1-9][0-9]{{0,18}})\n({_LINE})\n(?:{_LINE}\n)*")
NAME = r"[^\s+\x00-\x1f\x7f]+"
_SIGNATURE = re.compile(rf"— ({NAME}) ([A-Za-z0-9+/=]{{8,}})")


class SignatureLine(NamedTuple):
    """One line below a note's text: the ledger's signature, a cosignature or a time stamp."""

    name: str
    key_id: bytes
    signature: bytes

    @classmethod
    def parse(cls, line: str) -> Self:
        """Raises `ValueError`."""
        if not (found := _SIGNATURE.fullmatch(line)):
            raise ValueError("a signature line is not a dash, a name and base64")
        data = _base64.decode(found[2])
        return cls(found[1], data[:4], data[4:])

    @property
    def signer(self) -> tuple[str, bytes]:
        return self.name, self.key_id

    def __str__(self) -> str:
        return f"— {self.name} {_base64.encode(self.key_id + self.signature)}\n"


@dataclass(frozen=True)
class Checkpoint:
    """A statement that the first `size` records of a ledger have the Merkle root `root`.

    `str(checkpoint)` is the signed note. Parsing trusts nothing: call `verify`.
    """

    origin: str
    size: int
    root: bytes
    text: str = field(repr=False)
    signatures: tuple[SignatureLine, ...] = field(repr=False)

    @classmethod
    def sign(cls, ledger_id: str, size: int, root: bytes, key: Signer) -> Self:
        origin = _ORIGIN_PREFIX + ledger_id
        text = f"{origin}\n{size}\n{_base64.encode(root)}\n"
        line = SignatureLine(
            origin, key_id(origin, LOG_KEY, key.public_key), key.sign(text.encode())
        )
        return cls(origin, size, root, text, (line,))

    @classmethod
    def parse(cls, note: str | bytes) -> Self:
        """Read a note, also as editors save it again. Raises `EvidenceError`."""
        try:
            text, blank, signatures = note_text(note, MAX_NOTE_BYTES).rpartition("\n\n")
            if not (blank and (found := _BODY.fullmatch(text + "\n"))):
                raise ValueError("it needs an origin, a size, a root, a blank line and a signature")
            if len(root := _base64.decode(found[3])) != 32:
                raise ValueError("its root is not 32 bytes")
            signed = tuple(map(SignatureLine.parse, signatures.split("\n")))
        except ValueError as error:
            raise EvidenceError(f"not a checkpoint: {error}", "bad-checkpoint") from None
        return cls(found[1], int(found[2]), root, found[0], signed)

    @property
    def ledger_id(self) -> str | None:
        """The ID of the ledger that this is a checkpoint of; None for another kind of log."""
        found = re.fullmatch(_ORIGIN_PREFIX + "([0-9a-f]{32})", self.origin)
        return found[1] if found else None

    @property
    def attestations(self) -> list[SignatureLine]:
        """The lines that others added: cosignatures and time stamps. They are not verified."""
        return [line for line in self.signatures if line.name != self.origin]

    def verify(self, keys: Keys) -> list[PublicKey]:
        """Those of `keys` that signed this. Raises `EvidenceError` for none, or a bad signature."""
        known = {
            (self.origin, key_id(self.origin, LOG_KEY, key)): key for key in pin(keys).values()
        }
        signed = [(known[line.signer], line) for line in self.signatures if line.signer in known]
        if not signed:
            raise EvidenceError("no pinned key signed the checkpoint", "untrusted-checkpoint")
        if not all(key.verifies(line.signature, self.text.encode()) for key, line in set(signed)):
            raise EvidenceError("the checkpoint was changed after it was signed", "bad-checkpoint")
        return [key for key, _ in signed]

    def with_lines(self, lines: Iterable[SignatureLine]) -> Self:
        """This checkpoint with more signature lines. A signer's new line replaces its old one."""
        by_signer = {line.signer: line for line in (*self.signatures, *lines)}
        return replace(self, signatures=tuple(by_signer.values()))

    def without_attestations(self) -> Self:
        own = tuple(line for line in self.signatures if line.name == self.origin)
        return replace(self, signatures=own)

    def __str__(self) -> str:
        return self.text + "\n" + "".join(map(str, self.signatures))


def note_text(note: str | bytes, limit: int) -> str:
    """A note without a BOM, CRLF or blank ends. Raises `ValueError`."""
    data = note.encode() if isinstance(note, str) else note
    if len(data) > limit:
        raise ValueError(f"it is over the limit of {limit:,} bytes")
    return decode_text(data, "it").strip("\n ")


def key_id(name: str, kind: bytes, key: PublicKey) -> bytes:
    return sha256(name.encode() + b"\n" + kind + key.raw).digest()[:4]
