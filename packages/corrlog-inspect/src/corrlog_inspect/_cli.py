"""The `corrlog-inspect` command."""

import os
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from counterfoil_core import InputError, SigningKey
from counterfoil_core.commands import (
    CheckpointsOption,
    JsonOption,
    KeysOption,
    new_app,
    print_json,
    printable,
    run,
)
from counterfoil_core.wording import counted

from ._model.results import Audit, Remark
from ._record.environment import (
    CORE_KEY_ENV,
    FAILURES_ENV,
    KEY_ENV,
    KEY_FILE_ENV,
    PATH_ENV,
    has_key,
    read_settings,
)
from ._record.keys import signing_key

MAX_PRINTED = 100

app = new_app("corrlog-inspect", "Compare Inspect eval logs with their signed receipts.")

Logs = Annotated[list[str], typer.Argument(metavar="LOG...", help="Eval logs, or folders of them.")]
Receipts = Annotated[
    str | None,
    typer.Option("--receipts", metavar="FILE", help=f"A file or URL; without it, {PATH_ENV}."),
]
Failures = Annotated[
    list[str] | None,
    typer.Option(
        "--failure",
        metavar="RULE",
        help=f"One more failure rule, such as 'f1<0.5', beside those in {FAILURES_ENV}. Repeats.",
    ),
]


@app.command()
def audit(
    logs: Logs,
    keys: KeysOption,
    receipts: Receipts = None,
    checkpoints: CheckpointsOption = None,
    failures: Failures = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Do not fail for what cannot be compared.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check that every failure has a receipt, and every receipt its unchanged sample."""
    location, rules = _settings(receipts, failures)
    from ._audit import audit as _audit

    result = _audit.audit(
        logs,
        location,
        keys,
        failures=rules,
        checkpoints=checkpoints or (),
        partial=partial,
        on_log=_show_progress,
    )
    if as_json:
        print_json({"ok": result.ok, **asdict(result)})
    else:
        _print_remarks("FAULT", result.faults)
        _print_remarks("NOT COMPARED", result.uncompared)
        _print_remarks("note", result.notes)
        print(printable(_verdict(result)))
    raise typer.Exit(0 if result.ok else 1 if result.faults or result.samples else 2)


@app.command()
def backfill(
    logs: Logs,
    receipts: Receipts = None,
    key_file: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help=f"The signing key; without it, {KEY_ENV}, {KEY_FILE_ENV} or {CORE_KEY_ENV}.",
        ),
    ] = None,
    keys: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="PUBLIC", help="An earlier key of this ledger. Repeats."),
    ] = None,
    checkpoints: CheckpointsOption = None,
    failures: Failures = None,
    as_json: JsonOption = False,
) -> None:
    """Sign the missing receipts, marked as made from the log. Refuses logs that were changed."""
    location, rules = _settings(receipts, failures)
    key = _signing_key(key_file)
    from ._audit import audit as _audit

    result = _audit.backfill(
        logs,
        location,
        key,
        failures=rules,
        keys=keys or (),
        checkpoints=checkpoints or (),
        on_log=_show_progress,
    )
    if as_json:
        print_json(asdict(result))
    else:
        _print_remarks("NOT COMPARED", result.uncompared)
        print(printable(f"{counted(result.written, 'receipt')} written to {result.location}"))


def main() -> None:
    run(app)


def _settings(receipts: str | None, failures: list[str] | None) -> tuple[str, list[str]]:
    """The ledger and the rules. `.env` is read as Inspect reads it, for these and for storage."""
    from dotenv import find_dotenv, load_dotenv

    try:
        load_dotenv(find_dotenv(usecwd=True), encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the .env file is not UTF-8; save it as UTF-8") from None
    settings = read_settings()
    if not (location := receipts or settings.receipts):
        raise InputError(f"name the ledger with --receipts or {PATH_ENV}")
    return location, [settings.failures, *(failures or ())]


def _signing_key(key_file: str | None) -> SigningKey:
    if key_file:
        return SigningKey.load(key_file)
    if has_key():
        return signing_key(read_settings(), os.getcwd())
    if seed := os.environ.get(CORE_KEY_ENV):
        return SigningKey.parse(seed)
    raise InputError(f"signing needs a key: pass --key-file FILE or set {KEY_ENV}")


def _show_progress(log: str) -> None:
    if sys.stderr.isatty():
        print("reading", printable(log), file=sys.stderr)


def _print_remarks(label: str, remarks: list[Remark]) -> None:
    for remark in remarks[:MAX_PRINTED]:
        print(f"{label}: {printable(str(remark))}")
    if len(remarks) > MAX_PRINTED:
        print(f"{label}: {len(remarks) - MAX_PRINTED:,} more, which --json lists")


def _verdict(result: Audit) -> str:
    if not result.logs:
        return "FAILED: the ledger does not verify, so no log was compared"
    if result.faults:
        verdict = f"FAILED with {counted(len(result.faults), 'fault')}"
    elif not result.ok:
        verdict = "INCOMPLETE" if result.samples else "NOTHING COMPARED"
    else:
        verdict = "OK in part" if result.uncompared else "OK"
    verdict += f": {result.matched:,} of {counted(result.receipts, 'receipt')} match"
    if result.matched_from_log:
        verdict += f" ({result.matched_from_log:,} made from the log)"
    verdict += f"; {counted(result.samples, 'scored sample')} in {counted(result.logs, 'log')}"
    if result.rules:
        verdict += f"; failure rules: {', '.join(result.rules)}"
    causes = {fault.cause for fault in result.faults}
    if causes == {"no_receipt"}:
        verdict += ". If you trust the logs, `corrlog-inspect backfill` signs what is missing"
    elif not causes and result.matched and not result.ok:
        verdict += ". --partial accepts what could not be compared"
    return verdict
