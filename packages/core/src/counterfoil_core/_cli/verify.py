"""`counterfoil verify`, for a ledger or a proof."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from .._errors import EvidenceError, InputError
from .._format.shape import kind_of
from .._text import read_limited
from .._verify.proof import HEADER, MAX_PROOF_BYTES, verify_proof
from .._verify.result import Remark
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    JsonOption,
    KeysOption,
    TimestampRootsOption,
    WitnessPolicyOption,
    print_json,
)
from ..wording import counted, printable
from .reading import Grounds, describe, verified


def verify(
    ledger: Annotated[
        str, typer.Argument(metavar="LEDGER", help="A JSONL file, a URL or a .tlog-proof.")
    ],
    keys: KeysOption,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    as_json: JsonOption = False,
) -> None:
    """Check every signature, link and checkpoint of a ledger, or one receipt's proof."""
    if _is_proof(ledger):
        if checkpoints:
            raise InputError("a proof carries its own checkpoint; leave out --checkpoint")
        result, lines = _check_proof(ledger, keys, witness_policy, timestamp_roots)
    else:
        grounds = Grounds(keys, checkpoints, witness_policy, timestamp_roots, allow_unsealed)
        verification = verified(ledger, grounds)
        result, lines = verification.to_dict(), describe(verification)
    if as_json:
        print_json(result)
    else:
        print(*map(printable, lines), sep="\n")
    raise typer.Exit(0 if result["ok"] else 1)


def _is_proof(location: str) -> bool:
    if not os.path.isfile(location):
        return False
    with open(location, "rb") as file:
        start = file.read(64).decode("utf-8-sig", "replace")
    return start.lstrip().startswith(HEADER) or location.endswith(".tlog-proof")


def _check_proof(
    path: str, keys: list[str], policy: Path | None, roots: list[Path] | None
) -> tuple[dict[str, Any], list[str]]:
    try:
        proof = read_limited(path, MAX_PROOF_BYTES, f"the proof {path}")
        proven = verify_proof(proof, keys, witness_policy=policy, timestamp_roots=roots)
    except EvidenceError as error:
        fault = Remark(None, error.cause, str(error))
        return {"ok": False, "faults": [asdict(fault)]}, [f"FAILED: {fault} [{fault.cause}]"]
    record, checkpoint = proven.record, proven.checkpoint
    result: dict[str, Any] = {
        "ok": True,
        "ledger_id": checkpoint.ledger_id,
        "index": proven.index,
        "covered": checkpoint.size,
        **proven.attested.to_dict(),
        "record": record,
        "faults": [],
    }
    return result, [
        f"OK: receipt {record['correctionId']} is number {proven.index + 1:,} of "
        f"{counted(checkpoint.size, 'record')} in {checkpoint.origin}.",
        f"  {kind_of(record)} for {record['agent']['id']} at {record['timestamp']}",
        f"  {record.get('reason') or record.get('subject') or record['action']['type']}",
        *proven.attested.sentences(),
    ]
