"""The commands that sign."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from counterfoil_core.commands import (
    CheckpointsOption,
    JsonOption,
    TimestampAuthorityOption,
    WitnessesOption,
    print_json,
    read_text,
)
from counterfoil_core.wording import counted

from .._model.results import Amendment
from . import wording
from .arguments import (
    EarlierKeys,
    Failures,
    KeyFile,
    Log,
    Logs,
    Receipts,
    ledger_and_rules,
    show_progress,
    signer,
)

Reason = Annotated[
    str, typer.Option("--reason", metavar="TEXT", help="Why. The ledger holds it in plain words.")
]
By = Annotated[str | None, typer.Option("--by", metavar="NAME", help="Who made the change.")]


def backfill(
    logs: Logs,
    receipts: Receipts = None,
    key_file: KeyFile = None,
    keys: EarlierKeys = None,
    checkpoints: CheckpointsOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
    failures: Failures = None,
    as_json: JsonOption = False,
) -> None:
    """Sign what the hook did not, marked as made from the log. Refuses logs that were changed."""
    location, rules = ledger_and_rules(receipts, failures)
    key = signer(key_file)
    from .._afterwards.backfill import backfill

    result = backfill(
        logs,
        location,
        key,
        failures=rules,
        keys=keys or (),
        checkpoints=checkpoints or (),
        witnesses=witnesses,
        timestamp_authority=authority,
        on_log=show_progress,
    )
    if as_json:
        print_json(asdict(result))
        return
    done = f"{counted(result.written, 'receipt')} written to {result.location}"
    done += f", and {counted(result.logs, 'log')} signed" if result.logs else ""
    wording.say([*wording.listed("NOT COMPARED: ", result.uncompared), done])


def amend(
    log: Log,
    reason: Reason,
    by: By = None,
    receipts: Receipts = None,
    key_file: KeyFile = None,
    keys: EarlierKeys = None,
    checkpoints: CheckpointsOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
    failures: Failures = None,
    as_json: JsonOption = False,
) -> None:
    """Sign a change to a log, such as a new score. Audits then show it, with your reason."""
    location, rules = ledger_and_rules(receipts, failures)
    key = signer(key_file)
    from .._afterwards.amend import amend

    signed = amend(
        log,
        location,
        key,
        reason=reason,
        by=by,
        failures=rules,
        keys=keys or (),
        checkpoints=checkpoints or (),
        witnesses=witnesses,
        timestamp_authority=authority,
    )
    _tell(signed, as_json)


def redact(
    log: Log,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A new .eval or .json file.")
    ],
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="Text to remove. Repeats.")
    ] = None,
    text_file: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Texts to remove, one a line, or -. Use it for secrets."),
    ] = None,
    reason: Reason = "redacted for publishing",
    by: By = None,
    receipts: Receipts = None,
    key_file: KeyFile = None,
    keys: EarlierKeys = None,
    checkpoints: CheckpointsOption = None,
    witnesses: WitnessesOption = None,
    authority: TimestampAuthorityOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write and sign a copy of a log without some of its text. No score can be hidden."""
    location, _ = ledger_and_rules(receipts, None)
    key = signer(key_file)
    lines = [line.strip() for line in read_text(text_file).splitlines()] if text_file else []
    from .._afterwards.redact import redact

    signed = redact(
        log,
        location,
        key,
        texts=[*(texts or ()), *filter(None, lines)],
        output=output,
        reason=reason,
        by=by,
        keys=keys or (),
        checkpoints=checkpoints or (),
        witnesses=witnesses,
        timestamp_authority=authority,
    )
    _tell(signed, as_json)


def _tell(signed: Amendment, as_json: bool) -> None:
    if as_json:
        print_json(asdict(signed))
    else:
        wording.say(wording.amendment_lines(signed))
