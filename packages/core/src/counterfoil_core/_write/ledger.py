"""The ledger that adapters and users write to."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Self

from msgspec.structs import asdict

from .._errors import CounterfoilError, InputError
from .._format.checkpoint import Checkpoint
from .._format.entries import Entry, Receipt
from .._keys.public import Keys, pin
from .._keys.signer import Signer
from .._keys.sources import checked_signer, load_signer
from .._log import warn
from .._stores.locations import Location, open_store
from .appender import Appender
from .group_commit import GroupCommit
from .sealer import Sealer
from .settings import checked_settings

WITNESSES_VARIABLE = "COUNTERFOIL_WITNESSES"
AUTHORITY_VARIABLE = "COUNTERFOIL_TIMESTAMP_AUTHORITY"

Witnesses = Location | Iterable[Location]


class Ledger:
    """A signed chain of records in a JSONL file or at a `postgresql://` URL.

    Any number of threads and processes may append at once. When an append returns, its records
    survive a crash; with `sync=False` they survive the process, but perhaps not the machine.

    It seals itself within `seal_within` seconds of an append, on `close` and at exit; with None,
    only `checkpoint` does. Each seal goes to the `witnesses`, which are URLs or policy files, and
    to the RFC 3161 `timestamp_authority`.
    """

    def __init__(
        self,
        location: Location,
        key: Signer,
        *,
        sync: bool = True,
        seal_within: float | None = 1.0,
        witnesses: Witnesses = (),
        timestamp_authority: str | None = None,
    ) -> None:
        self._key = checked_signer(key)
        self._settings = settings = checked_settings(
            sync=sync,
            seal_within=seal_within,
            witnesses=_listed(witnesses),
            timestamp_authority=timestamp_authority,
        )
        self._store = store = open_store(location, sync=settings.sync)
        self._group = GroupCommit()
        self._appender = Appender(store, self._key, self_sealing=seal_within is not None)
        self._sealer = Sealer(
            store, self._key, self._appender, settings.seal_within, settings.attestings(store)
        )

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

    def checkpoint(self, *, allow_unsealed: bool = False) -> Checkpoint:
        """Seal the ledger now, and ask the witnesses. One that is away is logged.

        Raises `EvidenceError` if the checkpoint would contradict the last, or a witness knows
        another history. `allow_unsealed` accepts a self-sealing ledger whose checkpoint is lost.
        """
        return self._sealer.checkpoint(allow_unsealed=allow_unsealed is True)

    def change_key(self, old: Keys) -> Receipt:
        """Take over a ledger that the public key `old` signed, and record that in it."""
        old_keys = pin(old)
        entry = Entry.action(
            agent="counterfoil",
            type="ledger.change_key",
            metadata={
                "source": "counterfoil",
                "step": "bookkeeping",
                "summary": "The ledger's signing key was changed.",
                "old_keys": list(old_keys),
            },
        )
        [receipt] = self._appender.append([entry], list(old_keys.values()))
        self._sealer.checkpoint(list(old_keys.values()))
        return receipt

    def rotate(self, target: Location) -> Checkpoint:
        """Seal a file and move it to `target` with its checkpoints. Appends then start anew."""
        self._sealer.rotate(os.fspath(target))
        return Ledger(target, self._key, **asdict(self._settings)).checkpoint()

    def close(self) -> None:
        """Seal what is not sealed yet, and let go of a database connection.

        Raises as `checkpoint` does. The ledger can still be used afterwards.
        """
        try:
            # A signal handler would wait for the lock that the append under it holds.
            if not self._group.is_writing_here():
                self._sealer.finish()
        finally:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            self.close()
        except CounterfoilError as error:
            if kind is None:
                raise
            warn(error)

    def __repr__(self) -> str:
        return f"Ledger({self.location!r})"

    def _write(self, entries: list[Entry]) -> list[Receipt]:
        try:
            receipts = self._appender.append(entries)
        except BaseException as error:
            # An interrupt may come after the records were stored.
            if not isinstance(error, Exception):
                self._sealer.appended()
            raise
        self._sealer.appended()
        return receipts


def open_ledger(
    location: Location,
    key_file: Location | Signer | None = None,
    *,
    witnesses: Witnesses | None = None,
    timestamp_authority: str | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Ledger:
    """A ledger whose signer, witnesses and authority come from the environment unless given."""
    if witnesses is None:
        # A file's name may hold a space, and a URL cannot.
        named = re.findall(r"https?://[^\s,]*|[^\s,][^,]*", environ.get(WITNESSES_VARIABLE, ""))
        witnesses = [name.strip() for name in named]
    return Ledger(
        location,
        key_file if isinstance(key_file, Signer) else load_signer(key_file, environ=environ),
        witnesses=witnesses,
        timestamp_authority=timestamp_authority or environ.get(AUTHORITY_VARIABLE) or None,
    )


def _listed(witnesses: object) -> list[object]:
    if isinstance(witnesses, str) or not isinstance(witnesses, Iterable):
        return _listed([witnesses])
    return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in witnesses]
