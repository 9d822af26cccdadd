"""The action guard."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterfoil_core import InputError
from shield_server import TEXT, hosted
from veroq_agentmesh import Finding, Findings, ShieldActionGuard, ShieldEvaluator


@pytest.mark.parametrize(
    ("score", "action", "allowed"),
    [
        (500, "read", True),
        (499, "read", False),
        (800, "publish", True),
        (799, "publish", False),
        (1000, "delete", False),
        (float("nan"), "read", False),
        (5000, "read", False),
        ("900", "read", False),
    ],
)
def test_trust_is_held_against_the_actions_threshold(score, action, allowed):
    result = ShieldActionGuard(500, {"publish": 800}, ["delete"]).check("did:a", score, action)
    assert result.allowed is result["allowed"] is bool(result) is allowed


def test_800_times_057_is_456(shield, online):
    shield.script(hosted(0.57, "supported"))
    result = ShieldActionGuard(shield_evaluator=online).check_with_verification("a", 800, "b", TEXT)
    assert result.effective_score == 456
    assert json.loads(json.dumps(result))["shield_report"]["trust_score"] == 0.57


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_scores_scale_as_decimals_do(base, thousandths):
    class Fixed:
        name = "fixed"

        def check(self, request):
            return Findings([Finding(request.text, "supported", 1)], score=thousandths / 1000)

    evaluator = ShieldEvaluator(backend=Fixed())
    result = ShieldActionGuard(0, shield_evaluator=evaluator).check_with_verification(
        "a", base, "b", TEXT
    )
    assert result.effective_score == base * thousandths // 1000
    assert evaluator.evaluate(TEXT).to_policy_context()["trust_score"] == thousandths


def test_a_contradiction_denies_even_above_the_threshold(online):
    result = ShieldActionGuard(shield_evaluator=online).check_with_verification("a", 900, "b", TEXT)
    assert (result.allowed, result.effective_score) == (False, 657)


def test_an_action_that_is_denied_anyway_sends_no_text(shield, online):
    guard = ShieldActionGuard(blocked_actions=["delete"], shield_evaluator=online)
    assert "blocked" in guard.check_with_verification("a", 900, "delete", TEXT).reason
    assert not shield.calls


def test_a_guard_that_cannot_check_denies_and_says_why():
    result = ShieldActionGuard().check_with_verification("a", 900, "b", TEXT)
    assert not result.allowed
    assert "VEROQ_API_KEY" in result.reason


@pytest.mark.parametrize(("figure", "allowed"), [("$2,100 million", True), ("$2.4B", False)])
def test_the_guard_takes_sources(figure, allowed):
    guard = ShieldActionGuard(shield_evaluator=ShieldEvaluator(model=None))
    result = guard.check_with_verification(
        "a", 900, "publish", f"Revenue was {figure}.", sources=["Revenue was $2.1B, up 12%."]
    )
    assert result.allowed is allowed


def test_the_log_keeps_the_latest_decisions_and_cannot_be_changed_from_outside():
    guard = ShieldActionGuard(max_log_entries=2)
    for action in "abc":
        guard.check("did:a", 100, action)["allowed"] = True
    guard.get_log()[0]["allowed"] = True
    assert [(e.action, e.allowed) for e in guard.get_log()] == [("b", False), ("c", False)]


@pytest.mark.parametrize(
    "settings",
    [
        {"blocked_actions": "delete"},
        {"min_trust_score": float("nan")},
        {"sensitive_actions": {"publish": "800"}},
    ],
)
def test_a_setting_that_would_let_actions_through_is_refused(settings):
    with pytest.raises(InputError):
        ShieldActionGuard(**settings)
