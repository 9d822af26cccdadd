"""A key that an ssh-agent holds."""

import os
import socket

from .._errors import InputError, LedgerError
from .public import PublicKey

_SIGN_REQUEST, _SIGN_RESPONSE = b"\x0d", b"\x0e"
# OpenSSH's agent drops the connection on a longer message.
_MAX_MESSAGE_BYTES = 256 * 1024
_WAIT_SECONDS = 30


class SshAgentSigner:
    """Signs with an Ed25519 key in the agent at `socket_path`, or else at SSH_AUTH_SOCK.

    `public_key` says which: a key, its text, or a file such as `id_ed25519.pub`.
    """

    def __init__(
        self,
        public_key: PublicKey | str | os.PathLike[str],
        socket_path: str | os.PathLike[str] | None = None,
    ) -> None:
        self.public_key = (
            public_key if isinstance(public_key, PublicKey) else PublicKey.load(public_key)
        )
        self._path = os.fspath(
            os.environ.get("SSH_AUTH_SOCK", "") if socket_path is None else socket_path
        )
        if not self._path:
            raise InputError("signing with an ssh-agent needs SSH_AUTH_SOCK")

    def sign(self, message: bytes) -> bytes:
        key = _string(b"ssh-ed25519") + _string(self.public_key.raw)
        request = _SIGN_REQUEST + _string(key) + _string(message) + bytes(4)
        if len(request) > _MAX_MESSAGE_BYTES:
            raise LedgerError(f"an ssh-agent signs at most 256 KiB, not {len(message):,} bytes")
        try:
            # A connection for each signature is safe across threads, forks and interrupts.
            with socket.socket(socket.AF_UNIX) as agent:
                agent.settimeout(_WAIT_SECONDS)
                agent.connect(self._path)
                agent.sendall(_string(request))
                with agent.makefile("rb") as replies:
                    reply = replies.read(min(int.from_bytes(replies.read(4)), 1024))
        except OSError as error:
            cause = error.strerror or error
            raise LedgerError(f"the ssh-agent at {self._path} did not answer: {cause}") from None
        if not reply.startswith(_SIGN_RESPONSE):
            raise LedgerError(
                f"the ssh-agent would not sign with {self.public_key}; see `ssh-add -l`"
            )
        return reply[-64:]

    def __repr__(self) -> str:
        return f"SshAgentSigner(public={self.public_key})"


def _string(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data
