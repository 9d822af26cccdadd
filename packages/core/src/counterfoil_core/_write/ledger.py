"""The ledger that adapters and users write to."""

from collections.abc import Iterable
from typing import Self

from .._errors import InputError
from .._format.checkpoint import Checkpoint
from .._format.entries import Entry, Receipt
from .._format.shape import FORMAT, Link
from .._format.signatures import sign_entries
from .._keys.signer import Signer
from .._stores.locations import Location, open_store
from .._stores.protocol import Writer
from .group_commit import GroupCommit
from .sealing import seal
from .tail import next_link

# A long batch is written in parts, so that a database never takes its writer for a frozen one.
_PART = 500


class Ledger:
    """A signed chain of records in a JSONL file or at a `postgresql://` URL.

    Any number of threads and processes may append at once. When an append returns, its records
    survive a crash; with `sync=False` they survive the process, but perhaps not the machine.
    """

    def __init__(self, location: Location, key: Signer, *, sync: bool = True) -> None:
        if not isinstance(key, Signer):
            raise InputError("a ledger needs a SigningKey; see SigningKey.parse, load and generate")
        self._store = open_store(location, sync=sync)
        self._key = key
        self._group = GroupCommit()
        self._last: tuple[bytes, Link] | None = None

    @property
    def location(self) -> str:
        """Where the ledger is. It is safe to print: a URL has no password."""
        return self._store.location

    def append(self, entry: Entry) -> Receipt:
        """Sign and store one record. Raises `LedgerError` if it cannot be acknowledged."""
        return self.append_many((entry,))[0]

    def append_many(self, entries: Iterable[Entry]) -> list[Receipt]:
        """Store consecutive records under one lock and one sync."""
        batch = list(entries)
        for entry in batch:
            if not isinstance(entry, Entry):
                raise InputError("a ledger takes what Entry.action, correction and unknown make")
        return self._group.submit(batch, self._write) if batch else []

    def checkpoint(self) -> Checkpoint:
        """Sign and save a checkpoint. Raises `EvidenceError` if it would contradict the last."""
        return self._store.locked(lambda writer: seal(writer, self._key))

    def close(self) -> None:
        """Let go of a database connection. The ledger can still be used afterwards."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ledger({self.location!r})"

    def _write(self, entries: list[Entry]) -> list[Receipt]:
        def extend(writer: Writer) -> list[Receipt]:
            link = next_link(writer, self.location, self._last)
            receipts: list[Receipt] = []
            for start in range(0, len(entries), _PART):
                receipts += sign_entries(entries[start : start + _PART], link, self._key)
                writer.append([receipt.line for receipt in receipts[start:]])
                link = Link(FORMAT, link.id, receipts[-1].seq + 1, receipts[-1].digest)
            self._last = (receipts[-1].line + b"\n", link)
            return receipts

        return self._store.locked(extend)
