"""The proxy's key, policy, pins and ledger, which neither server nor model may get at."""

import os
import sys
from argparse import Namespace
from typing import Any

from correctover_ibex._actions.action import finding
from correctover_ibex._hooks.protection import Protection, own_paths, own_secrets
from correctover_ibex._model.verdict import Finding
from correctover_ibex._proxy.messages import Object, encode
from correctover_ibex._rules.calls import PROTECTED_PATH

_OURS = "COUNTERFOIL_"
_REACHES = {"SshAgentSigner": "SSH_AUTH_SOCK", "VaultSigner": "VAULT_TOKEN"}
"""Signers by name, since importing them is slow, and the variable through which each signs."""
_PR_SET_DUMPABLE = 4


class Own:
    def __init__(self, options: Namespace) -> None:
        paths = {os.path.abspath(path): what for path, what in own_paths(options).items()}
        # A file server takes relative paths from a folder that its command names.
        folders = {os.path.abspath(word) for word in [".", *options.command] if os.path.isdir(word)}
        self._protections = [Protection(paths, folder) for folder in sorted(folders)]
        self.secrets = own_secrets(options.key_file)

    def reached_by(self, tool: str, arguments: Object) -> list[Finding]:
        return [found for each in self._protections for found in each.against(tool, arguments)][:1]

    def given_away_by(self, value: Any) -> list[Finding]:
        found = any(secret.encode() in encode(value) for secret in self.secrets)
        return [finding(PROTECTED_PATH)] if found else []


def environment_without_key(signer: object) -> dict[str, str]:
    """What a server that the proxy starts inherits."""
    reach = _REACHES.get(type(signer).__name__)
    kept = {k: v for k, v in os.environ.items() if not k.startswith(_OURS) and k != reach}
    if sys.platform == "linux" and (signer or len(kept) < len(os.environ)):
        import ctypes

        # Otherwise a process of the same user can read our environment and memory in /proc.
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    return kept
