"""The error families: unusable input, storage that fails, and evidence that is bad."""

import rfc8785


class CounterfoilError(Exception):
    """The base of every error that Counterfoil raises."""


class InputError(CounterfoilError, ValueError):
    """A value, a setting or a file cannot be used as given."""


class CanonicalError(InputError, rfc8785.CanonicalizationError):
    """A value has no canonical JSON form."""


class LedgerError(CounterfoilError):
    """A ledger could not be read or written. This says nothing about its records."""


class EvidenceError(CounterfoilError):
    """A record, a checkpoint or a proof is bad. `cause` is a stable name for the kind of fault."""

    def __init__(self, message: str, cause: str = "evidence") -> None:
        super().__init__(message)
        self.cause = cause
