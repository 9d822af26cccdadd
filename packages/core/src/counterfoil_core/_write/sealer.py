"""When a ledger is sealed and witnessed: soon after an append, on request, and on close."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial

from .._errors import EvidenceError, LedgerError
from .._format.checkpoint import Checkpoint
from .._format.shape import Link
from .._keys.public import PublicKey
from .._keys.signer import Signer
from .._log import warn
from .._stores.protocol import Lockable, NoLedgerError, Store, Writer
from .appender import Appender, RefusalError
from .chores import Chore
from .sealing import Check, refusal, seal


class Sealer:
    """Each of `attestings` has the latest checkpoint attested by one witness or authority."""

    def __init__(
        self,
        store: Store,
        key: Signer,
        appender: Appender,
        within: float | None,
        attestings: Sequence[Callable[[], None]],
    ) -> None:
        self._store = store
        self._key = key
        self._appender = appender
        self._is_automatic = within is not None
        # Half of the time is left for the seal itself.
        self._sealing = Chore(self._seal_if_there, (within or 0) / 2)
        self._attestings = [Chore(attesting, 0.01) for attesting in attestings]

    def appended(self) -> None:
        if self._is_automatic:
            self._sealing.request()

    def checkpoint(
        self, old_keys: Collection[PublicKey] = (), *, allow_unsealed: bool = False
    ) -> Checkpoint:
        check = partial(self._appender.check, old_keys=old_keys, allow_unsealed=allow_unsealed)
        owed = self._sealing.cancel()
        try:
            self._open(check)
            checkpoint = self._seal(self._store, check, old_keys)
        except BaseException as error:
            if owed and not isinstance(error, EvidenceError):
                self._sealing.request()
            raise
        if not self._attestings:
            return checkpoint
        self._finish_attesting()
        latest = Checkpoint.parse(self._store.checkpoint() or str(checkpoint))
        return latest if latest.text == checkpoint.text else checkpoint

    def rotate(self, target: str) -> None:
        # Most of the work is done first, so that the writers wait only for what came since.
        self._seal(self._store, self._appender.check, ())
        self._store.rename(target, lambda held: self._seal(held, self._appender.check, ()))

    def finish(self) -> None:
        self._sealing.finish()
        self._finish_attesting()

    def _seal_if_there(self) -> None:
        # A ledger that was moved or deleted meanwhile is not made again.
        with suppress(NoLedgerError):
            self._seal(self._store, self._appender.check, ())

    def _open(self, check: Callable[[Writer], Link]) -> None:
        """With no chain yet, a first checkpoint settles the ledger's ID under the lock."""

        def open_if_new(writer: Writer) -> None:
            if not (link := check(writer)).seq:
                self._appender.open(writer, link)

        try:
            self._store.locked(open_if_new, create=self._store.checkpoint() is None)
        except RefusalError as error:
            raise refusal(error.reason) from None
        except NoLedgerError:
            raise refusal(
                "it is gone since it was last sealed; restore it, or move its checkpoint away too"
            ) from None

    def _seal(self, store: Lockable, check: Check, old_keys: Collection[PublicKey]) -> Checkpoint:
        try:
            checkpoint = seal(store, self._key, check, old_keys)
        except RefusalError as error:
            raise refusal(error.reason) from None
        self._appender.sealed()
        for attesting in self._attestings:
            attesting.request()
        return checkpoint

    def _finish_attesting(self) -> None:
        refusals = []
        for attesting in self._attestings:
            try:
                attesting.finish()
            except LedgerError as error:
                warn(error)
            except EvidenceError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]
