"""Reading the end of a ledger: its last record, and the link that the next one gets."""

import json
import os
from typing import NamedTuple

from msgspec.structs import replace

from .._errors import LedgerError
from .._format.lines import MAX_TORN, UNREADABLE, trimmed
from .._format.records import Damaged, Record, examine
from .._format.shape import FORMAT, Link, before
from .._stores.protocol import Writer
from ..merkle import Tree

# What can finish the string, escape, number or word that a line was cut in.
_ENDINGS = ("", '"', 'n"', '0000"', "0", "rue", "ue", "e", "alse", "lse", "se", "ull", "ll", "l")


class Tail(NamedTuple):
    """The last record's line and the key that it names, if there is one, and the next link."""

    line: bytes
    key: str | None
    link: Link


def read_tail(store: Writer, location: str) -> Tail:
    """With no chain yet, the link has a new ledger ID."""
    damaged: list[tuple[bytes, Damaged]] = []
    record, line = None, b""
    for raw in store.backwards():
        seen = examine(raw, None)
        if isinstance(seen, Record):
            record, line = seen, raw
            break
        if seen:
            damaged.insert(0, (raw, seen))
            if len(damaged) > MAX_TORN or seen.cause != UNREADABLE:
                raise _not_a_ledger(location, seen)
    for raw, remnant in damaged:
        # Naming a line turns its fault into a note, so only what a crash can leave is named.
        if not (_is_cut_short(raw) or (record and not remnant.ended)):
            raise _not_a_ledger(location, remnant)
    link = record.link.after(record.digest) if record and record.link else _first(store, location)
    torn = tuple(remnant.digest for _, remnant in damaged)
    return Tail(line, record.key if record else None, replace(link, torn=torn))


def _is_cut_short(raw: bytes) -> bool:
    """Whether a line is the start of a JSON object, or the zeros that a power cut leaves."""
    line = trimmed(raw)
    # The cut may be inside a character, and any bytes are Latin-1.
    start = line.partition(b"\0")[0].decode("latin-1")
    return line.startswith((b"{", b"\0")) and any(_reads_to_end(start + end) for end in _ENDINGS)


def _reads_to_end(text: str) -> bool:
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        return error.pos == len(text)
    except RecursionError:
        return False
    return True


def _not_a_ledger(location: str, line: Damaged) -> LedgerError:
    return LedgerError(
        f"cannot append to {location}: it ends in neither a record nor a torn write "
        f"({line.message}); check it with `counterfoil verify`"
    )


def _first(store: Writer, location: str) -> Link:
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
    return Link(FORMAT, os.urandom(16).hex(), 0, prev, before(tree))
