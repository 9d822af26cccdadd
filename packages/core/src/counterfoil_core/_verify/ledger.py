"""Verifying a whole ledger: reading it, sharing out the signatures, and holding the chain."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from .._errors import EvidenceError, InputError
from .._format.checkpoint import MAX_NOTE_BYTES, Checkpoint
from .._format.records import Damaged, Record, examine, members
from .._keys.public import Keys, Pinned, pin
from .._stores.locations import Location, open_store
from .._stores.protocol import Reader
from .._text import read_limited
from .chain import Chain
from .result import Verification

_BATCH_BYTES = 256 * 1024
# Below this many batches, starting other processes costs more than they save.
_BATCHES_WORTH_SHARING = 8

Checkpoints = Iterable[Checkpoint | str | os.PathLike[str]]
_Examined = list[Record | Damaged | None]


def verify_ledger(
    location: Location,
    keys: Keys,
    *,
    checkpoints: Checkpoints = (),
    on_record: Callable[[int, dict[str, Any]], object] | None = None,
    on_progress: Callable[[int], object] | None = None,
    workers: int = 1,
) -> Verification:
    """Check every signature and link, the ledger's own checkpoint and any others that are given.

    `keys` are the public keys that the caller trusts. `on_record` gets the line number and members
    of each record that one of them signed, before the verdict is known. `on_progress` gets the
    number of lines done. More than one worker starts processes, as `multiprocessing` does.

    Bad evidence gives a result that is not `ok`. A ledger that cannot be read raises
    `LedgerError`, and one with nothing in it to verify raises `InputError`.
    """
    pinned = pin(keys)
    with closing(open_store(location)) as store:
        # Read before the lines: a live writer then cannot make the ledger look shorter than it.
        trusted, refused = _trusted_checkpoints(store, checkpoints, pinned)
        links, number = Chain(trusted), 0
        for batch, examined in _examine_all(_batches(store), pinned, workers):
            for line, seen in zip(batch, examined, strict=True):
                number += 1
                if seen:
                    links.add(number, seen)
                    if on_record and isinstance(seen, Record) and not seen.fault:
                        on_record(number, members(line))
            if on_progress:
                on_progress(number)
    result = links.finish()
    for error in refused:
        result.add_fault(None, error.cause, str(error))
    if not (result.ok or result.faults):
        seen_instead = "".join(f" ({note})" for note in result.notes[:1])
        raise InputError(
            f"nothing to verify: {store.location} has no record and no checkpoint{seen_instead}"
        )
    return result


def _trusted_checkpoints(
    store: Reader, given: Checkpoints, keys: Pinned
) -> tuple[list[Checkpoint], list[EvidenceError]]:
    notes: list[tuple[str, str | bytes]] = []
    if (own := store.checkpoint()) is not None:
        notes.append(("the ledger's checkpoint", own))
    for item in [given] if isinstance(given, Checkpoint | str | os.PathLike) else given:
        if isinstance(item, Checkpoint):
            notes.append(("a given checkpoint", str(item)))
        else:
            notes.append((str(item), read_limited(item, MAX_NOTE_BYTES, f"the checkpoint {item}")))
    trusted, refused = [], []
    for name, note in notes:
        try:
            checkpoint = Checkpoint.parse(note)
            checkpoint.verify(keys.values())
            trusted.append(checkpoint)
        except EvidenceError as error:
            refused.append(EvidenceError(f"{name}: {error}", error.cause))
    return trusted, refused


def _batches(store: Reader) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for _, line in store.lines():
        batch.append(line)
        size += len(line) + 64
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _examine_batch(batch: list[bytes], keys: Pinned) -> _Examined:
    return [examine(line, keys) for line in batch]


def _examine_all(
    batches: Iterator[list[bytes]], keys: Pinned, workers: int
) -> Iterator[tuple[list[bytes], _Examined]]:
    first = list(islice(batches, _BATCHES_WORTH_SHARING))
    if workers <= 1 or len(first) < _BATCHES_WORTH_SHARING:
        for batch in chain(first, batches):
            yield batch, _examine_batch(batch, keys)
        return

    from concurrent.futures import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        # Only a few batches are under way at a time, so memory does not grow with the ledger.
        under_way: deque[tuple[list[bytes], Future[_Examined]]] = deque()
        for batch in chain(first, batches):
            under_way.append((batch, pool.submit(_examine_batch, batch, keys)))
            if len(under_way) > 3 * workers:
                oldest, examined = under_way.popleft()
                yield oldest, examined.result()
        for batch, examined in under_way:
            yield batch, examined.result()
