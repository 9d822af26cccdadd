"""What goes into a ledger (an entry) and what comes back (a receipt)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import orjson

from .._errors import CanonicalError, InputError
from .canonical import canonical_json
from .lines import MAX_DEPTH, MAX_LINE_BYTES, parse_line, too_deep
from .shape import Kind

# The rest of a line is kept for the ID, the time, the link and the signatures.
_MAX_ENTRY_BYTES = MAX_LINE_BYTES - 16 * 1024
_OPERATOR = ("operator", "organization")

Metadata = Mapping[str, object] | None


class Entry:
    """A record that is not signed yet. It is checked and copied when it is made."""

    __slots__ = ("members",)

    def __init__(
        self,
        kind: Kind,
        agent: str,
        principal: tuple[str, str],
        metadata: Metadata,
        members: dict[str, Any],
    ) -> None:
        if not isinstance(principal, tuple | list) or len(principal) != 2:
            raise InputError(f"an entry's principal must be an ID and a type, like {_OPERATOR}")
        members["kind"] = kind
        members["agent"] = {"id": _text("agent", agent)}
        members["principal"] = {
            "id": _text("principal", principal[0]),
            "type": _text("principal", principal[1]),
        }
        members["metadata"] = _encoded({} if metadata is None else metadata)
        try:
            size = len(orjson.dumps(members))
        except TypeError:
            raise CanonicalError("an entry's text holds a lone surrogate") from None
        if size > _MAX_ENTRY_BYTES:
            raise InputError(
                f"an entry of {size:,} bytes is over the limit of {_MAX_ENTRY_BYTES:,}; "
                "record a digest of large data instead"
            )
        self.members = members

    @classmethod
    def action(
        cls,
        *,
        agent: str,
        type: str,
        target: str | None = None,
        metadata: Metadata = None,
        principal: tuple[str, str] = _OPERATOR,
    ) -> Self:
        """Something that `agent` did and that passed its check."""
        members = {"action": _action(type, target), **PASSED}
        return cls("action", agent, principal, metadata, members)

    @classmethod
    def correction(
        cls,
        *,
        agent: str,
        type: str,
        reason: str,
        target: str | None = None,
        metadata: Metadata = None,
        principal: tuple[str, str] = _OPERATOR,
    ) -> Self:
        """Something that `agent` did and that failed its check."""
        members = {"action": _action(type, target), "reason": _text("reason", reason), **_FAILED}
        return cls("correction", agent, principal, metadata, members)

    @classmethod
    def unknown(
        cls,
        *,
        agent: str,
        subject: str,
        note: str = "",
        metadata: Metadata = None,
        principal: tuple[str, str] = _OPERATOR,
    ) -> Self:
        """Something that a check could not settle."""
        members = {"subject": _text("subject", subject), "note": str(note or "")}
        return cls("unknown", agent, principal, metadata, members)


@dataclass(slots=True)
class Receipt:
    """A signed record in a ledger. `digest` is its content ID and `line` its canonical bytes."""

    id: str
    seq: int
    digest: str
    line: bytes = field(repr=False)

    @property
    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = parse_line(self.line)[0]
        return record


PASSED = {"reason": "", "trigger": "supersede", "fix": {"type": "noop"}}
_FAILED = {"trigger": "check_failed", "fix": {"type": "other"}}


def _action(type: str, target: str | None) -> dict[str, str]:
    action = {"type": _text("type", type)}
    if target:
        action["target"] = _text("target", target)
    return action


def _text(name: str, value: object) -> str:
    if not (isinstance(value, str) and value):
        raise InputError(f"an entry's {name} must be text that is not empty")
    return value


def _encoded(metadata: Mapping[str, object]) -> orjson.Fragment:
    if type(metadata) is not dict:
        if not isinstance(metadata, Mapping):
            raise InputError("an entry's metadata must be a mapping")
        metadata = dict(metadata)
    encoded = canonical_json(metadata)
    if too_deep(metadata, encoded, MAX_DEPTH - 1):
        raise InputError(f"an entry's metadata is nested more than {MAX_DEPTH - 1} levels deep")
    return orjson.Fragment(encoded)
