"""The policy for a coding agent: the user's, over defaults that let it see its own errors."""

from dataclasses import replace
from fnmatch import fnmatchcase

from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._policy.tables import flat_severities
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


def config_from(path: str | None) -> CorrectoverIbexConfig:
    config = CorrectoverIbexConfig.from_toml(path) if path else CorrectoverIbexConfig()
    given = flat_severities(config.severities)
    # Warnings must not add up to a hold: one failed build can break five rules.
    is_default = config.min_confidence == CorrectoverIbexConfig.min_confidence
    confidence = 0 if is_default else config.min_confidence
    return replace(config, severities=_defaults(given) | given, min_confidence=confidence)


def _defaults(given: dict[str, str]) -> dict[str, str]:
    return {
        rule.id: _BY_KIND[rule.kind]
        for rule in RESULT_RULES
        if rule.kind in _BY_KIND
        and not rule.id.startswith(_ASKED_FOR)
        and not any(key == f"kind:{rule.kind}" or fnmatchcase(rule.id, key) for key in given)
    }
