"""The options that `hook` and `proxy` share. Only the standard library is used."""

import os
from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter
from collections.abc import Callable
from functools import partial


def guarding_parser(
    command: str, description: str, *, run: str, usage: str | None = None
) -> ArgumentParser:
    """`run` is the help for `--run`."""
    parser = ArgumentParser(
        f"correctover-ibex {command}",
        usage,
        description,
        allow_abbrev=False,
        formatter_class=partial(HelpFormatter, width=100, max_help_position=34),
    )
    add = partial(parser.add_argument, type=_place)
    add("--policy", metavar="FILE", help="A policy in TOML.")
    add("--ledger", help="Sign receipts into this file or URL.")
    add("--key-file", metavar="FILE", help="The signing key; without it, COUNTERFOIL_SIGNING_KEY.")
    add("--keep-content", metavar="DIR", help="Keep each call's input and output in this folder.")
    add("--state", metavar="DIR", help="Where runs and pins are kept.")
    add("--run", metavar="ID", type=filled, help=run)
    add("--principal", metavar="NAME", type=filled, help="On whose behalf the agent acts.")
    parser.add_argument("--observe-only", action="store_true", help="Record, and stop nothing.")
    return parser


def filled(text: str) -> str:
    if not text:  # a variable that is not set must not switch a policy or a ledger off
        raise ArgumentTypeError("is empty")
    return text


def seconds_up_to(most: int) -> Callable[[str], float]:
    def seconds(text: str) -> float:
        if not 0 < float(text) <= most:
            raise ArgumentTypeError(f"must be above 0 and at most {most}")
        return float(text)

    return seconds


def _place(text: str) -> str:
    return os.path.expanduser(filled(text))  # no shell reads a server's entry in a host's settings
