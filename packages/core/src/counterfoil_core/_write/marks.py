"""`LEDGER.tree`: places from which a ledger's tree can be grown without reading all of it.

It is a cache and needs no signature: what comes of a mark must match a signed root.
"""

from collections.abc import Iterable
from typing import Annotated

import msgspec

from ..merkle import Tree

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**40)]


class Mark(msgspec.Struct, frozen=True, array_like=True):
    """The tree of the first `size` records, and the position of the next in the store."""

    size: _Count = 0
    peaks: tuple[bytes, ...] = ()
    position: _Count = 0

    def __post_init__(self) -> None:
        if len(self.peaks) != self.size.bit_count():
            raise ValueError("the peaks do not fit the size")

    def tree(self) -> Tree:
        return Tree(self.size, self.peaks)


def read_marks(saved: bytes | None) -> list[Mark]:
    try:
        return msgspec.json.decode(saved or b"", type=list[Mark])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return []


def encode_marks(marks: Iterable[Mark]) -> bytes:
    return msgspec.json.encode(sorted(set(marks), key=lambda mark: (mark.size, mark.position)))


def mark_before(marks: Iterable[Mark], size: int) -> Mark:
    """The nearest mark from which record number `size`, counted from 1, is read."""
    earlier = (mark for mark in marks if mark.size < size)
    return max(earlier, key=lambda mark: mark.size, default=Mark())
