"""The settings in force for one tool, made ready for use."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, get_args

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import DIMENSIONS, REDACTABLE, Kind, Rule, Severity
from correctover_ibex._patterns.single import user_pattern
from correctover_ibex._policy.contracts import Contract, contract_of
from correctover_ibex._policy.tables import Schema, Settings, Structure, flat_severities
from correctover_ibex._rules.catalogue import RULES
from correctover_ibex._rules.custom import FORBIDDEN
from counterfoil_core import InputError

_LEVELS = (*get_args(Severity), "off")
_KINDS = [f"kind:{kind}" for kind in get_args(Kind)]


class ToolPolicy:
    def __init__(self, settings: Settings, severity_tables: Sequence[Mapping[str, Any]]) -> None:
        self.settings = settings
        self.patterns = forbidden_patterns(settings.integrity_rules.forbidden_patterns)
        """The user's own patterns, each with the rule that it raises."""
        self.functions: list[tuple[Rule, Callable[[VerificationRequest], object]]] = []
        rules = {rule.id: rule for rule in (*RULES, *self._add_own_rules())}
        self.contracts = _contracts(settings.schema_rules)
        self.severities: dict[str, Any] = {}
        for table in severity_tables:
            self._set_severities(flat_severities(table), rules)
        self.has_format = settings.structure_rules != Structure()
        self.needs_result = bool(self.has_format or self.contracts or self.functions)
        """Some check takes the result as one whole value."""

    def severity_of(self, rule: Rule) -> Any:
        """The rule's severity for this tool, or `off`."""
        return self.severities.get(rule.id, rule.severity)

    def _add_own_rules(self) -> list[Rule]:
        own, names = [], Counter(rule.id for rule in self.settings.rules)
        for given in self.settings.rules:
            if names[given.id] > 1:
                raise InputError(f"two rules are called {given.id}; give each its own ID")
            if any(given.id == rule.id for rule in RULES):
                raise InputError(f"{given.id} is a built-in rule; give yours another ID")
            kind: Kind = "quality" if given.pattern is None else "forbidden"
            own.append(rule := Rule(given.id, given.summary, given.severity, kind))
            if given.pattern is not None:
                pattern = user_pattern(given.pattern, f"the pattern of {rule.id}")
                self.patterns.append((rule, pattern))
            elif not _is_plain_function(given.check):
                raise InputError(
                    f"the check of {rule.id} must be a Python function that is not async"
                )
            elif rule.severity == "redact":
                raise InputError(f"{rule.id} needs a pattern to redact")
            else:
                self.functions.append((rule, given.check))
        return own

    def _set_severities(self, table: dict[str, Any], rules: dict[str, Rule]) -> None:
        for key in sorted(table, key=lambda key: (key not in _KINDS, specificity(key))):
            level = table[key]
            if level not in _LEVELS:
                raise InputError(f"severities: {key!r} must be one of {', '.join(_LEVELS)}")
            named = _named(key, rules)
            if not named:
                raise InputError(f"severities: no rule is called {key!r}")
            if all(rule.fixed for rule in named) and level != "block":
                raise InputError(f"severities: {key!r} always blocks, and cannot be changed")
            if level == "redact" and not (named := list(filter(_is_redactable, named))):
                raise InputError(f"severities: {key!r} finds nothing that could be redacted")
            self.severities |= {rule.id: level for rule in named if not rule.fixed}


def specificity(key: str) -> tuple[bool, int, str]:
    """Sorts the key that wins last, whatever the order of the file."""
    return "*" not in key, len(key), key


def _named(key: str, rules: dict[str, Rule]) -> list[Rule]:
    if key in _KINDS:  # of results: what a user lets the model read says nothing about calls
        return [r for r in rules.values() if r.kind == key[5:] and r.dimension in DIMENSIONS]
    if key in rules:
        return [rules[key]]
    return [rule for rule in rules.values() if fnmatchcase(rule.id, key)]


def _is_redactable(rule: Rule) -> bool:
    return rule.kind in REDACTABLE and rule.dimension in DIMENSIONS  # a result, and not a call


def _is_plain_function(check: Any) -> bool:
    from inspect import iscoroutinefunction

    return callable(check) and not any(map(iscoroutinefunction, (check, type(check).__call__)))


def forbidden_patterns(patterns: Sequence[str]) -> list[tuple[Rule, str]]:
    if not isinstance(patterns, list | tuple):
        raise InputError("forbidden_patterns must be a list of patterns")
    named = ((f"forbidden_patterns[{n}]", pattern) for n, pattern in enumerate(patterns))
    return [(FORBIDDEN, user_pattern(pattern, name, "(?i)")) for name, pattern in named]


def _contracts(wanted: Schema) -> list[Contract]:
    schemas = [] if wanted.schema is None else [wanted.schema]
    if wanted.fields:
        types = {name: {"type": f.type} for name, f in wanted.fields.items() if f.type}
        required = [name for name, field in wanted.fields.items() if field.required]
        schemas.append({"type": "object", "properties": types, "required": required})
    return [contract_of(schema) for schema in schemas or ([True] if wanted.require_json else [])]
