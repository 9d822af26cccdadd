"""The receipts that a page carries, packed so that a browser unpacks only what it needs.

Each block has the rows that the list filters, which are unpacked on load, and the whole records,
which stay packed until one of them is opened.
"""

import zlib
from base64 import b64encode
from collections import deque
from typing import Any, NamedTuple

import orjson

# Past either limit the oldest receipts leave the list. They still count in every figure.
MOST_RECEIPTS = 250_000
_MOST_BYTES = 192 * 1024 * 1024
_BLOCK_RECEIPTS = 500
_BLOCK_BYTES = 2 * 1024 * 1024


class Block(NamedTuple):
    """`rows` and `records` are JSON arrays of `receipts` items, deflated and in base64."""

    receipts: int
    rows: str
    records: str

    @property
    def size(self) -> int:
        return len(self.rows) + len(self.records)


class Listing:
    def __init__(self) -> None:
        self.blocks: deque[Block] = deque()
        self.receipts = 0
        self._size = 0
        self._rows: list[tuple[object, ...]] = []
        self._records = bytearray()

    def add(self, row: tuple[object, ...], record: dict[str, Any]) -> None:
        self._rows.append(row)
        self._records += b"," + orjson.dumps(record)
        if len(self._rows) == _BLOCK_RECEIPTS or len(self._records) >= _BLOCK_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        records = b"[" + self._records[1:] + b"]"
        block = Block(len(self._rows), _packed(orjson.dumps(self._rows)), _packed(records))
        self._rows, self._records = [], bytearray()
        self.blocks.append(block)
        self.receipts += block.receipts
        self._size += block.size
        while self.receipts > MOST_RECEIPTS or self._size > _MOST_BYTES:
            oldest = self.blocks.popleft()
            self.receipts -= oldest.receipts
            self._size -= oldest.size


def _packed(data: bytes) -> str:
    # Most of a record is signatures and digests, on which a higher level only spends time.
    return b64encode(zlib.compress(data, level=1)).decode()
