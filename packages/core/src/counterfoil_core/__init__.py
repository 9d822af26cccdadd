"""Canonical IDs, signing keys and a signed, chained ledger of receipts."""

from ._canonical import canonical_json, content_id
from ._checkpoint import Checkpoint
from ._entries import Entry, Receipt
from ._errors import CanonicalError, CounterfoilError, EvidenceError, InputError, LedgerError
from ._keys import PublicKey, SigningKey
from ._ledger import Ledger
from ._lossless import lossless
from ._proof import ProvenReceipt, prove, verify_proof
from ._signatures import superseded_action
from ._verification import Finding, Verification
from ._verify import verify_ledger

__all__ = [
    "CanonicalError",
    "Checkpoint",
    "CounterfoilError",
    "Entry",
    "EvidenceError",
    "Finding",
    "InputError",
    "Ledger",
    "LedgerError",
    "ProvenReceipt",
    "PublicKey",
    "Receipt",
    "SigningKey",
    "Verification",
    "canonical_json",
    "content_id",
    "lossless",
    "prove",
    "superseded_action",
    "verify_ledger",
    "verify_proof",
]
