"""One pass over a ledger's records: verified if there are keys, and plainly not without them."""

import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from .._errors import InputError
from .._format.records import Damaged, Record, examine, members
from .._stores.locations import open_store
from .._verify.result import Verification
from ..wording import printable
from .verify import describe, verify_with_progress

OnRecord = Callable[[int, dict[str, Any]], object]
OptionalKeysOption = Annotated[
    list[str] | None,
    typer.Option(
        "--key", metavar="PUBLIC", help="Also verify, with this public key or its file. Repeats."
    ),
]


@dataclass(frozen=True)
class Reading:
    """What a pass found. If it did not verify, the faults are the lines that are not records."""

    result: Verification
    verified: bool

    def conclude(self) -> NoReturn:
        """Say on stderr what was found, and exit 1 if a verification failed."""
        sys.stdout.flush()
        lines = describe(self.result) if self.verified else _describe_unverified(self.result)
        print(*map(printable, lines), sep="\n", file=sys.stderr)
        raise typer.Exit(1 if self.verified and not self.result.ok else 0)


def read(
    ledger: str, keys: list[str] | None, checkpoints: list[Path] | None, on_record: OnRecord | None
) -> Reading:
    """With keys, `on_record` gets only the records that one of them signed."""
    if keys:
        return Reading(verify_with_progress(ledger, keys, checkpoints, on_record), verified=True)
    if checkpoints:
        raise InputError("--checkpoint needs --key: without one, nothing is verified")
    return Reading(_read_unverified(ledger, on_record), verified=False)


def _read_unverified(ledger: str, on_record: OnRecord | None) -> Verification:
    result = Verification()
    with closing(open_store(ledger)) as store:
        for number, (_, raw) in enumerate(store.lines(), 1):
            match examine(raw, None):
                case Damaged(cause=cause, message=message):
                    result.add_fault(number, cause, message)
                case Record():
                    result.records += 1
                    if on_record:
                        on_record(number, members(raw))
    if result.faults and not result.records:
        raise InputError(f"{store.location} holds no record ({result.faults[0]})")
    return result


def _describe_unverified(result: Verification) -> list[str]:
    lines = [f"warning: {fault} [{fault.cause}]" for fault in result.faults]
    if unlisted := result.fault_count - len(result.faults):
        lines.append(f"warning: {unlisted:,} more lines are not records")
    if not result.records:
        lines.append("The ledger has no records.")
    return [
        *lines,
        "Nothing was verified: pass --key PUBLIC to check the signatures and the chain.",
    ]
