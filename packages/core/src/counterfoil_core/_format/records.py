"""What can be learned from one line of a ledger, without the lines around it."""

from typing import Any, NamedTuple

from .._errors import EvidenceError
from .._keys.public import Keys, Pinned, pin
from ..merkle import leaf_hash
from .canonical import bytes_id
from .lines import parse_line, trimmed
from .shape import Kind, Link, kind_of, shape_of
from .signatures import check_signatures


class Record(NamedTuple):
    """A well-formed record. `fault` is the cause and message if its signatures do not hold."""

    id: str
    kind: Kind
    key: str
    time: float
    link: Link | None
    digest: str
    leaf: bytes
    fault: tuple[str, str] | None


class Damaged(NamedTuple):
    """A line that is not a record. `ended` says whether a newline follows it."""

    cause: str
    message: str
    digest: str
    ended: bool


def examine(raw: bytes, keys: Pinned | None) -> Record | Damaged | None:
    """Read a stored line; None if it is blank. Signatures are checked if `keys` are given."""
    if not (line := trimmed(raw)):
        return None
    try:
        record, canonical = parse_line(line)
        shape = shape_of(record, canonical)
    except EvidenceError as error:
        return Damaged(error.cause, str(error), bytes_id(line), raw.endswith(b"\n"))
    fault = None
    if keys is not None:
        try:
            check_signatures(record, canonical, shape, keys)
        except EvidenceError as error:
            fault = (error.cause, str(error))
    return Record(
        shape.correction_id,
        kind_of(record),
        shape.signature.public_key,
        shape.timestamp.timestamp(),
        shape.ledger or None,
        bytes_id(canonical),
        leaf_hash(canonical),
        fault,
    )


def is_signed(raw: bytes, keys: Keys) -> bool:
    """Whether a line is a record that one of `keys` signed."""
    record = examine(raw, pin(keys))
    return isinstance(record, Record) and not record.fault


def members(raw: bytes) -> dict[str, Any]:
    """The members of a line that `examine` found to be a record."""
    record: dict[str, Any] = parse_line(trimmed(raw))[0]
    return record
