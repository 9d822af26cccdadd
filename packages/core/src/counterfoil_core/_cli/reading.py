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
from .._verify.ledger import verify_ledger
from .._verify.result import Verification
from .._views.contents import Contents
from ..commands import cores
from ..wording import counted, printable
from .progress import progress

_SHOWN = 20
OnRecord = Callable[[int, dict[str, Any]], object]
OptionalKeysOption = Annotated[
    list[str] | None,
    typer.Option(
        "--key", metavar="PUBLIC", help="Also verify, with this public key or its file. Repeats."
    ),
]
ContentOption = Annotated[
    str | None,
    typer.Option(
        "--content", metavar="FOLDER", help="Also show the inputs and outputs kept in this folder."
    ),
]


@dataclass(frozen=True)
class Grounds:
    """What a ledger is held against. With no keys, nothing is verified."""

    keys: list[str] | None
    checkpoints: list[Path] | None
    witness_policy: Path | None
    timestamp_roots: list[Path] | None
    allow_unsealed: bool

    def __post_init__(self) -> None:
        needing_keys = {
            "--checkpoint": self.checkpoints,
            "--witness-policy": self.witness_policy,
            "--timestamp-root": self.timestamp_roots,
        }
        for flag, given in needing_keys.items():
            if given and not self.keys:
                raise InputError(f"{flag} needs --key: without one, nothing is verified")

    @property
    def files(self) -> list[str | Path]:
        policy = [self.witness_policy] if self.witness_policy else []
        lists = (self.keys, self.checkpoints, policy, self.timestamp_roots)
        return [file for files in lists for file in files or ()]


@dataclass(frozen=True)
class Reading:
    """What a pass found. If it did not verify, the faults are the lines that are not records."""

    result: Verification
    verified: bool

    @property
    def failed(self) -> bool:
        return self.verified and not self.result.ok

    def say(self) -> None:
        tell(*describe(self.result) if self.verified else _describe_unverified(self.result))

    def conclude(self, contents: Contents | None = None) -> NoReturn:
        """Say on stderr what was found, and exit 1 if a check failed."""
        self.say()
        leave(self.failed, contents)


def tell(*lines: str) -> None:
    """Print on stderr, after all that was printed on stdout."""
    sys.stdout.flush()
    print(*map(printable, lines), sep="\n", file=sys.stderr, flush=True)


def leave(failed: bool, contents: Contents | None) -> NoReturn:
    if contents and contents.changed:
        receipts, first = counted(len(contents.changed), "receipt"), contents.changed[0]
        tell(f"FAILED: the content of {receipts} was changed, the first on line {first}.")
        failed = True
    raise typer.Exit(1 if failed else 0)


def read(
    ledger: str,
    grounds: Grounds,
    on_record: OnRecord | None = None,
    on_rejected: OnRecord | None = None,
) -> Reading:
    """With keys, `on_record` gets the records that one of them signed, `on_rejected` the rest."""
    if not grounds.keys:
        return Reading(_read_unverified(ledger, on_record), verified=False)
    return Reading(verified(ledger, grounds, on_record, on_rejected), verified=True)


def verified(
    ledger: str,
    grounds: Grounds,
    on_record: OnRecord | None = None,
    on_rejected: OnRecord | None = None,
) -> Verification:
    with progress() as show:
        return verify_ledger(
            ledger,
            grounds.keys or (),
            checkpoints=grounds.checkpoints or (),
            witness_policy=grounds.witness_policy,
            timestamp_roots=grounds.timestamp_roots,
            allow_unsealed=grounds.allow_unsealed,
            on_record=on_record,
            on_rejected=on_rejected,
            on_progress=show,
            workers=cores(),
        )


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
