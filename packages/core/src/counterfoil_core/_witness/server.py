"""A C2SP tlog-witness for every ledger of the keys that it pins, as a WSGI application."""

import json
import re
import time
from collections.abc import Iterable
from http import HTTPStatus
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment

from .. import _base64
from .._errors import EvidenceError, InputError, LedgerError
from .._format.checkpoint import MAX_NOTE_BYTES, NAME, STAMP_NAME, Checkpoint
from .._format.cosignature import WITNESS_KEY, VerifierKey, cosign
from .._keys.public import Keys, PublicKey, pin
from .._keys.signer import Signer
from .._log import warn
from ..merkle import Tree, verify_consistency
from .memory import Memory

MAX_REQUEST_BYTES = MAX_NOTE_BYTES + 4096

_REQUEST = re.compile(rb"old (0|[1-9][0-9]{0,18})\n((?:[!-~]{44}\n){0,63})\n(.+)", re.DOTALL)
_TEXT = "text/plain; charset=utf-8"


class _RefusalError(Exception):
    def __init__(self, status: int, body: object, content_type: str = _TEXT) -> None:
        self.answer = status, f"{body}\n", content_type


class WitnessServer:
    def __init__(self, name: str, key: Signer, ledger_keys: Keys, memory: Memory) -> None:
        if not re.fullmatch(NAME, name) or name in (STAMP_NAME, "none") or name[0] == "#":
            raise InputError("a witness's name has no space and no +, like audit.example.org/w1")
        self.verifier_key = VerifierKey(name, WITNESS_KEY, key.public_key)
        self._key = key
        self._ledger_keys = list(pin(ledger_keys).values())
        self._memory = memory

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            status, text, content_type = 200, *self._route(environ)
        except _RefusalError as refusal:
            status, text, content_type = refusal.answer
        except LedgerError as error:
            warn(error)
            status, text, content_type = 503, "the witness cannot sign or remember now\n", _TEXT
        body = text.encode()
        headers = [
            ("Content-Type", content_type),
            ("Content-Length", str(len(body))),
            ("X-Content-Type-Options", "nosniff"),
        ]
        start_response(f"{status} {HTTPStatus(status).phrase}", headers)
        return [body]

    def _route(self, environ: WSGIEnvironment) -> tuple[str, str]:
        match environ["REQUEST_METHOD"], environ["PATH_INFO"].split("/")[1:]:
            case "POST", ["add-checkpoint"]:
                return self._add(environ["wsgi.input"].read(MAX_REQUEST_BYTES)), _TEXT
            case "GET", ["ledgers"]:
                key = parse_qs(environ.get("QUERY_STRING", "")).get("key", [None])[0]
                return json.dumps(self._memory.ledgers(key)) + "\n", "application/json"
            case "GET", [origin_hash, "checkpoint"] if note := self._memory.note(origin_hash):
                return note, _TEXT
        raise _RefusalError(404, "not found")

    def _add(self, request: bytes) -> str:
        try:
            if not (found := _REQUEST.fullmatch(request)):
                raise ValueError("it needs the old size, hashes, a blank line and a checkpoint")
            old, proof = int(found[1]), [_base64.decode(line) for line in found[2].decode().split()]
            checkpoint = Checkpoint.parse(found[3]).without_attestations()
        except (ValueError, EvidenceError) as error:
            raise _RefusalError(400, f"not a request: {error}") from None
        if not checkpoint.ledger_id:
            raise _RefusalError(404, "this is not a Counterfoil ledger")
        try:
            signers = checkpoint.verify(self._ledger_keys)
        except EvidenceError as error:
            raise _RefusalError(403, error) from None
        if old > checkpoint.size or checkpoint.size >= 2**63:
            raise _RefusalError(400, "the old size is past the checkpoint's, or that is too large")
        return self._cosign(checkpoint, old, proof, signers)

    def _cosign(
        self, checkpoint: Checkpoint, old: int, proof: list[bytes], signers: list[PublicKey]
    ) -> str:
        """The line leaves this process only once the checkpoint is remembered."""

        def step(seen: Checkpoint | None) -> Checkpoint:
            if old != (size := seen.size if seen else 0):
                raise _RefusalError(409, size, "text/x.tlog.size")
            if not _extends(checkpoint, seen, proof):
                warn(f"refused another history of {checkpoint.origin} at size {checkpoint.size:,}")
                raise _RefusalError(422, "the checkpoint does not extend the one seen before")
            return checkpoint.with_lines([line])

        line = cosign(checkpoint, self.verifier_key.name, self._key, int(time.time()))
        self._memory.advance(checkpoint.origin, map(str, signers), step)
        return str(line)


def _extends(checkpoint: Checkpoint, seen: Checkpoint | None, proof: list[bytes]) -> bool:
    if seen and seen.size:
        return verify_consistency(seen.size, checkpoint.size, proof, seen.root, checkpoint.root)
    return not proof and (checkpoint.size > 0 or checkpoint.root == Tree().root())
