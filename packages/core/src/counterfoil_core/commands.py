"""What the four commands share, so that they agree on flags, output and exit codes.

Library code never imports this module.
"""

import gc
import io
import json
import os
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ._errors import CounterfoilError, EvidenceError, InputError
from ._keys.sources import KEY_VARIABLE
from ._text import decode_text, read_limited
from ._write.ledger import AUTHORITY_VARIABLE, WITNESSES_VARIABLE, open_ledger
from .wording import printable

__all__ = [
    "AllowUnsealedOption",
    "CheckpointsOption",
    "JsonOption",
    "KeyFileOption",
    "KeysOption",
    "LedgerOption",
    "TimestampAuthorityOption",
    "TimestampRootsOption",
    "WitnessPolicyOption",
    "WitnessesOption",
    "cores",
    "new_app",
    "open_ledger",
    "print_json",
    "read_text",
    "run",
]

_MAX_TEXT_BYTES = 256 * 1024 * 1024
# A ledger's URL that was typed in the wrong place would otherwise be quoted back in the error.
_URL_WITH_PASSWORD = re.compile(r"postgres(ql)?:\S*?(:\S*@|password=)\S*", re.IGNORECASE)

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
KeysOption = Annotated[
    list[str],
    typer.Option(
        "--key", metavar="PUBLIC", help="A public key that you trust, or its file. Repeats."
    ),
]
CheckpointsOption = Annotated[
    list[Path] | None,
    typer.Option("--checkpoint", metavar="FILE", help="A checkpoint kept elsewhere. Repeats."),
]
KeyFileOption = Annotated[
    Path | None,
    typer.Option(
        "--key-file", metavar="FILE", help=f"The signing key; without it, {KEY_VARIABLE}."
    ),
]
LedgerOption = Annotated[
    str | None,
    typer.Option("--ledger", metavar="LEDGER", help="Sign receipts into this file or URL."),
]
WitnessesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--witness",
        metavar="URL",
        help=f"A witness, or a policy file of them. Repeats; without it, {WITNESSES_VARIABLE}.",
    ),
]
TimestampAuthorityOption = Annotated[
    str | None,
    typer.Option(
        "--timestamp-authority",
        metavar="URL",
        help=f"An RFC 3161 authority; without it, {AUTHORITY_VARIABLE}.",
    ),
]
WitnessPolicyOption = Annotated[
    Path | None,
    typer.Option(
        "--witness-policy", metavar="FILE", help="A C2SP policy whose quorum must have cosigned."
    ),
]
TimestampRootsOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--timestamp-root", metavar="FILE", help="A certificate to trust time stamps by. Repeats."
    ),
]
AllowUnsealedOption = Annotated[
    bool,
    typer.Option("--allow-unsealed", help="Accept a self-sealing ledger without its checkpoint."),
]


class _Subcommands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Usage errors have no public base class that all supported typers share.
            if hasattr(error, "message"):
                error.message = _without_passwords(error.message)
            raise


def new_app(distribution: str, help: str) -> typer.Typer:
    """A command with `--version`. Its tracebacks never show variables, which may hold secrets."""
    app = typer.Typer(
        cls=_Subcommands,
        help=help,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )

    def print_version(wanted: bool) -> None:
        if wanted:
            from importlib.metadata import version

            print(distribution, version(distribution))
            raise typer.Exit

    @app.callback()
    def options(
        version: bool = typer.Option(
            False, "--version", callback=print_version, is_eager=True, help="Print the version."
        ),
    ) -> None:
        """The options that come before a subcommand."""

    return app


def run(app: typer.Typer) -> None:
    """Run a command. Bad evidence exits 1 and unusable input 2, each with one line on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.freeze()  # what has been imported stays, and need not be looked through again at exit
    try:
        app()
    except (CounterfoilError, OSError) as error:
        print("error:", printable(_without_passwords(str(error))), file=sys.stderr)
        sys.exit(1 if isinstance(error, EvidenceError) else 2)


def print_json(value: object) -> None:
    """One line of JSON. It is all ASCII, so that it can hold no control code."""
    print(json.dumps(value).replace("\x7f", "\\u007f"))


def read_text(path: str | os.PathLike[str]) -> str:
    """A UTF-8 file of at most 256 MiB, or standard input for `-`."""
    if os.fspath(path) != "-":
        return decode_text(read_limited(path, _MAX_TEXT_BYTES, str(path)), str(path))
    data = sys.stdin.buffer.read(_MAX_TEXT_BYTES + 1)
    if len(data) > _MAX_TEXT_BYTES:
        raise InputError(f"standard input is over the limit of {_MAX_TEXT_BYTES:,} bytes")
    return decode_text(data, "standard input")


def cores() -> int:
    """How many cores this process may use, for the `workers` of `verify_ledger`."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    # Windows cannot wait on more processes than this.
    return min(os.cpu_count() or 1, 61)


def _without_passwords(message: str) -> str:
    return _URL_WITH_PASSWORD.sub("[a URL]", message)
