"""Signing records and checking their signatures, the superseded action's included."""

import copy
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import msgspec
import orjson

from .. import _base64
from .._errors import EvidenceError, InputError
from .._keys.public import Pinned, PublicKey
from .._keys.signer import Signer
from .canonical import bytes_id, canonical_json
from .entries import PASSED, Entry, Receipt
from .shape import Link, Shape

_BLANK = b'"sig":""'


def sign_entries(entries: Sequence[Entry], link: Link, key: Signer) -> list[Receipt]:
    """Sign entries as consecutive records, of which the first has the given link."""
    public = str(key.public_key)
    shared = {
        "timestamp": datetime.now(UTC).isoformat(timespec="microseconds"),
        "signature": {
            "alg": "Ed25519",
            "canonicalization": "RFC8785",
            "kid": public,
            "publicKey": public,
            "sig": "",
        },
    }
    receipts: list[Receipt] = []
    for entry in entries:
        if receipts:
            link = link.after(receipts[-1].digest)
        receipt_id = os.urandom(16).hex()
        record = {**entry.members, **shared, "correctionId": receipt_id}
        record["ledger"] = msgspec.to_builtins(link)
        if record["kind"] == "correction":
            record["supersedes"] = _supersedes(record, key)
        line, _ = _signed(record, key)
        digest = bytes_id(line)
        receipts.append(Receipt(receipt_id, link.seq, digest, line))
    return receipts


def superseded_action(correction: dict[str, Any]) -> dict[str, Any]:
    """The signed action record that a correction supersedes, rebuilt from the correction alone."""
    match correction:
        case {"supersedes": {"receiptId": action_id, "actionSig": sig}}:
            return copy.deepcopy(_action(correction, action_id, sig))
    raise InputError("this record is not a correction that carries its action")


def check_signatures(record: dict[str, Any], canonical: bytes, shape: Shape, keys: Pinned) -> None:
    """Raise `EvidenceError` unless a pinned key made every signature in the record."""
    key = keys.get(shape.signature.public_key)
    if key is None:
        raise EvidenceError(
            f"signed by {shape.signature.public_key[:43]!a}, which is not a pinned key",
            "untrusted-key",
        )
    if not _verifies(record, canonical, key):
        raise EvidenceError(
            "the signature does not match: the record was changed after it was signed",
            "bad-signature",
        )
    if "supersededBy" in record:
        # Alone, the action inside a correction would read as a check that passed.
        raise EvidenceError(
            "this is the superseded half of a correction, not a receipt", "superseded"
        )
    if shape.ledger and shape.supersedes:
        action = _action(record, shape.supersedes.receipt_id, shape.supersedes.action_sig)
        line = canonical_json(action)
        if _digest(line) != shape.supersedes.digest.digest or not _verifies(action, line, key):
            raise EvidenceError("the action that it supersedes is not validly signed", "bad-action")


def _action(correction: dict[str, Any], action_id: str, sig: str) -> dict[str, Any]:
    return {
        **PASSED,
        "action": correction["action"],
        "agent": correction["agent"],
        "correctionId": action_id,
        "kind": "action",
        "principal": correction["principal"],
        "signature": {**correction["signature"], "sig": sig},
        "supersededBy": correction["correctionId"],
        "timestamp": correction["timestamp"],
    }


def _supersedes(correction: dict[str, Any], key: Signer) -> dict[str, Any]:
    action_id = os.urandom(16).hex()
    line, sig = _signed(_action(correction, action_id, ""), key)
    digest = {"alg": "sha256", "digest": _digest(line)}
    return {"receiptId": action_id, "digest": digest, "actionSig": sig}


def _signed(record: dict[str, Any], key: Signer) -> tuple[bytes, str]:
    # The metadata is canonical already; the rest is text and small integers under ASCII names.
    message = orjson.dumps(record, option=orjson.OPT_SORT_KEYS)
    sig = _base64.encode_url(key.sign(message))
    # The last blank is the signature's: `metadata` sorts before `signature`.
    head, _, tail = message.rpartition(_BLANK)
    return b'%b"sig":"%b"%b' % (head, sig.encode(), tail), sig


def _verifies(record: dict[str, Any], canonical: bytes, key: PublicKey) -> bool:
    sig = record["signature"]["sig"]
    try:
        signature = _base64.decode_url(sig)
    except ValueError:
        return False
    parts = canonical.split(b'"sig":"%b"' % sig.encode())
    # Only a record that repeats its own signature gives more parts, and none can be signed so.
    return len(parts) == 2 and key.verifies(signature, _BLANK.join(parts))


def _digest(line: bytes) -> str:
    return _base64.encode_url(sha256(line).digest())
