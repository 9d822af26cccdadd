"""The environment of a server that the proxy starts, which gives it no way to sign."""

import os
import sys

_OURS = "COUNTERFOIL_"
_REACHES = {"SshAgentSigner": "SSH_AUTH_SOCK", "VaultSigner": "VAULT_TOKEN"}
"""Signers by name, since importing them is slow, and the variable through which each signs."""
_PR_SET_DUMPABLE = 4


def environment_without_key(signer: object) -> dict[str, str]:
    reach = _REACHES.get(type(signer).__name__)
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_OURS) and k != reach}
    if sys.platform == "linux" and (signer or len(kept) < len(os.environ)):
        import ctypes

        # Otherwise a process of the same user can read our environment and memory in /proc.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return kept
