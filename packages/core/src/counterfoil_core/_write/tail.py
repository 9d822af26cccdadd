"""Where a chain goes on: the link of the next record, read from the end of a ledger."""

import os

import msgspec
from msgspec.structs import replace

from .._errors import EvidenceError, LedgerError
from .._format.checkpoint import Checkpoint
from .._format.lines import UNREADABLE, trimmed
from .._format.records import Damaged, Record, examine
from .._format.shape import FORMAT, Link
from .._stores.protocol import Writer
from .._verify.chain import MAX_TORN, before
from ..merkle import Tree


def next_link(store: Writer, location: str, known: tuple[bytes, Link] | None) -> Link:
    """`known` is the line that probably ends the ledger and the link that follows it."""
    damaged: list[tuple[bytes, Damaged]] = []
    record = None
    for raw in store.backwards():
        if known and not damaged and raw == known[0]:
            return known[1]
        seen = examine(raw, None)
        if isinstance(seen, Record):
            record = seen
            break
        if seen:
            damaged.insert(0, (raw, seen))
            if len(damaged) > MAX_TORN or seen.cause != UNREADABLE:
                raise _not_a_ledger(location, seen)
    for raw, remnant in damaged:
        # Naming a line turns its fault into a note, so only what a crash can leave is named.
        if not (_is_cut_short(raw) or (record and not remnant.ended)):
            raise _not_a_ledger(location, remnant)
    if record and record.link:
        link = Link(FORMAT, record.link.id, record.link.seq + 1, record.digest)
    else:
        link = _first_link(store, location)
    return replace(link, torn=tuple(remnant.digest for _, remnant in damaged))


def new_ledger_id() -> str:
    return os.urandom(16).hex()


def _is_cut_short(raw: bytes) -> bool:
    """Whether a line is the start of a JSON object, or the zeros that a power cut leaves."""
    # Half a number would read as a bad one, so what only a number's middle ends in is taken off.
    start = trimmed(raw).partition(b"\0")[0].rstrip(b"+-.e")
    try:
        msgspec.json.decode(start, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return trimmed(raw).startswith((b"{", b"\0")) and "truncated" in str(error)
    return start.startswith(b"{")


def _not_a_ledger(location: str, line: Damaged) -> LedgerError:
    return LedgerError(
        f"cannot append to {location}: it ends in neither a record nor a torn write "
        f"({line.message}); check it with `counterfoil verify`"
    )


def _first_link(store: Writer, location: str) -> Link:
    tree, prev = Tree(), None
    for number, (_, raw) in enumerate(store.lines(), 1):
        if isinstance(record := examine(raw, None), Record):
            if record.link:
                raise LedgerError(
                    f"cannot append to {location}: it has a chain (line {number}) and ends in a "
                    "plain record, which some other program wrote; start a new ledger"
                )
            tree.add(record.leaf)
            prev = record.digest
    return Link(FORMAT, _sealed_id(store, tree) or new_ledger_id(), 0, prev, before(tree))


def _sealed_id(store: Writer, tree: Tree) -> str | None:
    """A checkpoint made before the first chained record has chosen the ledger's ID already."""
    try:
        checkpoint = Checkpoint.parse(store.checkpoint() or "")
    except EvidenceError:
        return None
    return checkpoint.ledger_id if checkpoint.root == tree.root() else None
