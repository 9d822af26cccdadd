"""Canonical IDs, signing keys and a signed, chained ledger of receipts."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import CanonicalError, CounterfoilError, EvidenceError, InputError, LedgerError
from ._format.canonical import canonical_json, content_id
from ._format.lossless import lossless, lossless_id

# A process that starts for one check should not pay for signing, stores and verification.
_LOADED_ON_USE = {
    "Attestation": "._verify.result",
    "Checkpoint": "._format.checkpoint",
    "Entry": "._format.entries",
    "Remark": "._verify.result",
    "Ledger": "._write.ledger",
    "ProvenReceipt": "._verify.proof",
    "PublicKey": "._keys.public",
    "Receipt": "._format.entries",
    "Signer": "._keys.signer",
    "SigningKey": "._keys.secret",
    "SshAgentSigner": "._keys.ssh_agent",
    "VaultSigner": "._keys.vault",
    "Verification": "._verify.result",
    "load_signer": "._keys.sources",
    "open_ledger": "._write.ledger",
    "prove": "._verify.proof",
    "superseded_action": "._format.signatures",
    "verify_ledger": "._verify.ledger",
    "verify_proof": "._verify.proof",
}

if TYPE_CHECKING:
    from ._format.checkpoint import Checkpoint
    from ._format.entries import Entry, Receipt
    from ._format.signatures import superseded_action
    from ._keys.public import PublicKey
    from ._keys.secret import SigningKey
    from ._keys.signer import Signer
    from ._keys.sources import load_signer
    from ._keys.ssh_agent import SshAgentSigner
    from ._keys.vault import VaultSigner
    from ._verify.ledger import verify_ledger
    from ._verify.proof import ProvenReceipt, prove, verify_proof
    from ._verify.result import Attestation, Remark, Verification
    from ._write.ledger import Ledger, open_ledger
else:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(_LOADED_ON_USE[name], __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Attestation",
    "CanonicalError",
    "Checkpoint",
    "CounterfoilError",
    "Entry",
    "EvidenceError",
    "InputError",
    "Ledger",
    "LedgerError",
    "ProvenReceipt",
    "PublicKey",
    "Receipt",
    "Remark",
    "Signer",
    "SigningKey",
    "SshAgentSigner",
    "VaultSigner",
    "Verification",
    "canonical_json",
    "content_id",
    "load_signer",
    "lossless",
    "lossless_id",
    "open_ledger",
    "prove",
    "superseded_action",
    "verify_ledger",
    "verify_proof",
]
