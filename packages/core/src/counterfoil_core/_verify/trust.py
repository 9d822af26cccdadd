"""The third parties that a verifier trusts, and what they say of checkpoints that hold."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from .._errors import EvidenceError, InputError
from .._format.checkpoint import Checkpoint
from .._format.cosignature import cosigned_at
from .._format.policy import WitnessPolicy, parse_policy
from .._text import decode_text, read_limited
from .result import Attestation, Attested

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_MAX_FILE_BYTES = 1024 * 1024

File = str | os.PathLike[str]
Files = File | Iterable[File] | None


def load_policy(path: File) -> WitnessPolicy:
    what = f"the witness policy {path}"
    return parse_policy(decode_text(read_limited(path, _MAX_FILE_BYTES, what), what), what)


class Trust:
    def __init__(self, witness_policy: File | None, timestamp_roots: Files) -> None:
        self.policy = None if witness_policy is None else load_policy(witness_policy)
        paths = (
            [timestamp_roots] if isinstance(timestamp_roots, str | os.PathLike) else timestamp_roots
        )
        self._roots = [root for path in paths or () for root in _load_roots(path)]

    def __bool__(self) -> bool:
        return bool(self.policy or self._roots)

    def attested(self, checkpoints: Sequence[Checkpoint]) -> Attested:
        """Raises `EvidenceError` for a bad cosignature, or a ledger that the policy rules out.

        The checkpoints are all of one history, so whoever vouches for one vouches for those before.
        """
        attested = Attested(timestamps=self._timestamps(checkpoints))
        if not (policy := self.policy):
            return attested
        _check_log(policy, checkpoints)
        furthest: dict[str, Attestation] = {}
        for name, witness in policy.witnesses.items():
            found = [
                Attestation(witness.name, checkpoint.size, time)
                for checkpoint in checkpoints
                if (time := cosigned_at(checkpoint, witness))
            ]
            if found:
                furthest[name] = _furthest(found)
        attested.cosignatures = list(furthest.values())
        for size in sorted({cosignature.size for cosignature in furthest.values()}):
            if policy.is_met_by({name for name, seen in furthest.items() if seen.size >= size}):
                attested.witnessed = size
        return attested

    def shortfalls(self, attested: Attested, records: int) -> list[EvidenceError]:
        """Where `attested` falls short of what is asked for the first `records` records."""
        found, witnessed = [], attested.witnessed
        if (
            self.policy
            and self.policy.needs_witnesses
            and (witnessed is None or witnessed < records)
        ):
            found.append(
                EvidenceError(
                    f"the policy's witnesses vouch for {witnessed or 0:,} of the {records:,} "
                    "records needed: they were away, or refused another history; ask the writer "
                    "to run `counterfoil checkpoint --witness URL`",
                    "unwitnessed",
                )
            )
        if self._roots and not any(stamp.size or not records for stamp in attested.timestamps):
            found.append(EvidenceError("no time stamp holds under a pinned root", "unstamped"))
        return found

    def _timestamps(self, checkpoints: Sequence[Checkpoint]) -> list[Attestation]:
        if not self._roots:
            return []
        from .._format.timestamp import stamps

        by_authority: dict[str, list[Attestation]] = {}
        for checkpoint in checkpoints:
            for name, time in stamps(checkpoint, self._roots):
                by_authority.setdefault(name, []).append(Attestation(name, checkpoint.size, time))
        return [_furthest(found) for found in by_authority.values()]


def _furthest(attestations: list[Attestation]) -> Attestation:
    return min(attestations, key=lambda attestation: (-attestation.size, attestation.time))


def _check_log(policy: WitnessPolicy, checkpoints: Sequence[Checkpoint]) -> None:
    if policy.logs and checkpoints:
        latest = max(checkpoints, key=lambda checkpoint: checkpoint.size)
        if not (keys := [log.key for log in policy.logs if log.name == latest.origin]):
            message = f"the policy has `log` lines, and none for {latest.origin}"
            raise EvidenceError(message, "untrusted-checkpoint")
        latest.verify(keys)


def _load_roots(path: File) -> "list[Certificate]":
    from cryptography import x509

    data = read_limited(path, _MAX_FILE_BYTES, f"the time-stamp root {path}")
    try:
        if b"-----BEGIN" in data:
            return x509.load_pem_x509_certificates(data)
        return [x509.load_der_x509_certificate(data)]
    except (ValueError, x509.InvalidVersion):
        raise InputError(f"{path} is not a certificate in PEM or DER") from None
