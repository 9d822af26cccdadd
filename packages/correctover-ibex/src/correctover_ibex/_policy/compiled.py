"""A configuration, checked and made ready for use."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

import msgspec
import orjson

from correctover_ibex._ibex.envelope import checked
from correctover_ibex._policy.contracts import described, is_model
from correctover_ibex._policy.tables import CustomRule, Settings, overlaid, parse
from correctover_ibex._policy.tool import ToolPolicy, specificity
from counterfoil_core import InputError, canonical_json, content_id

__all__ = ["Policy", "ToolPolicy", "matches"]

VALIDATORS = "x-validators"
_MAX_NAMES_KEPT = 4096
_IDENTITIES = ("caller_identity", "resource_scope", "policy_version")


class Policy:
    """A whole configuration: its identities, the settings for each tool, and a digest of it all."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._general = general = dict(config)
        tools = parse(general.pop("tools"), dict[str, dict[str, Any]], "tools")
        identities = {name: checked(name, general.pop(name)) for name in _IDENTITIES}
        self.caller, self.scope, self.version = identities.values()

        self._tables = {key: tools[key] for key in sorted(tools, key=specificity)}
        self._merged: dict[tuple[str, ...], ToolPolicy] = {}
        self._by_name: dict[str, ToolPolicy] = {}
        self.default = self._under(())
        for key, table in tools.items():
            _settings(table, f"policy for the tool {key!r}")
            self.for_tool(key)

        tables = {key: _described(table) for key, table in tools.items()}
        self.text = canonical_json(identities | _described(general) | {"tools": tables})
        self.digest = content_id(self.description())

    def description(self) -> dict[str, Any]:
        data: dict[str, Any] = orjson.loads(self.text)
        return data

    def tables(self) -> list[tuple[str, Mapping[str, Any]]]:
        """Each table as it was written, after its key. The general one's key is empty."""
        return [("", self._general), *self._tables.items()]

    def for_tool(self, name: str) -> ToolPolicy:
        """The general settings under every table whose key matches a tool's name."""
        if (found := self._by_name.get(name)) is None:
            found = self._under(tuple(key for key in self._tables if matches(key, name)))
            if len(self._by_name) < _MAX_NAMES_KEPT:
                self._by_name[name] = found
        return found

    def _under(self, keys: tuple[str, ...]) -> ToolPolicy:
        if keys not in self._merged:
            tables = [self._general, *(self._tables[key] for key in keys)]
            where = f"policy for the tool {keys[-1]!r}" if keys else "policy"
            settings = _settings(reduce(overlaid, tables), where)
            self._merged[keys] = ToolPolicy(settings, [t.get("severities", {}) for t in tables])
        return self._merged[keys]


def matches(pattern: str, name: str) -> bool:
    """Whether a tool's name fits a pattern, in which only `*` is special."""
    return fnmatchcase(name, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _settings(data: Mapping[str, Any], where: str) -> Settings:
    rules = data.get("rules", ())
    if isinstance(rules, list | tuple):  # msgspec would not check a ready-made instance
        rules = [msgspec.structs.asdict(r) if isinstance(r, CustomRule) else r for r in rules]
    return parse({**data, "rules": rules}, Settings, where)


def _described(settings: Mapping[str, Any]) -> dict[str, Any]:
    # A table that stored proofs do not list is left out while it is empty, so digests stay put.
    given = {k: v for k, v in settings.items() if v or k != "call_rules"}
    data: dict[str, Any] = msgspec.to_builtins(given, enc_hook=_described_code)
    return data


def _described_code(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if not callable(value):
        raise InputError(f"a policy cannot hold a value of type {type(value).__name__}")
    from correctover_ibex._policy.code import named_code, validators_of

    if not is_model(value):
        return named_code(value)
    validators = validators_of(value)
    return described(value) | ({VALIDATORS: validators} if validators else {})
