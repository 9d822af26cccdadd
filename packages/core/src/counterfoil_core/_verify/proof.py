"""C2SP tlog-proofs: one receipt, tied to a checkpoint, with no other record revealed."""

import re
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from .. import _base64
from .._errors import EvidenceError, InputError
from .._format.canonical import canonical_json
from .._format.checkpoint import Checkpoint, note_text
from .._format.leaves import Leaf, leaf_hashes, leaves
from .._format.lines import MAX_LINE_BYTES
from .._format.records import Damaged, Record, examine, members
from .._format.witnessed import witnessed_checkpoints
from .._keys.public import Keys, pin
from .._stores.locations import Location, open_store
from .._stores.protocol import Reader
from ..merkle import inclusion_proof, verify_inclusion
from .result import Attested
from .trust import File, Files, Trust

HEADER = "c2sp.org/tlog-proof@v1"
MAX_PROOF_BYTES = 2 * MAX_LINE_BYTES

_PROOF = re.compile(
    re.escape(HEADER) + r"\nextra (.+)\nindex (0|[1-9][0-9]{0,18})\n((?:.+\n){0,64})\n(?s:(.+))"
)


@dataclass(frozen=True)
class ProvenReceipt:
    """A record that a pinned key signed and that is number `index`, from 0, under `checkpoint`."""

    record: dict[str, Any]
    index: int
    checkpoint: Checkpoint
    attested: Attested


def prove(location: Location, receipt_id: str) -> str:
    """The text of a `.tlog-proof` for one receipt under the ledger's checkpoint. Needs no key."""
    with closing(open_store(location)) as store:
        index, leaf = _find(store, receipt_id)
        checkpoint = _best_checkpoint(store, index)
        try:
            path = inclusion_proof(leaf_hashes(store.lines()), index, checkpoint.size)
        except ValueError:
            path = []
    if not verify_inclusion(leaf.hash, index, checkpoint.size, path, checkpoint.root):
        raise EvidenceError(
            "the ledger does not match its checkpoint; check it with `counterfoil verify`",
            "checkpoint-mismatch",
        )
    extra = _base64.encode(canonical_json(members(leaf.line)))
    lines = [HEADER, f"extra {extra}", f"index {index}", *map(_base64.encode, path), ""]
    return "\n".join([*lines, str(checkpoint)])


def verify_proof(
    proof: str | bytes,
    keys: Keys,
    *,
    witness_policy: File | None = None,
    timestamp_roots: Files = None,
) -> ProvenReceipt:
    """Check the text of a proof with only public keys. Raises `EvidenceError` if it fails."""
    pinned, trust = pin(keys), Trust(witness_policy, timestamp_roots)
    try:
        if not (found := _PROOF.fullmatch(note_text(proof, MAX_PROOF_BYTES))):
            raise ValueError("it needs a header, a receipt, an index, hashes and a checkpoint")
        line, index = _base64.decode(found[1]), int(found[2])
        path = [_base64.decode(sibling) for sibling in found[3].split("\n")[:-1]]
    except ValueError as error:
        raise EvidenceError(f"not a proof: {error}", "bad-proof") from None
    checkpoint = Checkpoint.parse(found[4])
    checkpoint.verify(pinned.values())
    match record := examine(line, pinned):
        case None:
            raise EvidenceError("not a proof: it carries no receipt", "bad-proof")
        case Damaged(cause=cause, message=message) | Record(fault=(cause, message)):
            raise EvidenceError(f"the proof's receipt: {message}", cause)
    if not checkpoint.ledger_id or (record.link and record.link.id != checkpoint.ledger_id):
        raise EvidenceError("the proof's checkpoint is another ledger's", "foreign-checkpoint")
    if not verify_inclusion(record.leaf, index, checkpoint.size, path, checkpoint.root):
        raise EvidenceError("the proof does not lead to the checkpoint's root", "not-included")
    attested = trust.attested([checkpoint])
    for shortfall in trust.shortfalls(attested, checkpoint.size):
        raise shortfall
    return ProvenReceipt(members(line), index, checkpoint, attested)


def _best_checkpoint(store: Reader, index: int) -> Checkpoint:
    """Of those that cover the record, the one with the most cosignatures and time stamps."""
    if (note := store.checkpoint()) is not None and index < (last := Checkpoint.parse(note)).size:
        earlier = witnessed_checkpoints(store.witnessed(), last.origin)
        covering = (checkpoint for checkpoint in (last, *earlier) if index < checkpoint.size)
        return max(covering, key=lambda checkpoint: len(checkpoint.attestations))
    raise InputError("no checkpoint covers that receipt yet; run `counterfoil checkpoint`")


def _find(store: Reader, receipt_id: str) -> tuple[int, Leaf]:
    records = (leaf for leaf in leaves(store.lines()) if isinstance(leaf, Leaf))
    for index, leaf in enumerate(records):
        if leaf.id == receipt_id:
            return index, leaf
    raise InputError(f"the ledger has no receipt {receipt_id!a}; `counterfoil show` lists IDs")
