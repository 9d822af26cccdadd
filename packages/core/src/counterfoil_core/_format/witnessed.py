"""`LEDGER.witnessed`: earlier checkpoints, kept for their cosignatures and time stamps.

A new checkpoint has none until the witnesses answer, and they may be away.
"""

import re
from contextlib import suppress

from .._errors import EvidenceError
from .checkpoint import MAX_WITNESSED_BYTES, Checkpoint

_NEXT_NOTE = re.compile(rb"(?<=\n)(?=counterfoil/)")


def witnessed_checkpoints(saved: bytes | None, origin: str) -> list[Checkpoint]:
    """Those of one ledger, not verified. What cannot be read vouches for nothing."""
    found = []
    for note in _NEXT_NOTE.split(saved or b""):
        with suppress(EvidenceError):
            found.append(Checkpoint.parse(note))
    return [checkpoint for checkpoint in found if checkpoint.origin == origin]


def with_checkpoint(saved: bytes | None, added: Checkpoint) -> bytes:
    """The file with one more checkpoint, less those on which no signer's line is its latest."""
    by_text: dict[str, Checkpoint] = {}
    for checkpoint in [*witnessed_checkpoints(saved, added.origin), added]:
        same = by_text.get(checkpoint.text, checkpoint)
        by_text[checkpoint.text] = same.with_lines(checkpoint.signatures)
    kept, seen = b"", set[tuple[str, bytes]]()
    for checkpoint in sorted(by_text.values(), key=lambda checkpoint: -checkpoint.size):
        signers, note = {line.signer for line in checkpoint.attestations}, str(checkpoint).encode()
        if signers - seen and len(kept + note) <= MAX_WITNESSED_BYTES:
            kept, seen = kept + note, seen | signers
    return kept
