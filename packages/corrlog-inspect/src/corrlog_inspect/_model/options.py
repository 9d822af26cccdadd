"""The options of the public functions, checked before any work is done."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from counterfoil_core import InputError

from .rules import Rules


def listed(value: object) -> object:
    """One value, or any number of them, as a list."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several else [value]  # type: ignore[call-overload]


class Options(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    failures: Annotated[list[str], BeforeValidator(listed)] = []
    partial: bool = False
    on_log: Callable[[str], object] | None = None

    @classmethod
    def checked(cls, **given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]}: {first['msg']}") from None

    @property
    def rules(self) -> Rules:
        return Rules.parse(self.failures)
