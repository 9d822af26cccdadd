"""A fault or a note of an audit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Remark:
    """One thing that an audit saw. `cause` is a stable code; `str()` is a sentence."""

    cause: str
    message: str
    log: str | None = None
    sample: object = None
    epoch: int | None = None
    fields: tuple[str, ...] = ()
    line: int | None = None

    def __str__(self) -> str:
        places = [
            self.log,
            self.epoch is not None and f"sample {self.sample}, epoch {self.epoch}",
            self.message,
        ]
        receipt = f" (ledger line {self.line})" if self.line else ""
        return ": ".join(place for place in places if place) + receipt
