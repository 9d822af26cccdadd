"""What the commands share: their arguments, and how they report unusable input."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from counterfoil_core import InputError
from counterfoil_core.wording import printable

FileArgument = Annotated[str, typer.Argument(metavar="[FILE]", help="A file, or - for stdin.")]
PolicyOption = Annotated[
    Path | None, typer.Option("--policy", metavar="FILE", help="A policy in TOML.")
]


def unusable(problems: list[dict[str, str]], place: str, error: InputError) -> None:
    problems.append({"place": place, "error": str(error)})
    print(printable(f"error: {place}: {error}"), file=sys.stderr)
