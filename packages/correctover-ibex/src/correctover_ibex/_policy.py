"""A configuration, checked and made ready for use."""

from collections import Counter
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

import msgspec
import orjson

from correctover_ibex._ibex.envelope import checked
from correctover_ibex._rules import budgets, schema
from correctover_ibex._rules.catalogue import RULES
from correctover_ibex._rules.custom import custom_rule, forbidden_patterns
from correctover_ibex._rules.rule import Rule
from correctover_ibex._settings import CustomRule, Settings, flat_severities, overlaid, parse
from counterfoil_core import InputError, canonical_json, content_id

_LEVELS = ("block", "escalate", "warn", "off")


class Policy:
    """The settings in force for one tool."""

    def __init__(self, settings: Settings, *severity_tables: Mapping[str, Any]) -> None:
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

    def _set_severities(self, table: dict[str, Any], rules: list[Rule]) -> None:
        # The more specific key wins, whatever the order of the file.
        for key in sorted(table, key=lambda key: ("*" not in key, len(key), key)):
            if table[key] not in _LEVELS:
                raise InputError(f"severities: {key!r} must be one of {', '.join(_LEVELS)}")
            named = [rule for rule in rules if fnmatchcase(rule.id, key)]
            if not named:
                raise InputError(f"severities: no rule is called {key!r}")
            if all(rule.fixed for rule in named) and table[key] != "block":
                raise InputError(f"severities: {key!r} always blocks, and cannot be changed")
            self.severities |= {rule.id: table[key] for rule in named if not rule.fixed}


class Policies:
    """A whole configuration: its identities, a policy for each tool, and a digest of it all."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        general = dict(config)
        tools = parse(general.pop("tools"), dict[str, dict[str, Any]], "tools")
        names = ("caller_identity", "resource_scope", "policy_version")
        identities = {name: checked(name, general.pop(name)) for name in names}
        self.caller, self.scope, self.version = identities.values()

        settings = _settings(general, "policy")
        self.default = Policy(settings, settings.severities)
        self.by_tool: dict[str, Policy] = {}
        described = {}
        for name, changes in tools.items():
            own = _settings(changes, f"policy for the tool {name!r}")
            merged = _settings(overlaid(general, changes), f"policy for the tool {name!r}")
            self.by_tool[name] = Policy(merged, settings.severities, own.severities)
            described[name] = _described(changes)
        self._text = canonical_json(identities | _described(general) | {"tools": described})
        self.digest = content_id(self.description())

    def description(self) -> dict[str, Any]:
        described: dict[str, Any] = orjson.loads(self._text)
        return described


def _settings(data: Mapping[str, Any], where: str) -> Settings:
    rules = data.get("rules", ())
    if isinstance(rules, list | tuple):  # msgspec would not check a ready-made instance
        rules = [msgspec.structs.asdict(r) if isinstance(r, CustomRule) else r for r in rules]
    return parse({**data, "rules": rules}, Settings, where)


def _described(settings: Mapping[str, Any]) -> dict[str, Any]:
    described: dict[str, Any] = msgspec.to_builtins(dict(settings), enc_hook=_described_code)
    return described


def _described_code(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if schema.is_model(value):
        return schema.described(value)
    if callable(value):
        return getattr(value, "__qualname__", type(value).__qualname__)
    raise InputError(f"a policy cannot hold a value of type {type(value).__name__}")
