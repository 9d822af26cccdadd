"""The commands that need only public keys."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from counterfoil_core.commands import (
    AllowUnsealedOption,
    CheckpointsOption,
    JsonOption,
    KeysOption,
    TimestampRootsOption,
    WitnessPolicyOption,
    print_json,
    read_text,
)
from counterfoil_core.wording import counted

from . import wording
from .arguments import Failures, Log, Logs, Receipts, ledger_and_rules, show_progress


def audit(
    logs: Logs,
    keys: KeysOption,
    receipts: Receipts = None,
    checkpoints: CheckpointsOption = None,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    allow_unsealed: AllowUnsealedOption = False,
    failures: Failures = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Do not fail for what cannot be compared.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check that logs are as they were signed, and state their figures."""
    location, rules = ledger_and_rules(receipts, failures)
    from .._audit.audit import audit

    result = audit(
        logs,
        location,
        keys,
        failures=rules,
        checkpoints=checkpoints or (),
        witness_policy=witness_policy,
        timestamp_roots=timestamp_roots,
        allow_unsealed=allow_unsealed,
        partial=partial,
        on_log=show_progress,
    )
    if as_json:
        print_json({"ok": result.ok, **asdict(result)})
    else:
        wording.say(wording.audit_lines(result, bool(witness_policy or timestamp_roots)))
    raise typer.Exit(0 if result.ok else 1 if result.faults or result.samples else 2)


def prove(
    log: Log,
    keys: KeysOption,
    sample: Annotated[str, typer.Option("--sample", metavar="ID", help="The sample's ID.")],
    epoch: Annotated[int, typer.Option("--epoch", metavar="N", help="Its epoch.")] = 1,
    receipts: Receipts = None,
) -> None:
    """Print a proof of one sample, which shows nothing of the others."""
    location, _ = ledger_and_rules(receipts, None)
    from .._proof import prove_sample

    print(prove_sample(log, location, keys, sample, epoch), end="")


def verify(
    proof: Annotated[Path, typer.Argument(metavar="PROOF", help="What `prove` printed, or -.")],
    keys: KeysOption,
    witness_policy: WitnessPolicyOption = None,
    timestamp_roots: TimestampRootsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a proof of one sample."""
    from .._proof import verify_sample

    proven = verify_sample(
        read_text(proof), keys, witness_policy=witness_policy, timestamp_roots=timestamp_roots
    )
    if as_json:
        print_json({"ok": True, **asdict(proven)})
        return
    marks = [proven.replayed and wording.REPLAYED, *proven.changes]
    if proven.kept:
        kept = counted(proven.kept, "sample")
        marks.append(f"in a retry that kept {kept}, which only an audit can confirm")
    wording.say(
        [
            f"OK: sample {proven.sample['id']}, epoch {proven.sample['epoch']}, of {proven.task} "
            f"on {proven.model}" + "".join(f", {mark}" for mark in marks if mark),
            *(f"  {scorer}: {value!r}" for scorer, value in proven.scores.items()),
            f"  the eval: status {proven.status}; {proven.counts}",
            *(f"  {figure}" for figure in proven.figures[: wording.MAX_PRINTED]),
            *proven.attestations,
        ]
    )
