"""One call as the checks see it, and what they return."""

from functools import lru_cache
from typing import Any

import orjson
from msgspec import Struct

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import Rule
from correctover_ibex._policy.contracts import Contract, contract_of
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading.output import json_text, plain
from correctover_ibex._reading.places import WHOLE
from correctover_ibex._reading.roles import Role, command_of, names_a_deed, role_of
from counterfoil_core import InputError, lossless_id


class Hit(Struct, frozen=True):
    """A broken rule, before the policy gives it a severity. `detail` repeats no content."""

    rule: Rule
    where: str = WHOLE
    detail: str = ""


class Declared(Struct, frozen=True):
    """What a host declares about a tool, as far as the rules use it."""

    definition: dict[str, Any]
    digest: str
    reads_only: bool | None
    contract: Contract | None
    """None if there is no `outputSchema`, or it cannot be used."""


class Call(Struct):
    request: VerificationRequest
    policy: ToolPolicy
    arguments: dict[Any, Any]
    """The input, if it has named arguments; else none."""
    command: str | None
    declared: Declared | None
    _role: Role | None

    @property
    def role(self) -> Role:
        """Worked out on first use: that takes a while for a command, and few checks need it."""
        if self._role is None:
            reads_only = self.declared.reads_only if self.declared else None
            request = self.request
            self._role = role_of(request.tool_name, request.tool_input, self.command, reads_only)
        return self._role

    @property
    def is_deed(self) -> bool:
        """Whether the tool is known to change something, where `check_room` may only be asking."""
        if self.role != "acts":
            return False
        if self.policy.settings.role or (self.declared and self.declared.reads_only is False):
            return True
        return names_a_deed(self.request.tool_name)


def call_of(request: VerificationRequest, policy: ToolPolicy, declared: Declared | None) -> Call:
    given = request.tool_input
    arguments, command = (
        given if isinstance(given, dict) else {},
        command_of(request.tool_name, given),
    )
    return Call(request, policy, arguments, command, declared, policy.settings.role)


def declared_in(definition: Any) -> Declared:
    if type(definition) is not dict and not isinstance(definition := plain(definition), dict):
        raise InputError("tool_definition must be a tool as MCP lists it")
    schema = definition.get("outputSchema", definition.get("output_schema"))
    return _declared(json_text([definition.get("annotations"), schema]))


@lru_cache(maxsize=1024)
def _declared(text: bytes) -> Declared:
    hints, schema = orjson.loads(text)
    given = hints.get if isinstance(hints, dict) else {}.get
    reads_only = given("readOnlyHint", given("read_only_hint"))
    if reads_only is None and given("destructiveHint", given("destructive_hint")) is True:
        reads_only = False
    reads_only = reads_only if isinstance(reads_only, bool) else None
    try:
        contract = None if schema is None else contract_of(schema, formats=False)
    except InputError:  # the server's fault, and no sign that its result is wrong
        contract = None
    definition = {"annotations": {"readOnlyHint": reads_only}, "outputSchema": schema}
    return Declared(definition, lossless_id(definition), reads_only, contract)
