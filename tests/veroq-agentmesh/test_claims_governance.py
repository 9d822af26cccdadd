"""Reports in the real Agent Governance Toolkit, with the published adapter's worked figures."""

import pytest
from agent_os import policies
from agent_os.content_governance import (
    ContentDimension,
    ContentQualityEvaluator,
    ContentQualityRule,
    QualityGate,
)
from agentmesh.governance import AuditLog
from agentmesh.governance.policy_evaluator import PolicyEvaluator as TrustEvaluator
from agentmesh.governance.trust_policy import TrustDefaults, TrustPolicy

from shield_server import TEXT, Reply, hosted
from veroq_agentmesh import ShieldActionGuard, ShieldAuditEntry, ShieldContentReport

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
OUTCOMES = pytest.mark.parametrize(
    ("reply", "allowed"),
    [
        (hosted(0.9, "supported"), True),
        (hosted(0.73, "supported", "supported", "contradicted"), False),
        (Reply({}, 503), False),
    ],
)


def test_073_gives_730_and_scales_900_to_657(online):
    report = online.evaluate(TEXT, agent_id="did:mesh:researcher", content_id="response-001")
    assert isinstance(report, ShieldContentReport)
    assert all(isinstance(entry, ShieldAuditEntry) for entry in report.audit_entries)
    assert (report.trust_score, report.passed) == (0.73, False)
    assert report.scores == {"accuracy": 0.73, "completeness": 1.0, "consistency": 2 / 3}
    context = report.to_policy_context()
    assert (context["trust_score"], context["claims_contradicted"]) == (730, 1)
    assert context["receipt_ids"] == ["r1", "r2", "r3"]
    guard = ShieldActionGuard(500, sensitive_actions={"publish": 800}, shield_evaluator=online)
    result = guard.check_with_verification(
        agent_did="did:mesh:writer", agent_trust_score=900, action="publish", output_text=TEXT
    )
    assert "657 is below threshold 800" in result.reason


def test_the_policy_context_has_the_same_flat_keys_after_an_outage(shield, online):
    working = online.evaluate(TEXT).to_policy_context()
    shield.script(Reply({}, 503))
    failed = online.evaluate(TEXT).to_policy_context()
    assert {k: type(v) for k, v in failed.items()} == {k: type(v) for k, v in working.items()}
    assert {type(value) for value in failed.values()} <= {int, float, bool, str, list}
    assert failed["verification_errored"]


@OUTCOMES
def test_quality_gates_act_on_the_scores(shield, online, reply, allowed):
    shield.script(reply)
    gates = ContentQualityEvaluator()
    for dimension, threshold, gate in [
        (ContentDimension.ACCURACY, 0.8, QualityGate.FAIL),
        (ContentDimension.CONSISTENCY, 0.9, QualityGate.WARN),
    ]:
        gates.add_rule(
            ContentQualityRule(
                name=dimension.value, dimension=dimension, threshold=threshold, gate=gate
            )
        )
    scores = online.evaluate_to_quality_scores(TEXT)
    outcome = gates.evaluate("agent", "text", {ContentDimension(k): v for k, v in scores.items()})
    assert outcome.passed is allowed
    assert len(outcome.warnings) == len(outcome.failures) == (not allowed)


@OUTCOMES
@pytest.mark.parametrize(
    ("field", "operator", "value"),
    [("trust_score", "lt", 800), ("consistency", "lt", 0.9), ("verification_passed", "eq", False)],
)
def test_a_deny_rule_matches(shield, online, reply, allowed, field, operator, value):
    shield.script(reply)
    condition = {"field": field, "operator": operator, "value": value}
    document = policies.PolicyDocument(
        rules=[{"name": "untrue", "condition": condition, "action": "deny"}],
        defaults={"action": "allow"},
    )
    context = online.evaluate(TEXT).to_policy_context()
    assert policies.PolicyEvaluator([document]).evaluate(context).allowed is allowed


@OUTCOMES
def test_a_trust_policys_minimum_applies(shield, online, reply, allowed):
    shield.script(reply)
    policy = TrustPolicy(name="minimum", defaults=TrustDefaults(min_trust_score=800))
    context = online.evaluate(TEXT).to_policy_context()
    assert TrustEvaluator([policy]).evaluate(context).allowed is allowed


def test_entries_go_into_an_audit_log_that_verifies(online):
    log = AuditLog()
    for entry in online.evaluate(TEXT).audit_entries:
        log.log("claim_check", "did:mesh:a", "say", data=entry.to_dict(), outcome=entry.verdict)
    assert log.verify_integrity() == (True, None)
    kept = log.get_entries_for_agent("did:mesh:a")
    assert [entry.data["receipt_id"] for entry in kept] == ["r1", "r2", "r3"]
