"""The policy for a coding agent: the user's, over defaults that let it see its own errors."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, Self

from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._policy.tables import flat_severities, parse
from correctover_ibex._rules.catalogue import RESULT_RULES

# A failing test is what the agent has to read, and a file with one key in it is still of use.
_BY_KIND = {"error": "warn", "quality": "warn", "secret": "redact"}
# These fire only where a policy asks for them, so they keep their force.
_ASKED_FOR = (
    "schema.",
    "structure.wrong_format",
    "structure.missing_key",
    "structure.too_short",
    "structure.too_long",
    "latency.over_budget",
    "cost.total_tokens",
    "cost.input_tokens",
    "cost.output_tokens",
    "cost.money",
)


class _AgentConfig(CorrectoverIbexConfig):
    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        given = flat_severities(parse(data.get("severities", {}), dict[str, Any], "severities"))
        # Warnings must not add up to a hold: one failed build can break five rules.
        data = {"min_confidence": 0, **data, "severities": _defaults(given) | given}
        return super().from_dict(data)


def config_from(path: str | None) -> CorrectoverIbexConfig:
    return _AgentConfig.from_toml(path) if path else _AgentConfig.from_dict({})


def _defaults(given: dict[str, str]) -> dict[str, str]:
    return {
        rule.id: _BY_KIND[rule.kind]
        for rule in RESULT_RULES
        if rule.kind in _BY_KIND
        and not rule.id.startswith(_ASKED_FOR)
        and not any(key == f"kind:{rule.kind}" or fnmatchcase(rule.id, key) for key in given)
    }
