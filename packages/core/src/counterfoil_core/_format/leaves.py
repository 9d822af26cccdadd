"""A ledger's records as the leaves of its Merkle tree, read at little more than hashing speed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import msgspec

from ..merkle import leaf_hash
from .canonical import bytes_id
from .records import Damaged, Record, examine
from .shape import Link


class Leaf(NamedTuple):
    """A record whose signatures are not checked, and its position in the store."""

    position: int
    line: bytes
    id: str
    key: str
    link: Link | None
    digest: str
    hash: bytes


class _Signature(msgspec.Struct, rename="camel"):
    public_key: str


class _Glance(msgspec.Struct, rename="camel"):
    correction_id: str
    signature: _Signature
    ledger: Link


_DECODER = msgspec.json.Decoder(_Glance)


def leaves(lines: Iterable[tuple[int, bytes]]) -> Iterator[Leaf | Damaged]:
    """A line whose very bytes the next record links to is canonical, and is not parsed in full."""
    held: tuple[int, bytes, _Glance | None] | None = None
    for position, line in lines:
        glance = _glance(line)
        if held and (leaf := _leaf(*held, glance.ledger.prev if glance else None)):
            yield leaf
        held = position, line, glance
    if held and (leaf := _leaf(*held, None)):
        yield leaf


def leaf_hashes(lines: Iterable[tuple[int, bytes]]) -> Iterator[bytes]:
    return (leaf.hash for leaf in leaves(lines) if isinstance(leaf, Leaf))


def _glance(line: bytes) -> _Glance | None:
    try:
        return _DECODER.decode(line)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _leaf(
    position: int, line: bytes, glance: _Glance | None, linked_as: str | None
) -> Leaf | Damaged | None:
    if glance and linked_as == (digest := bytes_id(bare := line[:-1])):
        names = glance.correction_id, glance.signature.public_key
        return Leaf(position, line, *names, glance.ledger, digest, leaf_hash(bare))
    if isinstance(seen := examine(line, None), Record):
        return Leaf(position, line, seen.id, seen.key, seen.link, seen.digest, seen.leaf)
    return seen
