"""A ledger's settings, checked strictly."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import msgspec

from .._errors import InputError
from .._stores.protocol import Store


class Settings(msgspec.Struct, frozen=True):
    sync: bool
    seal_within: Annotated[float, msgspec.Meta(gt=0, le=86_400)] | None
    witnesses: tuple[str, ...]
    timestamp_authority: str | None

    def attestings(self, store: Store) -> list[Callable[[], None]]:
        """A job for each witness and authority that the user named."""
        if not self.witnesses and self.timestamp_authority is None:
            return []
        from .._witness.client import witnesses_named
        from .attesting import Attester, attest

        attesters: list[Attester] = [*witnesses_named(self.witnesses)]
        if self.timestamp_authority is not None:
            from .._witness.authority import Authority

            attesters.append(Authority(self.timestamp_authority))
        return [partial(attest, store, attester) for attester in attesters]


def checked_settings(**given: object) -> Settings:
    try:
        return msgspec.convert(given, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"a ledger's setting is wrong: {error}") from None
