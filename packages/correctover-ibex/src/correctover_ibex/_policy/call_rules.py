"""The settings for calls, before they run."""

import sys
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from correctover_ibex._patterns.lazy import lazy_pattern
from correctover_ibex._policy.conditions import compiled_condition
from correctover_ibex._policy.contracts import contract_of
from counterfoil_core import InputError

_Text = Annotated[str, Meta(min_length=1)]
Count = Annotated[int, Meta(ge=0, le=2**53 - 1)]
_Seconds = Annotated[float, Meta(gt=0, le=10**9)]
_HOST = lazy_pattern(r"(?:\*\.)?[\w-]+(?:\.[\w-]+)*|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*")


class Table(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Condition(Table, frozen=True):
    require: _Text
    otherwise: Literal["block", "escalate"] | None = None
    message: Annotated[str, Meta(min_length=1, max_length=300)] | None = None


class Rate(Table, frozen=True):
    calls: Annotated[int, Meta(ge=1, le=100_000)]
    seconds: _Seconds


class CallRules(Table, frozen=True):
    """One table. Each table that matches a tool restricts it; none lifts another's restriction."""

    allow: tuple[_Text, ...] | None = None
    deny: tuple[_Text, ...] = ()
    schema: Any = None
    conditions: tuple[_Text | Condition, ...] = ()
    workspace: _Text | Annotated[tuple[_Text, ...], Meta(min_length=1)] | None = None
    allowed_hosts: tuple[_Text, ...] | None = None
    max_calls: Count | None = None
    rate: Rate | None = None
    max_total: dict[str, Annotated[float, Meta(ge=0, le=sys.float_info.max)]] = {}
    only_after: tuple[_Text, ...] = ()
    never_after: tuple[_Text, ...] = ()

    # These describe a tool, so the most specific table decides.
    needs_approval: bool = False
    approval_seconds: _Seconds = 3600
    reads_only: bool | None = None
    trusted: bool | None = None
    max_repeats: Annotated[int, Meta(ge=1)] = 5
    path_arguments: tuple[_Text, ...] = ()
    target_arguments: tuple[_Text, ...] = ()

    def __post_init__(self) -> None:
        if self.schema is not None:
            contract_of(self.schema)
        for condition in self.conditions:
            compiled_condition(condition if isinstance(condition, str) else condition.require)
        for host in self.allowed_hosts or ():
            if not _HOST.fullmatch(host):
                raise InputError(
                    f"allowed_hosts: write {host!r} as a bare host, such as api.example.com or "
                    "*.example.com, with no scheme, port or path"
                )
