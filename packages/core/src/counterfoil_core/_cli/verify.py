"""`counterfoil verify`, for a ledger or a proof."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from .._errors import EvidenceError, InputError
from .._format.shape import kind_of
from .._text import read_limited
from .._verify.ledger import verify_ledger
from .._verify.proof import HEADER, MAX_PROOF_BYTES, verify_proof
from .._verify.result import Remark, Verification
from ..commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    JsonOption,
    KeysOption,
    TimestampRootsOption,
    WitnessPolicyOption,
    cores,
    print_json,
)
from ..wording import counted, printable

_SHOWN = 20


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
        verification = verify_with_progress(
            ledger,
            keys,
            checkpoints,
            witness_policy=witness_policy,
            timestamp_roots=timestamp_roots,
            allow_unsealed=allow_unsealed,
        )
        result, lines = verification.to_dict(), describe(verification)
    if as_json:
        print_json(result)
    else:
        print(*map(printable, lines), sep="\n")
    raise typer.Exit(0 if result["ok"] else 1)


def verify_with_progress(
    ledger: str,
    keys: list[str],
    checkpoints: list[Path] | None,
    on_record: Callable[[int, dict[str, Any]], object] | None = None,
    *,
    on_rejected: Callable[[int, dict[str, Any]], object] | None = None,
    witness_policy: Path | None = None,
    timestamp_roots: list[Path] | None = None,
    allow_unsealed: bool = False,
) -> Verification:
    with _progress() as show:
        return verify_ledger(
            ledger,
            keys,
            checkpoints=checkpoints or (),
            witness_policy=witness_policy,
            timestamp_roots=timestamp_roots,
            allow_unsealed=allow_unsealed,
            on_record=on_record,
            on_rejected=on_rejected,
            on_progress=show,
            workers=cores(),
        )


def describe(result: Verification) -> list[str]:
    """The verdict, then the faults, the notes, and what a pass does not reach."""
    records = counted(result.records, "record")
    if result.ok:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in sorted(result.kinds.items()))
        lines = [f"OK: {records} verified" + (f" ({kinds})." if kinds else ".")]
    else:
        lines = [f"FAILED: {counted(result.fault_count, 'fault')} in a ledger of {records}."]
    lines += [f"  {fault} [{fault.cause}]" for fault in result.faults[:_SHOWN]]
    if result.fault_count > _SHOWN:
        lines.append(f"  and {result.fault_count - _SHOWN:,} more; see `verify --json`")
    lines += [f"  note: {note}" for note in result.notes[:_SHOWN]]
    return [*lines, *result.coverage()] if result.ok else [*lines, *result.sentences()]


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


@contextmanager
def _progress() -> Iterator[Callable[[int], None]]:
    """Count lines on stderr once a second has passed: in place on a terminal, sparsely in a log."""
    interval, end = (0.2, "\r") if sys.stderr.isatty() else (5.0, "\n")
    due, shown = time.monotonic() + 1, ""

    def show(lines: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + interval, f"Checked {lines:,} lines"
            print(shown, end=end, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and end == "\r":
            print(" " * len(shown), end=end, file=sys.stderr, flush=True)
