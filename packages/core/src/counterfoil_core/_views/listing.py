"""The receipts that a page carries, packed so that a browser unpacks only what it needs.

A block has the rows that the list filters, which are unpacked on load, and parcels of whole
records, which stay packed until one is opened. Rows are kept as columns of numbers and one
long text, which a browser loads and searches without making an object for each.
"""

import zlib
from base64 import b64encode
from collections import deque
from typing import Any, NamedTuple

import orjson

# Past either limit the oldest receipts leave the list. They still count in every figure.
MOST_RECEIPTS = 250_000
_MOST_BYTES = 192 * 1024 * 1024
_PARCEL_RECEIPTS = 250
_PARCEL_BYTES = 1024 * 1024
_BLOCK_PARCELS = 40
_COLUMNS = ("line", "second", "shape", "actor", "call", "fromCall", "answers", "parcel", "place")


class Shape(NamedTuple):
    """What many receipts have in common. `words` are searched, and shown in an open receipt."""

    outcome: str
    label: str
    step: str
    adapter: str
    tool: str
    rules: tuple[str, ...]
    detail: str
    replayed: bool
    words: str


class Actor(NamedTuple):
    run: str
    agent: str
    principal: str


class Row(NamedTuple):
    """`call` and `from_call` count within the run, and `answers` is a line.

    0 is none, and a `from_call` of -1 has no receipt. The texts hold no control codes.
    """

    line: int
    id: str
    second: int
    shape: Shape
    actor: Actor
    call: int
    from_call: int
    answers: int
    words: str


class Block(NamedTuple):
    """`rows` and each parcel are JSON, deflated and in base64. `size` is a browser's load."""

    receipts: int
    rows: str
    parcels: list[str]
    size: int


class Listing:
    def __init__(self) -> None:
        self.blocks: deque[Block] = deque()
        self.receipts = 0
        self._size = 0
        self._parcel: list[bytes] = []
        self._parcel_bytes = 0
        self._begin_block()

    def add(self, row: Row, record: dict[str, Any], content: dict[str, str]) -> None:
        shape = self._shapes.setdefault(row.shape, len(self._shapes))
        actor = self._actors.setdefault(row.actor, len(self._actors))
        place = len(self._parcels), len(self._parcel)
        self._rows.append(
            (row.line, row.second, shape, actor, row.call, row.from_call, row.answers, *place)
        )
        self._texts.append(f"{row.id}\1{row.words}\0")
        self._parcel.append(packed := orjson.dumps((record, content)))
        self._parcel_bytes += len(packed)
        if len(self._parcel) == _PARCEL_RECEIPTS or self._parcel_bytes >= _PARCEL_BYTES:
            self._close_parcel()
        if len(self._parcels) == _BLOCK_PARCELS:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        self._close_parcel()
        rows = orjson.dumps(
            {
                "shapes": [shape._asdict() for shape in self._shapes],
                "actors": [actor._asdict() for actor in self._actors],
                "columns": dict(zip(_COLUMNS, zip(*self._rows, strict=True), strict=True)),
                "text": "".join(self._texts),
            }
        )
        size = len(rows) + sum(map(len, self._parcels))
        self.blocks.append(Block(len(self._rows), pack(rows), self._parcels, size))
        self.receipts += len(self._rows)
        self._size += size
        self._begin_block()
        while self.receipts > MOST_RECEIPTS or self._size > _MOST_BYTES:
            oldest = self.blocks.popleft()
            self.receipts -= oldest.receipts
            self._size -= oldest.size

    def _begin_block(self) -> None:
        self._rows: list[tuple[int, ...]] = []
        self._texts: list[str] = []
        self._shapes: dict[Shape, int] = {}
        self._actors: dict[Actor, int] = {}
        self._parcels: list[str] = []

    def _close_parcel(self) -> None:
        if self._parcel:
            self._parcels.append(pack(b"[" + b",".join(self._parcel) + b"]"))
            self._parcel, self._parcel_bytes = [], 0


def pack(data: bytes) -> str:
    # Most of a record is signatures and digests, in which short matches are chance and cost space.
    packer = zlib.compressobj(4, strategy=zlib.Z_FILTERED)
    return b64encode(packer.compress(data) + packer.flush()).decode()
