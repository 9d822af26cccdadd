"""Proving one sample to someone who has only the public key, and no other sample."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from counterfoil_core import EvidenceError, InputError, prove, verify_proof
from counterfoil_core.merkle import inclusion_proof, leaf_hash, verify_inclusion

from ._audit.ledger import Keys, verified
from ._audit.standing import standing_of
from ._logs.files import read_log
from ._logs.finding import Location, find_log, reading
from ._logs.scan import scanned
from ._model import records
from ._model.figures import Counts, Figure
from ._model.rows import Salts, digest_parts, score_values, without_secret
from ._model.sample_parts import SampleParts
from ._model.statements import Edition
from ._model.values import Json, decoded

_OURS = (records.SOURCE, records.FORMAT)


class _Proof(BaseModel):
    """`record` is the core's proof of the record whose Merkle root `path` leads to."""

    model_config = ConfigDict(strict=True, extra="forbid")

    format: Literal["corrlog-inspect/sample-proof/1"] = "corrlog-inspect/sample-proof/1"
    record: str
    index: int
    path: list[str]
    salt: str = Field(pattern="^[0-9a-f]{64}$")
    sample: Json


@dataclass(frozen=True)
class ProvenSample:
    """A sample, as its log holds it, and the signed eval that it is one sample of.

    `replayed` says that the log was signed after its run, and `changes` how it was changed since.
    `kept` counts the samples that a retry took over from an earlier attempt's log.
    """

    sample: Json
    scores: Json
    task: str
    model: str
    eval_id: str
    status: str
    counts: Counts
    figures: list[Figure]
    replayed: bool
    changes: list[str]
    kept: int
    attestations: list[str]


def prove_sample(
    log: Location, receipts: Location, keys: Keys, sample_id: str | int, epoch: int = 1
) -> str:
    """The text of a proof. Raises `EvidenceError` if the log is not as it was signed."""
    with (
        verified(receipts, keys, ()) as (signed, verification),
        scanned([find_log(log)]) as (scan,),
    ):
        if not verification.ok:
            raise EvidenceError(f"the ledger does not verify: {verification.faults[0]}", "ledger")
        standing = standing_of(scan, signed)
        if not (comparison := standing.comparison):
            raise EvidenceError(
                f"no record covers {scan.name} whole. For a merged log, give the sample's shard",
                "no_record",
            )
        if faults := standing.faults:
            raise EvidenceError(str(faults[0]), faults[0].cause)
        sample = _sample(scan.name, str(sample_id), epoch)
        salt, shown = Salts.of(sample).content, without_secret(sample)
        leaf = _leaf(SampleParts(shown), salt)
        index = next(index for index, each in enumerate(scan.leaves()) if each == leaf)
        proof = _Proof(
            record=prove(receipts, comparison.edition.record_id),
            index=index,
            path=[node.hex() for node in inclusion_proof(scan.leaves(), index, scan.size)],
            salt=salt,
            sample=shown,
        )
    return json.dumps(dict(proof), indent=1) + "\n"


def verify_sample(
    proof: str,
    keys: Keys,
    *,
    witness_policy: Location | None = None,
    timestamp_roots: Iterable[Location] | None = None,
) -> ProvenSample:
    """Check the text of a proof with only public keys. Raises `EvidenceError` if it fails."""
    try:
        given = _Proof.model_validate(decoded(proof.removeprefix("\ufeff")))
        parts, path = SampleParts(given.sample), [bytes.fromhex(node) for node in given.path]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise EvidenceError("this is not a proof of a sample", "bad-proof") from None
    proven = verify_proof(
        given.record, keys, witness_policy=witness_policy, timestamp_roots=timestamp_roots
    )
    record = proven.record
    metadata = record.get("metadata") or {}
    try:
        end = Edition.model_validate({**metadata, "line": 0, "model": record["agent"]["id"]})
        root = bytes.fromhex(end.root or "")
    except ValueError:
        root = b""
    if not root or (metadata.get("source"), metadata.get("eval_format")) != _OURS:
        raise EvidenceError("the proof's record is not the end of an eval", "bad-proof")
    if not verify_inclusion(_leaf(parts, given.salt), given.index, end.samples, path, root):
        raise EvidenceError("the sample is not one that was signed", "not-included")
    attached = given.sample.get("attachments") or {}
    return ProvenSample(
        sample={**given.sample, "attachments": {k: attached[k] for k in parts.used_attachments}},
        scores=score_values(given.sample),
        task=end.task or "",
        model=end.model,
        eval_id=end.eval_id,
        status=end.status,
        counts=end.counts,
        figures=end.figures,
        replayed=end.replayed,
        changes=list(end.changes),
        kept=end.kept,
        attestations=proven.attested.sentences(),
    )


def _leaf(parts: SampleParts, salt: str) -> bytes:
    return leaf_hash(bytes.fromhex(digest_parts(parts, salt)[0]))


def _sample(name: str, sample_id: str, epoch: int) -> Json:
    found: list[Json] = []

    def keep(sample: Json, _: str | None) -> None:
        if (str(sample["id"]), sample["epoch"]) == (sample_id, epoch):
            found.append(sample)

    with reading(name):
        read_log(name, keep)
    if not found:
        raise InputError(f"{name} has no sample {sample_id} in epoch {epoch}")
    return found[0]
