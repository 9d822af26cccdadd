"""The policy, as a user writes it in Python or TOML."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from correctover_ibex._ibex.envelope import DEFAULT_CALLER, DEFAULT_POLICY_VERSION, DEFAULT_SCOPE
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._policy.tables import CustomRule
from counterfoil_core import InputError


@dataclass(frozen=True)
class CorrectoverIbexConfig:
    """Who is calling, and what counts as a failure. A bad key or value raises InputError."""

    caller_identity: str = DEFAULT_CALLER
    resource_scope: str = DEFAULT_SCOPE
    policy_version: str = DEFAULT_POLICY_VERSION
    structure_rules: Mapping[str, Any] = field(default_factory=dict)
    schema_rules: Mapping[str, Any] = field(default_factory=dict)
    latency_rules: Mapping[str, Any] = field(default_factory=dict)
    cost_rules: Mapping[str, Any] = field(default_factory=dict)
    identity_rules: Mapping[str, Any] = field(default_factory=dict)
    integrity_rules: Mapping[str, Any] = field(default_factory=dict, repr=False)
    min_confidence: float = 0.6
    severities: Mapping[str, Any] = field(default_factory=dict)
    """Rule ID, or a pattern such as `structure.*`, to a severity or `off`."""
    rules: Sequence[CustomRule | Mapping[str, Any]] = ()
    tools: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """A tool's name, or a pattern with `*`, to the settings that differ for it."""
    call_rules: Mapping[str, Any] = field(default_factory=dict)
    _policy: Policy = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        settings = {name: getattr(self, name) for name in _names()}
        object.__setattr__(self, "_policy", Policy(settings))

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in _names())

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if unknown := [key for key in data if key not in _names()]:
            raise InputError(f"unknown setting {unknown[0]!r}; known: {', '.join(_names())}")
        return cls(**data)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str]) -> Self:
        import tomllib

        try:
            with open(path, encoding="utf-8-sig") as file:
                return cls.from_dict(tomllib.loads(file.read()))
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
        except (tomllib.TOMLDecodeError, InputError) as error:
            raise InputError(f"{path}: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """The policy as JSON data. A model stands as its schema, and a function as its name."""
        return self._policy.description()


def _names() -> list[str]:
    return [setting.name for setting in fields(CorrectoverIbexConfig) if setting.init]
