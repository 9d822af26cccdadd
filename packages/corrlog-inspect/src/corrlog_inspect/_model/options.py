"""The options of the public functions, checked before any work is done."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from counterfoil_core import InputError

from .rules import Rules


def listed(value: object) -> object:
    """One value, or any number of them, as a list."""
    several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    return list(value) if several else [value]  # type: ignore[call-overload]


_Text = Annotated[str, Field(pattern=r"\S")]


class Options(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    failures: Annotated[list[str], BeforeValidator(listed)] = []
    texts: Annotated[list[_Text], BeforeValidator(listed)] = []
    reason: Annotated[_Text, Field(max_length=2000)] = "none"
    by: Annotated[_Text, Field(max_length=200)] | None = None
    partial: bool = False
    on_log: Callable[[str], object] | None = None

    @classmethod
    def checked(cls, **given: object) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            problem = "it is blank" if first["type"] == "string_pattern_mismatch" else first["msg"]
            raise InputError(f"{first['loc'][0]}: {problem}") from None

    @property
    def rules(self) -> Rules:
        return Rules.parse(self.failures)
