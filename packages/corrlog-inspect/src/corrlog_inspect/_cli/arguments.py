"""The arguments that the commands share, and what stands in for those left out."""

import os
import sys
from typing import Annotated

import typer

from counterfoil_core import InputError, Signer, load_signer
from counterfoil_core.wording import printable

from .._record.environment import (
    CORE_KEY_ENV,
    FAILURES_ENV,
    KEY_ENV,
    KEY_FILE_ENV,
    PATH_ENV,
    has_key,
    read_settings,
)
from .._record.keys import signing_key

Log = Annotated[str, typer.Argument(metavar="LOG", help="An eval log.")]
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
KeyFile = Annotated[
    str | None,
    typer.Option(
        "--key-file",
        metavar="FILE",
        help=f"The signing key; without it, {KEY_ENV}, {KEY_FILE_ENV} or {CORE_KEY_ENV}.",
    ),
]
EarlierKeys = Annotated[
    list[str] | None,
    typer.Option("--key", metavar="PUBLIC", help="An earlier key of this ledger. Repeats."),
]


def ledger_and_rules(receipts: str | None, failures: list[str] | None) -> tuple[str, list[str]]:
    """`.env` is read as Inspect reads it, for these and for storage."""
    from dotenv import find_dotenv, load_dotenv

    try:
        load_dotenv(find_dotenv(usecwd=True), encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("the .env file is not UTF-8; save it as UTF-8") from None
    settings = read_settings()
    if not (location := receipts or settings.receipts):
        raise InputError(f"name the ledger with --receipts or {PATH_ENV}")
    return location, [settings.failures, *(failures or ())]


def signer(key_file: str | None) -> Signer:
    if not key_file and has_key():
        return signing_key(read_settings(), os.getcwd())
    return load_signer(key_file)


def show_progress(log: str) -> None:
    if sys.stderr.isatty():
        print("reading", printable(log), file=sys.stderr)
