"""A configuration, checked and made ready for use."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

import msgspec
import orjson

from correctover_ibex._ibex.envelope import checked
from correctover_ibex._model.rule import Rule
from correctover_ibex._policy.tables import CustomRule, Settings, flat_severities, overlaid, parse
from correctover_ibex._rules import budgets, schema
from correctover_ibex._rules.catalogue import RULES
from correctover_ibex._rules.custom import custom_rule, forbidden_patterns
from counterfoil_core import InputError, canonical_json, content_id

_LEVELS = ("block", "escalate", "warn", "off")
_MAX_NAMES_KEPT = 4096
_IDENTITIES = ("caller_identity", "resource_scope", "policy_version")


class ToolPolicy:
    """The settings in force for one tool."""

    def __init__(self, settings: Settings, severity_tables: Sequence[Mapping[str, Any]]) -> None:
        self.settings = settings
        self.custom = [custom_rule(rule) for rule in settings.rules]
        for rule_id, count in Counter(rule.id for rule in settings.rules).items():
            if count > 1:
                raise InputError(f"two rules are called {rule_id}; give each its own ID")
        if taken := {rule.id for rule in RULES} & {rule.id for rule in settings.rules}:
            raise InputError(f"{min(taken)} is a built-in rule; give yours another ID")
        self.forbidden = forbidden_patterns(settings.integrity_rules.forbidden_patterns)
        self.contracts = schema.contracts_of(settings)
        self.budgets = budgets.budgets_of(settings.cost_rules)
        self.severities: dict[str, Any] = {}
        for table in severity_tables:
            self._set_severities(flat_severities(table), [*RULES, *(r for r, _ in self.custom)])
        self.has_format = settings.structure_rules != Settings().structure_rules

    def severity_of(self, rule: Rule) -> Any:
        """The rule's severity for this tool, or `off`."""
        return self.severities.get(rule.id, rule.severity)

    def _set_severities(self, table: dict[str, Any], rules: list[Rule]) -> None:
        for key in sorted(table, key=_specificity):
            if table[key] not in _LEVELS:
                raise InputError(f"severities: {key!r} must be one of {', '.join(_LEVELS)}")
            named = [rule for rule in rules if fnmatchcase(rule.id, key)]
            if not named:
                raise InputError(f"severities: no rule is called {key!r}")
            if all(rule.fixed for rule in named) and table[key] != "block":
                raise InputError(f"severities: {key!r} always blocks, and cannot be changed")
            self.severities |= {rule.id: table[key] for rule in named if not rule.fixed}


class Policy:
    """A whole configuration: its identities, the settings for each tool, and a digest of it all."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._general = general = dict(config)
        tools = parse(general.pop("tools"), dict[str, dict[str, Any]], "tools")
        identities = {name: checked(name, general.pop(name)) for name in _IDENTITIES}
        self.caller, self.scope, self.version = identities.values()

        self._tables = {key: tools[key] for key in sorted(tools, key=_specificity)}
        self._merged: dict[tuple[str, ...], ToolPolicy] = {}
        self._by_name: dict[str, ToolPolicy] = {}
        self.default = self._under(())
        for key, table in tools.items():
            _settings(table, f"policy for the tool {key!r}")
            self.for_tool(key)

        described = {key: _described(table) for key, table in tools.items()}
        self.text = canonical_json(identities | _described(general) | {"tools": described})
        self.digest = content_id(self.description())

    def description(self) -> dict[str, Any]:
        described: dict[str, Any] = orjson.loads(self.text)
        return described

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


def _specificity(key: str) -> tuple[bool, int, str]:
    """Sorts the key that wins last, whatever the order of the file."""
    return "*" not in key, len(key), key


def _settings(data: Mapping[str, Any], where: str) -> Settings:
    rules = data.get("rules", ())
    if isinstance(rules, list | tuple):  # msgspec would not check a ready-made instance
        rules = [msgspec.structs.asdict(r) if isinstance(r, CustomRule) else r for r in rules]
    return parse({**data, "rules": rules}, Settings, where)


def _described(settings: Mapping[str, Any]) -> dict[str, Any]:
    # Settings that proofs of format 1 do not list are left out while unset, so digests stay put.
    given = {k: v for k, v in settings.items() if v or k not in ("role", "call_rules")}
    described: dict[str, Any] = msgspec.to_builtins(given, enc_hook=_described_code)
    return described


def _described_code(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if schema.is_model(value):
        return schema.described(value)
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    raise InputError(f"a policy cannot hold a value of type {type(value).__name__}")
