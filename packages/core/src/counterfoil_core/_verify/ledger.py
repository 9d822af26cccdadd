"""Verifying a whole ledger: reading it, sharing out the signatures, and holding the chain."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from .._errors import InputError
from .._format.records import Damaged, Record, examine, members
from .._keys.public import Keys, Pinned, pin
from .._stores.locations import Location, open_store
from .._stores.protocol import snapshot
from .chain import Chain
from .result import Verification
from .seals import Checkpoints, Seals
from .trust import File, Files, Trust

_BATCH_BYTES = 256 * 1024
# Below this many batches, starting other processes costs more than they save.
_BATCHES_WORTH_SHARING = 8

_Batch = list[tuple[int, bytes]]
_Examined = list[Record | Damaged | None]


def verify_ledger(
    location: Location,
    keys: Keys,
    *,
    checkpoints: Checkpoints = (),
    witness_policy: File | None = None,
    timestamp_roots: Files = None,
    allow_unsealed: bool = False,
    on_record: Callable[[int, dict[str, Any]], object] | None = None,
    on_rejected: Callable[[int, dict[str, Any]], object] | None = None,
    on_progress: Callable[[int], object] | None = None,
    workers: int = 1,
) -> Verification:
    """Check every signature and link, the ledger's own checkpoint and any others that are given.

    `keys` are the public keys that the caller trusts. With the file of a C2SP `witness_policy`,
    its quorum must vouch for every record. With `timestamp_roots`, which are certificate files, a
    time stamp must hold. `allow_unsealed` accepts a self-sealing ledger without its checkpoint.

    `on_record` gets the line number and members of each record that one of the keys signed,
    before the verdict is known, and `on_rejected` those of every other record. `on_progress` gets
    the number of lines done. More than one worker starts processes, as `multiprocessing` does.

    Bad evidence gives a result that is not `ok`. A ledger that cannot be read raises
    `LedgerError`, and one with nothing in it to verify raises `InputError`.
    """
    if not isinstance(allow_unsealed, bool):
        raise InputError("allow_unsealed must be True or False")
    pinned, trust = pin(keys), Trust(witness_policy, timestamp_roots)
    with closing(open_store(location)) as store:
        note, lines = snapshot(store)
        seals = Seals(store, pinned, trust, note, checkpoints)
        links, number = Chain(seals.trusted, whole_tree=bool(trust)), 0
        for batch, examined in _examine_all(_batches(lines), pinned, workers):
            for (position, line), seen in zip(batch, examined, strict=True):
                number += 1
                if seen:
                    links.add(number, seen)
                    if isinstance(seen, Record):
                        seals.last_position = position
                        if callback := on_rejected if seen.fault else on_record:
                            callback(number, members(line))
            if on_progress:
                on_progress(number)
        result = links.finish()
        seals.judge(result, links, allow_unsealed=allow_unsealed)
    if not (result.ok or result.faults):
        seen_instead = "".join(f" ({note})" for note in result.notes[:1])
        raise InputError(
            f"nothing to verify: {store.location} has no record and no checkpoint{seen_instead}"
        )
    return result


def _batches(lines: Iterator[tuple[int, bytes]]) -> Iterator[_Batch]:
    batch, size = [], 0
    for stored in lines:
        batch.append(stored)
        size += len(stored[1]) + 64
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _examine_batch(batch: _Batch, keys: Pinned) -> _Examined:
    return [examine(line, keys) for _, line in batch]


def _examine_all(
    batches: Iterator[_Batch], keys: Pinned, workers: int
) -> Iterator[tuple[_Batch, _Examined]]:
    first = list(islice(batches, _BATCHES_WORTH_SHARING))
    if workers <= 1 or len(first) < _BATCHES_WORTH_SHARING:
        for batch in chain(first, batches):
            yield batch, _examine_batch(batch, keys)
        return

    from concurrent.futures import Future, ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        # Only a few batches are under way at a time, so memory does not grow with the ledger.
        under_way: deque[tuple[_Batch, Future[_Examined]]] = deque()
        for batch in chain(first, batches):
            under_way.append((batch, pool.submit(_examine_batch, batch, keys)))
            if len(under_way) > 3 * workers:
                oldest, examined = under_way.popleft()
                yield oldest, examined.result()
        for batch, examined in under_way:
            yield batch, examined.result()
