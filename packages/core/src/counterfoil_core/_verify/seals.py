"""A ledger's checkpoints: which to trust, whether one is missing, and who attested them."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from .._errors import EvidenceError
from .._format.checkpoint import MAX_NOTE_BYTES, Checkpoint
from .._format.leaves import leaf_hashes
from .._format.witnessed import witnessed_checkpoints
from .._keys.public import Pinned
from .._stores.protocol import Reader
from .._text import read_limited
from ..merkle import Tree
from .chain import Chain
from .result import Attestation, Attested, Verification
from .trust import Trust

# The newest records of a live ledger reach its witnesses a moment after they are written.
LIVE_SECONDS = 5.0

Checkpoints = Iterable[Checkpoint | str | os.PathLike[str]]


class Seals:
    """`note` is the ledger's own checkpoint, read before its lines."""

    def __init__(
        self, store: Reader, keys: Pinned, trust: Trust, note: bytes | None, given: Checkpoints
    ) -> None:
        self._store, self._keys, self._trust = store, keys, trust
        self._started = time.time()
        self._has_own = note is not None
        self._refused: list[EvidenceError] = []
        self.trusted = [] if note is None else self._own(note)
        self.last_position = 0
        for item in [given] if isinstance(given, Checkpoint | str | os.PathLike) else given:
            if isinstance(item, Checkpoint):
                self.trusted += self._checked("a given checkpoint", str(item))
            else:
                kept = read_limited(item, MAX_NOTE_BYTES, f"the checkpoint {item}")
                self.trusted += self._checked(str(item), kept)

    def judge(self, result: Verification, chain: Chain, *, allow_unsealed: bool) -> None:
        for error in self._refused:
            result.add_fault(None, error.cause, str(error))
        if chain.seals_itself and not self._has_own and result.covered != result.records:
            missing = "this ledger seals itself, and its checkpoint is missing"
            if allow_unsealed:
                result.add_note(None, "unsealed", missing)
            else:
                result.add_fault(
                    None,
                    "unsealed",
                    f"{missing}, so its end may have been cut off; ask for the .checkpoint file "
                    "that belongs beside it, or accept this copy with --allow-unsealed",
                )
        if self._trust and (result.records or chain.holding):
            try:
                attested = self._attested(result, chain)
                vars(result).update(vars(attested))
                errors = self._trust.shortfalls(attested, result.records)
            except EvidenceError as error:
                errors = [error]
            for shortfall in errors:
                result.add_fault(None, shortfall.cause, str(shortfall))

    def _own(self, note: bytes) -> list[Checkpoint]:
        found = self._checked("the ledger's checkpoint", note)
        if found and self._trust:
            for earlier in witnessed_checkpoints(self._store.witnessed(), found[0].origin):
                found += self._checked("a witnessed checkpoint", str(earlier))
        return found

    def _checked(self, name: str, note: str | bytes) -> list[Checkpoint]:
        try:
            checkpoint = Checkpoint.parse(note)
            checkpoint.verify(self._keys.values())
        except EvidenceError as error:
            self._refused.append(EvidenceError(f"{name}: {error}", error.cause))
            return []
        return [checkpoint]

    def _attested(self, result: Verification, chain: Chain) -> Attested:
        """Waits for the seals of a live ledger, until its last record is too old to be new."""
        holding, records = list(chain.holding), result.records
        attested = self._trust.attested(holding)
        deadline = min(chain.latest_time, self._started) + LIVE_SECONDS
        is_live = not result.fault_count and holding and deadline > self._started
        while is_live and self._trust.shortfalls(attested, records):
            is_live = time.time() < deadline
            time.sleep(0.1)
            for later in self._own(self._store.checkpoint() or b""):
                if later not in holding and self._extends(later, chain, holding[0].origin):
                    holding.append(later)
            attested = self._trust.attested(holding)
        return _up_to(attested, records)

    def _extends(self, later: Checkpoint, chain: Chain, origin: str) -> bool:
        """Whether a checkpoint that came meanwhile covers the records that were verified."""
        tree = Tree(chain.tree.size, chain.tree.peaks)
        if later.origin != origin or later.size < tree.size:
            return False
        hashes = leaf_hashes(self._store.lines(self.last_position))
        for leaf in islice(hashes, 1, 1 + later.size - tree.size):
            tree.add(leaf)
        return (tree.size, tree.root()) == (later.size, later.root)


def _up_to(attested: Attested, records: int) -> Attested:
    def capped(group: list[Attestation]) -> list[Attestation]:
        return [replace(seen, size=min(seen.size, records)) for seen in group]

    return Attested(
        witnessed=attested.witnessed and min(attested.witnessed, records),
        cosignatures=capped(attested.cosignatures),
        timestamps=capped(attested.timestamps),
    )
