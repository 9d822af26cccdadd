"""What a policy can say on results."""

import json
import pickle

import pytest

from correctover_crewai import VerificationRequest
from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    CustomRule,
)
from counterfoil_core import InputError
from ibex_examples import Call, broken
from planted import AWS_KEY

POLICY = """\
# Zoë's policy
min_confidence = 0.5

[severities]
"integrity.secret_aws" = "escalate"
"integrity.*" = "warn"
structure.empty = "block"

[latency_rules]
max_ms = 100
warn_ms = 50

[integrity_rules]
forbidden_patterns = ["orca"]

[[rules]]
id = "integrity.internal_host"
summary = "An internal host is named."
pattern = '\\.corp\\b'

[tools.slow]
latency_rules = { max_ms = 900 }
severities = { "integrity.*" = "block", "integrity.secret_aws" = "off" }
integrity_rules = { forbidden_patterns = ["kraken"] }
"""


@pytest.mark.parametrize("spell", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_policy_file_sets_severities_budgets_and_rules_for_all_tools_or_one(tmp_path, spell):
    (path := tmp_path / "policy.toml").write_bytes(spell(POLICY).encode())
    config = CorrectoverIbexConfig.from_toml(path)

    def found(tool, output, **request):
        result = CorrectoverIbexVerifier(config).verify(
            VerificationRequest(tool, {}, output, **request)
        )
        return {finding.rule.split(".")[1]: finding.severity for finding in result.findings}

    assert found("fast", AWS_KEY) == {"secret_aws": "escalate"}
    assert found("slow", AWS_KEY) == {}
    assert found("slow", "") == {"empty": "block"}
    assert found("fast", "db.corp") == {"internal_host": "warn"}
    assert found("slow", "db.corp") == {"internal_host": "block"}
    assert found("fast", "5", latency_ms=500) == {"over_budget": "block"}
    assert found("slow", "5", latency_ms=500) == {"slow": "warn"}
    assert found("slow", "5", latency_ms=500, max_allowed_latency_ms=400) == {
        "over_budget": "block"
    }
    assert found("slow", "Orca") == found("slow", "kraken") == {"forbidden_pattern": "block"}
    assert found("fast", "kraken") == {}
    assert CorrectoverIbexConfig.from_dict(config.to_dict()).to_dict() == config.to_dict()
    assert pickle.loads(pickle.dumps(config)) == config


def test_the_published_rule_settings_work():
    config = {
        "schema_rules": {"require_json": True, "fields": {"a": {"type": "string"}, "b": {}}},
        "identity_rules": {"min_similarity": 0.9},
    }
    assert [f.where for f in Call({"a": 1}, config=config).result().findings] == ["$.b", "$.a"]
    prose = Call(
        "Safety is the first concern of the engineer.", "search", {"query": "AI safety law"}, config
    )
    assert {f.rule for f in prose.result().findings} == {"schema.not_json", "identity.off_topic"}


def test_a_rule_in_python_sees_the_output_as_text():
    rule = CustomRule(
        "cost.refund", "Large.", "escalate", check=lambda r: json.loads(r.tool_output)["usd"] > 9
    )
    decisions = [Call({"usd": n}, config={"rules": [rule]}).result().ibex_decision for n in (9, 10)]
    assert decisions == ["ALLOW", "ESCALATE"]


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"min_confidenc": 1}, "min_confidenc"),
        ({"min_confidence": 2}, "min_confidence"),
        ({"caller_identity": "QA"}, "caller_identity"),
        ({"latency_rules": {"max": 1}}, "max"),
        ({"latency_rules": {"max_ms": float("nan")}}, "max_ms"),
        ({"tools": {"a": {"cost_rules": {"max_usd": "1"}}}}, "tool 'a'.*max_usd"),
        ({"severities": {"integrity.secret": "off"}}, "integrity.secret"),
        ({"severities": {"structure.empty": "fatal"}}, "structure.empty"),
        ({"severities": {"structure.too_large": "off"}}, "always blocks"),
        ({"integrity_rules": {"forbidden_patterns": ["(?=a)"]}}, r"forbidden_patterns\[0\]"),
        ({"integrity_rules": {"forbidden_patterns": "abc"}}, "forbidden_patterns"),
        ({"rules": [CustomRule("mine", "x", pattern="a")]}, "id"),
        ({"rules": [{"id": "cost.money", "summary": "x", "pattern": "a"}]}, "built-in"),
        ({"rules": [{"id": "cost.mine", "summary": "x"}]}, "pattern or a check"),
        ({"schema_rules": {"schema": {"type": "text"}}}, "JSON Schema"),
        ({"schema_rules": {"schema": {"$ref": "file:///schema.json"}}}, "never fetched"),
    ],
)
def test_a_bad_policy_is_refused_when_loaded_and_the_key_is_named(settings, named):
    with pytest.raises(InputError, match=named):
        CorrectoverIbexConfig.from_dict(settings)


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\bconfidential\b", "first\nconfidential"),
        (r"^\d{3}-\d\d$", "123-45"),
        (r"top\s+secret", "top\nsecret"),
        (r"C:\\new", r"C:\new"),
        ('"x" y', 'say "x" y'),
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        str,
        lambda text: {"a": [text]},
        lambda text: repr({"a": text}),
        lambda text: {"content": [{"type": "text", "text": json.dumps({"a": text})}]},
        lambda text: "{}\n" + json.dumps({"a": text}),
    ],
)
def test_a_users_pattern_matches_a_string_in_data_as_it_would_in_text(pattern, text, wrap):
    request = {"forbidden_patterns": [pattern]}
    assert "integrity.forbidden_pattern" in Call(wrap(text), request=request).broken()
    assert "integrity.forbidden_pattern" not in Call(wrap("a\nb"), request=request).broken()


async def never(request):
    return False


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"integrity_rules": {"forbidden_patterns": [r"\bпароль\b"]}}, "only ASCII"),
        ({"schema_rules": {"schema": {"name": "string"}}}, "no keyword"),
        ({"rules": [{"id": "cost.a", "summary": "A.", "pattern": p} for p in "ab"]}, "two rules"),
        ({"rules": [{"id": "cost.a", "summary": "A.", "check": never}]}, "not async"),
    ],
)
def test_a_policy_that_would_not_do_what_it_says_is_refused(config, cause):
    with pytest.raises(InputError, match=cause):
        Call("ok", config=config).result()


def test_every_table_that_matches_a_tool_applies_and_the_most_specific_wins():
    tools = {
        "mcp__a__x": {"latency_rules": {"max_ms": 50}},
        "mcp__*": {"latency_rules": {"max_ms": 5, "warn_ms": 1}},
    }
    slow = {"config": {"tools": tools}, "request": {"latency_ms": 10}}
    assert broken("5", "mcp__a__x", **slow) == {"latency.slow"}
    assert broken("5", "mcp__a__y", **slow) == {"latency.over_budget"}
    assert broken("5", "other", **slow) == set()
