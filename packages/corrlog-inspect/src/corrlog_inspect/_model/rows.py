"""A row: what the ledger says of one epoch of one sample."""

import re
from collections.abc import Sequence
from hashlib import sha256
from operator import itemgetter
from typing import Any

from msgspec import Struct

from counterfoil_core import content_id, lossless

from .questions import question_of
from .sample_parts import SampleParts
from .values import Json, digest, escaped, plain, short, spelled

MAX_ID_LENGTH = 256
# Past this many, a sample's messages or events share one mark.
MAX_MARKS = 2000
_MARK_BYTES, _MARK = 6, re.compile(".{1,8}", re.DOTALL)
_head = itemgetter(slice(_MARK_BYTES))
_LISTS = ("messages", "events")


class Row(Struct, omit_defaults=True):
    """`digest` covers the whole sample, and `scores` the values of its scores.

    `marks` are short digests that only tell which part changed. `lock` gives the salt of the
    header's digests to whoever holds this sample. `question` stands for what the dataset gave it.
    A row from a running eval has neither `digest` nor `marks`, but a `basis`: a digest of all that
    a metric can read beside the scores' values.
    """

    uuid: str
    id: Any
    epoch: int
    errored: bool
    scores: str | None = None
    basis: str | None = None
    question: str | None = None
    digest: str | None = None
    marks: dict[str, str] = {}
    lock: str | None = None
    redacted: list[str] = []

    @property
    def slot(self) -> str:
        """The place that a sample takes in a log. A retry fills it with another `uuid`."""
        return f"{self.id}/{self.epoch}"

    def agrees(self, other: "Row") -> bool:
        return self.digest == other.digest and self.scored_alike(other)

    def scored_alike(self, other: "Row") -> bool:
        return (self.scores, self.errored, self.slot) == (other.scores, other.errored, other.slot)

    def salted_alike(self, other: "Row") -> bool:
        if not self.marks:
            return self.basis == other.basis
        return self.marks.get("") == other.marks.get("")


class Salts(Struct, frozen=True):
    """Secrets from the random IDs of a sample's first two events, which no record holds.

    Redaction replaces the first ID, so that old digests confirm no guess at what it removed. It
    keeps the second, so that the scores can still be compared with those of the run.
    """

    content: str
    scores: str
    lock: str

    @classmethod
    def of(cls, sample: Json) -> "Salts":
        events = (sample.get("events") or [])[:2]
        ids = [event.get("uuid") for event in events]
        if not (ids and all(ids)):
            # Events from old versions of Inspect have no ID.
            message = (sample.get("messages") or [{}])[0].get("id")
            ids = [[message, sample.get("started_at"), [event["timestamp"] for event in events]]]
        first, last = spelled(ids[0]), spelled(ids[-1])
        return cls(
            content=digest("", "content", first).hex(),
            scores=digest("", "scores", last).hex(),
            lock=digest("", "lock", first).hex(),
        )


def score_values(sample: Json) -> Json:
    return {escaped(name): score["value"] for name, score in (sample.get("scores") or {}).items()}


def scores_row(sample: Json, task_id: str, salts: Salts) -> Row:
    """The row of a sample's place and scores."""
    sample_id = lossless(plain(sample["id"]))
    if isinstance(sample_id, str) and len(sample_id) > MAX_ID_LENGTH:
        # Some datasets use the prompt as the ID.
        sample_id = "sha256:" + digest(salts.scores, "id", spelled(sample_id)).hex()
    return Row(
        # Logs from before Inspect gave samples a uuid have none.
        uuid=escaped(sample.get("uuid") or content_id([task_id, sample_id, sample["epoch"]])),
        id=sample_id,
        epoch=sample["epoch"],
        errored=sample.get("error") is not None,
        scores=short(digest(salts.scores, "scores", spelled(score_values(sample)))),
        basis=short(digest(salts.content, "basis", spelled(_basis(sample)))),
    )


