"""The client of C2SP tlog-witness. A witness is sent a checkpoint and hashes, and no record."""

import re
from collections.abc import Callable, Iterable

from .. import _base64
from .._errors import EvidenceError, InputError, LedgerError
from .._format.checkpoint import STAMP_NAME, Checkpoint, SignatureLine
from .._format.cosignature import VerifierKey, cosigned_at
from .._http import Answer, Service
from .._verify.trust import load_policy

WAIT_SECONDS = 3.0
_TRIES = 8
_MOST_LINES = 4
_TURNED_AWAY = {403: "does not trust this ledger's key", 404: "does not know this ledger"}

ConsistencyProof = Callable[[int], list[bytes]]
"""Gives the proof from an earlier size to the checkpoint's."""


class AheadError(EvidenceError):
    """A witness has seen more records than the checkpoint covers."""


class Witness:
    """With `key`, a cosignature is verified before it is kept."""

    def __init__(self, url: str, key: VerifierKey | None = None) -> None:
        self._service = Service("the witness", url, WAIT_SECONDS)
        self._key = key
        self._seen: dict[str, int] = {}

    def attest(self, checkpoint: Checkpoint, proof: ConsistencyProof) -> list[SignatureLine]:
        # Forgotten until it answers: no proof is worked out for a witness that is away.
        old = min(self._seen.pop(checkpoint.origin, 0), checkpoint.size)
        for _ in range(_TRIES):
            answer = self._add(checkpoint, old, proof(old) if old else [])
            if answer.status == 200:
                lines = self._cosignatures(checkpoint, answer.body)
                self._seen = {checkpoint.origin: checkpoint.size}
                return lines
            said = re.fullmatch(rb"([0-9]{1,19})\n?", answer.body) if answer.status == 409 else None
            # Version 1.0.0 of the protocol answers another root at the same size with a 409.
            if answer.status == 422 or (said and int(said[1]) == old == checkpoint.size):
                raise EvidenceError(
                    f"{self._service} has seen another history of this ledger", "witness-refused"
                )
            if not said:
                meaning = _TURNED_AWAY.get(answer.status, "did not cosign")
                raise LedgerError(f"{self._service} {meaning} (status {answer.status})")
            if (old := int(said[1])) > checkpoint.size:
                raise AheadError(
                    f"{self._service} has seen {old:,} records of this ledger, and only "
                    f"{checkpoint.size:,} are sealed here: its end was cut off",
                    "witness-refused",
                )
        raise LedgerError(f"{self._service} named another size {_TRIES} times in a row")

    def _add(self, checkpoint: Checkpoint, old: int, proof: list[bytes]) -> Answer:
        note = str(checkpoint.without_attestations())
        body = "\n".join([f"old {old}", *map(_base64.encode, proof), "", note])
        return self._service.request("/add-checkpoint", body.encode())

    def _cosignatures(self, checkpoint: Checkpoint, body: bytes) -> list[SignatureLine]:
        try:
            lines = [SignatureLine.parse(line) for line in body.decode().splitlines()]
            # A witness must not replace the ledger's own signature or a time stamp.
            lines = [line for line in lines if line.name not in (checkpoint.origin, STAMP_NAME)]
            if self._key:
                lines = [line for line in lines if line.signer == self._key.signer]
                cosigned_at(checkpoint.with_lines(lines), self._key)
        except (ValueError, EvidenceError):
            lines = []
        if not lines:
            raise LedgerError(f"{self._service} answered with no valid cosignature")
        return lines[:_MOST_LINES]


def witnesses_named(names: Iterable[str]) -> list[Witness]:
    """Each name is a witness's URL, or a policy file whose witnesses have URLs."""
    witnesses = []
    for name in dict.fromkeys(names):
        if "://" in name:
            witnesses.append(Witness(name))
            continue
        policy = load_policy(name)
        if not policy.urls:
            raise InputError(f"no witness in {name} has a URL")
        witnesses += [Witness(url, policy.witnesses[each]) for each, url in policy.urls.items()]
    return witnesses
