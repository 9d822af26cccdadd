"""The members that an Agent Correction Record v1 must have, and our `ledger` member."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from .._errors import EvidenceError
from ..merkle import Tree

FORMAT = 1

Kind = Literal["action", "correction", "unknown"]
_Text = Annotated[str, Meta(min_length=1)]
_Count = Annotated[int, Meta(ge=0)]


class _Agent(Struct, rename="camel"):
    id: _Text
    name: str = ""
    version: str = ""
    public_key: str | UnsetType = UNSET


class _Principal(Struct):
    id: _Text
    type: str


class _Action(Struct):
    type: _Text
    target: str = ""


class _ContentHash(Struct):
    alg: str
    digest: Annotated[str, Meta(min_length=16)]


class _Source(Struct):
    type: Literal["schema", "document", "database", "api", "human", "other"]
    reference: _Text


class _Fix(Struct, rename="camel"):
    type: Literal["replace", "delete", "rollback", "noop", "other"]
    note: str = ""
    content_hash: _ContentHash | UnsetType = UNSET
    source: _Source | UnsetType = UNSET


class _Digest(Struct):
    alg: Literal["sha256"]
    digest: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{43}\Z")]


class _Supersedes(Struct, rename="camel"):
    receipt_id: _Text
    digest: _Digest
    action_sig: str = ""


class _Signature(Struct, rename="camel"):
    alg: Literal["Ed25519"]
    canonicalization: Literal["RFC8785"]
    kid: _Text
    public_key: str
    sig: str


class Before(Struct, frozen=True):
    """What the first chained record signs of the plain records before it."""

    count: _Count
    root: str


class Link(Struct, frozen=True, omit_defaults=True):
    """A record's `ledger` member: its place in a chain."""

    format: Annotated[int, Meta(ge=FORMAT, le=FORMAT)]
    id: Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
    seq: _Count
    prev: str | None
    before: Before | None = None
    torn: tuple[str, ...] = ()
    sealed: bool = False
    follows: str | None = None

    def after(self, digest: str, count: int = 1) -> "Link":
        """The link that follows `count` records from this one on, of which `digest` is the last."""
        return Link(FORMAT, self.id, self.seq + count, digest, sealed=self.sealed)


class Shape(Struct, rename="camel"):
    correction_id: _Text
    agent: _Agent
    principal: _Principal
    timestamp: Annotated[datetime, Meta(tz=True)]
    signature: _Signature
    metadata: dict[str, Raw] | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    action: _Action | UnsetType = UNSET
    reason: str | UnsetType = UNSET
    trigger: (
        Literal["supersede", "check_failed", "human_flagged", "self_correction"] | UnsetType
    ) = UNSET
    fix: _Fix | UnsetType = UNSET
    supersedes: _Supersedes | UnsetType = UNSET
    subject: _Text | UnsetType = UNSET
    note: str = ""
    ledger: Link | UnsetType = UNSET


_DECODER = msgspec.json.Decoder(Shape)
# The decoder checks the calendar, but also takes a space for the T and an offset with no colon.
_RFC_3339 = re.compile(r".{10}[Tt].+(?:[Zz]|[+-]..:..)")
_ACTION_MEMBERS = frozenset({"action", "reason", "trigger", "fix"})
_NEEDED_AND_BARRED = {
    "action": (_ACTION_MEMBERS, frozenset({"supersedes"})),
    "correction": (_ACTION_MEMBERS | {"supersedes"}, frozenset()),
    "unknown": (frozenset({"subject"}), frozenset({"action", "fix", "supersedes"})),
}


def before(tree: Tree) -> Before | None:
    """What a chain's first record must sign of the plain records in `tree`."""
    return Before(tree.size, "sha256:" + tree.root().hex()) if tree.size else None


def kind_of(record: dict[str, Any]) -> Kind:
    kind: Kind = record.get("kind", "correction" if "supersedes" in record else "action")
    return kind


def shape_of(record: Any, canonical: bytes) -> Shape:
    """The typed members of a parsed line. Raises `EvidenceError` if it is not a record."""
    try:
        shape = _DECODER.decode(canonical)
    except msgspec.ValidationError as error:
        _refuse_other_formats(record)
        raise _malformed(str(error)) from None
    if not _RFC_3339.fullmatch(record["timestamp"]):
        raise _malformed("`timestamp` is not RFC 3339")
    kind = kind_of(record)
    needed, barred = _NEEDED_AND_BARRED[kind]
    if missing := needed.difference(record):
        raise _malformed(f"its kind, {kind}, needs `{min(missing)}`")
    if extra := barred.intersection(record):
        raise _malformed(f"its kind, {kind}, must not have `{min(extra)}`")
    if kind == "correction" and not shape.reason:
        raise _malformed("a correction needs a reason")
    if shape.agent.public_key not in (UNSET, shape.signature.public_key):
        raise _malformed("`agent.publicKey` differs from `signature.publicKey`")
    return shape


def _refuse_other_formats(record: Any) -> None:
    match record:
        case {"ledger": {"format": bool()}}:
            pass
        case {"ledger": {"format": int() | float() as n}} if n % 1 == 0 and n != FORMAT:
            raise EvidenceError(
                f"the record claims ledger format {n:g}, and this release reads {FORMAT}",
                "unknown-format",
            )


def _malformed(detail: str) -> EvidenceError:
    return EvidenceError(f"the line is not a valid record: {detail[:200]}", "malformed")