def whole_row(sample: Json, task_id: str, salts: Salts) -> Row:
    """Its `question` is a bare digest, which must be tagged before it is signed."""
    row, parts = scores_row(sample, task_id, salts), SampleParts(without_secret(sample))
    row.digest, row.marks = digest_parts(parts, salts.content)
    row.question = short(sha256(parts.text(question_of(sample))).digest())
    return row


def without_secret(sample: Json) -> Json:
    """The ID of the first event is covered by being the salt, so a proof need not show it."""
    if not (events := sample.get("events")):
        return sample
    return {**sample, "events": [{**events[0], "uuid": None}, *events[1:]]}


def digest_parts(parts: SampleParts, salt: str) -> tuple[str, dict[str, str]]:
    """The mark with no name is that of the salt alone."""
    fields, key = {**parts.fields, "": b""}, bytes.fromhex(salt)
    names = sorted(fields)
    # Each is the secret, a name and a text. Spelled JSON holds no NUL, so the last one parts them.
    raws = [sha256(b"".join((key, name.encode(), b"\0", fields[name]))).digest() for name in names]
    whole = sha256(b"".join(raws))
    marks = dict(zip(names, _split(_marks(raws)), strict=True))
    for name, listed in parts.lists.items():
        prefix = b"%s%s\0" % (key, name.encode())
        raws = [sha256(prefix + text).digest() for text in listed]
        whole.update(b"".join(raws))
        if rest := raws[MAX_MARKS:]:
            raws[MAX_MARKS:] = [sha256(b"".join(rest)).digest()]
        marks[name] = _marks(raws)
    return whole.hexdigest(), marks


def turned(value: str, key: str, eval_id: str) -> str:
    """Lock a header's salt under a sample's `Salts.lock`, or open such a lock."""
    return f"{int(value, 16) ^ int.from_bytes(digest(key, eval_id)[:16]):032x}"


def changed_parts(signed: Row, logged: Row) -> dict[str, str]:
    """Each part that differs between two rows of one salt, with its place in words."""
    changed = {}
    for name in dict.fromkeys([*signed.marks, *logged.marks]):
        before, after = signed.marks.get(name, ""), logged.marks.get(name, "")
        if before != after:
            listed = name in _LISTS
            changed[name] = name + (_places(_split(before), _split(after)) if listed else "")
    return changed


def only_gained_scores(signed: Row, logged: Row) -> bool:
    """Whether a scorer was added, which leaves its own scores, events and usage and no more."""
    scorers = {name.rpartition(".")[0] for name in signed.marks if name.startswith("scores.")}
    events = iter(_split(logged.marks.get("events", "")))
    return all(mark in events for mark in _split(signed.marks.get("events", ""))) and all(
        name in ("events", "model_usage", "role_usage")
        or (name.startswith("scores.") and name.rpartition(".")[0] not in scorers)
        for name in changed_parts(signed, logged)
    )


def _basis(sample: Json) -> list[Any]:
    """Inspect can rebuild these exactly after a kill, unlike a sample's messages and events."""
    scores = (sample.get("scores") or {}).items()
    read = {name: [score.get("reason"), score.get("metadata") or None] for name, score in scores}
    return [sample.get("target"), sample.get("metadata") or None, read]


def _marks(raws: list[bytes]) -> str:
    return short(b"".join(map(_head, raws)), _MARK_BYTES * len(raws))


def _split(marks: str) -> list[str]:
    return _MARK.findall(marks)


def _places(before: Sequence[str], after: Sequence[str]) -> str:
    pairs = enumerate(zip(before, after, strict=False))
    unequal = [index for index, (old, new) in pairs if old != new]
    if len(before) != len(after):
        first = unequal[0] if unequal else min(len(before), len(after))
        return f"[{first}:] ({len(before):,} signed, now {len(after):,})"
    shown = [f"{index}:" if index == MAX_MARKS else str(index) for index in unequal[:5]]
    return f"[{', '.join(shown)}{', ...' if unequal[5:] else ''}]"
