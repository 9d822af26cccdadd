"""The keys and types of a policy's settings."""

import sys
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from correctover_ibex._ibex.envelope import DIGEST
from correctover_ibex._model.rule import DIMENSIONS, Severity
from correctover_ibex._policy.call_rules import CallRules, Count, Table
from correctover_ibex._reading.roles import Role
from counterfoil_core import InputError

_T = TypeVar("_T")
_Amount = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
_Share = Annotated[float, Meta(ge=0, le=1)]


class CustomRule(Table, frozen=True):
    """A rule of your own, with an ID such as `integrity.internal_host`.

    Give `pattern` (RE2, looked for anywhere in the output) or `check`, a function that takes
    the request, with `tool_output` as text, and returns true when the rule is broken.
    """

    id: Annotated[str, Meta(pattern=rf"^({'|'.join(DIMENSIONS)})\.[a-z0-9_]{{1,64}}\Z")]
    summary: Annotated[str, Meta(min_length=1, max_length=300)]
    severity: Severity = "block"
    pattern: str | None = None
    check: Any = None

    def __post_init__(self) -> None:
        if (self.pattern is None) == (self.check is None):
            raise InputError(f"rule {self.id} needs a pattern or a check, and not both")


class Structure(Table, frozen=True):
    format: Literal["json", "xml", "text"] = "text"
    required_keys: tuple[str, ...] = ()
    min_length: Count = 0
    max_length: Count | None = None


class Field(Table, frozen=True):
    type: Literal["string", "number", "integer", "boolean", "array", "object", "null"] | None = None
    required: bool = True


class Schema(Table, frozen=True):
    schema: Any = None
    require_json: bool = False
    fields: dict[str, Field] = field(default_factory=dict)


class Identity(Table, frozen=True):
    min_similarity: _Share | None = None


class Integrity(Table, frozen=True):
    forbidden_patterns: tuple[str, ...] = ()
    allowed_secrets: tuple[Annotated[str, Meta(pattern=rf"^{DIGEST}\Z")], ...] = ()


class Latency(Table, frozen=True):
    max_ms: _Amount | None = None
    warn_ms: _Amount | None = None


class Cost(Table, frozen=True):
    max_tokens: Count | None = None
    max_input_tokens: Count | None = None
    max_output_tokens: Count | None = None
    max_usd: _Amount | None = None
    usd_per_million_input: _Amount | None = None
    usd_per_million_output: _Amount | None = None


class Settings(Table, frozen=True):
    """All that can differ between tools."""

    role: Role | None = None
    structure_rules: Structure = Structure()
    schema_rules: Schema = Schema()
    identity_rules: Identity = Identity()
    integrity_rules: Integrity = Integrity()
    latency_rules: Latency = Latency()
    cost_rules: Cost = Cost()
    call_rules: CallRules = CallRules()
    min_confidence: _Share = 0.6
    severities: dict[str, Any] = field(default_factory=dict)
    rules: tuple[CustomRule, ...] = ()


def parse(data: object, shape: type[_T], where: str) -> _T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        raise InputError(f"bad {where}: {str(error).replace('$.', '')}") from None


def flat_severities(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads the unquoted key `integrity.refusal` as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": severity for name, severity in value.items()}
        else:
            flat[key] = value
    return flat


def overlaid(base: Mapping[str, Any], tool: Mapping[str, Any]) -> dict[str, Any]:
    """A tool's settings over the general ones, key by key. Rules and patterns add up."""
    merged = dict(base)
    for key, value in tool.items():
        if key in ("rules", "forbidden_patterns", "allowed_secrets"):
            value = [*base.get(key, ()), *value]
        elif key.endswith("_rules"):
            value = overlaid(base.get(key, {}), value)
        merged[key] = value
    return merged
