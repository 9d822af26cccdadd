"""Finding the signer that a user named, and guarding a ledger against one that misbehaves."""

import os
from collections.abc import Mapping

from .._errors import InputError, LedgerError
from .public import PublicKey, read_signing_key_file
from .secret import SigningKey
from .signer import Signer

KEY_VARIABLE = "COUNTERFOIL_SIGNING_KEY"


def load_signer(
    key_file: str | os.PathLike[str] | None = None, *, environ: Mapping[str, str] = os.environ
) -> Signer:
    """The signer in `key_file`, or else in COUNTERFOIL_SIGNING_KEY.

    Either holds a secret key, `ssh-agent:PUBLIC` or `vault:MOUNT/NAME`.
    """
    text = environ.get(KEY_VARIABLE) if key_file is None else read_signing_key_file(key_file)
    if key_file is None and not text:
        raise InputError(f"signing needs a key: pass --key-file FILE or set {KEY_VARIABLE}")
    match (text or "").strip().partition(":"):
        case "ssh-agent", ":", public_key:
            from .ssh_agent import SshAgentSigner

            return SshAgentSigner(public_key.strip(), environ.get("SSH_AUTH_SOCK", ""))
        case "vault", ":", name:
            from .vault import VaultSigner

            return VaultSigner(name.strip(), environ=environ)
    return SigningKey.parse(text or "")


def checked_signer(signer: Signer) -> Signer:
    """A signer that gives a valid signature or raises `LedgerError`."""
    if type(signer) is SigningKey:
        return signer
    if not (isinstance(signer, Signer) and isinstance(signer.public_key, PublicKey)):
        raise InputError(
            "a ledger needs a SigningKey or another Signer; see SigningKey.parse, load and generate"
        )
    return _Checked(signer)


class _Checked:
    """One wrong signature, once stored, would fail the ledger for good."""

    def __init__(self, signer: Signer) -> None:
        self._signer = signer
        self.public_key = signer.public_key

    def sign(self, message: bytes) -> bytes:
        try:
            signature = self._signer.sign(message)
        except LedgerError:
            raise
        except Exception as error:
            raise LedgerError(f"the signer failed: {type(error).__name__}: {error}") from error
        if not (isinstance(signature, bytes) and self.public_key.verifies(signature, message)):
            raise LedgerError("the signer gave a signature that its public key does not verify")
        return signature
