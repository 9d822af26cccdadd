import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from correctover_crewai import VerificationRequest
from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    build_audit_link,
    build_outcome_link,
    build_transition_record,
    canonical_action_id,
    evaluate_transition_record,
    sha256_jcs,
)
from counterfoil_core import InputError, Ledger, LedgerError, SigningKey
from ibex_examples import LIMIT, Call
from json_lines import verified_records
from planted import AWS_KEY

VERIFIER = CorrectoverIbexVerifier()
ALLOWED, BLOCKED, DOUBTED = (
    VerificationRequest("step", {}, output) for output in ("5", f"Error: bad {AWS_KEY}", "TODO")
)


def test_the_published_quick_start_is_allowed():
    config = CorrectoverIbexConfig(
        caller_identity="agent:qa", resource_scope="workspace:production", min_confidence=0.7
    )
    request = VerificationRequest(
        tool_name="search_web",
        tool_input={"query": "AI safety standards"},
        tool_output="AI safety is a field of computer science...",
        agent_role="Researcher",
        task_description="Search for AI safety info",
        provider_name="openai",
        model_name="gpt-4",
    )
    result = CorrectoverIbexVerifier(config).verify(request)
    assert (result.ibex_decision, result.verdict.confidence) == ("ALLOW", 1)
    assert result.envelope["args_digest"] == sha256_jcs(request.tool_input)
    assert result.envelope["caller_identity"] == "agent:qa"
    assert len(result.verdict.dimensions) == 6


@given(
    st.sets(
        st.text() | st.sampled_from(["Get Weather", "getWeather", "getweather", "天气"]), min_size=2
    )
)
def test_any_tool_name_gives_a_valid_envelope_of_its_own(names):
    names |= {VERIFIER.freeze(name, {}).envelope["tool_identity"] for name in names}
    results = [VERIFIER.verify(VerificationRequest(name, {}, "5")) for name in names]
    assert len({result.action_id for result in results}) == len(names)
    assert all(canonical_action_id(result.envelope) == result.action_id for result in results)


@pytest.mark.parametrize("by_id", [False, True])
def test_only_the_frozen_action_is_allowed(by_id):
    arguments = {"usd": 5}
    frozen = VERIFIER.freeze("pay", arguments, caller_identity="agent:a")
    action = frozen.action_id if by_id else frozen

    def verify(tool="pay", caller="agent:a"):
        request = VerificationRequest(tool, arguments, "paid", caller_identity=caller)
        return VERIFIER.verify(request, action=action)

    assert verify().passed
    assert (verify().action_id, verify().envelope) == (frozen.action_id, frozen.envelope)
    assert verify(tool="refund").ibex_decision == verify(caller="agent:b").ibex_decision == "BLOCK"
    arguments["usd"] = 500
    assert verify().decision["decision"] == "HARD_BLOCK"


def test_a_frozen_deadline_cannot_be_outlived_or_extended():
    action = VERIFIER.freeze("step", {}, authorization_deadline="2020-01-01T00:00:00Z")
    assert VERIFIER.verify(ALLOWED, action=action).findings[0].rule == "latency.deadline_expired"
    later = VERIFIER.verify(ALLOWED, action=action, authorization_deadline="2999-01-01T00:00:00Z")
    assert later.ibex_decision == "BLOCK"
    assert not VERIFIER.verify(ALLOWED, action=action.action_id).passed


def test_a_callers_args_digest_goes_into_the_envelope():
    digest = sha256_jcs("elsewhere")
    [result] = VERIFIER.verify_batch([ALLOWED], args_digests=[digest], depth="D1")
    assert (result.envelope["args_digest"], result.decision["verifier_depth"]) == (digest, "D1")
    assert result.action_id == VERIFIER.verify(ALLOWED, args_digest=digest).action_id
    with pytest.raises(InputError, match="2 requests and 1 args_digests"):
        VERIFIER.verify_batch([ALLOWED] * 2, args_digests=[digest])


@pytest.mark.parametrize(
    ("name", "value"),
    [("depth", "D9"), ("args_digest", 'x"'), ("authorization_deadline", "soon"), ("action", "")],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(InputError, match=name):
        VERIFIER.verify(ALLOWED, **{name: value})


def test_links_follow_the_decision():
    result = VERIFIER.verify(ALLOWED)
    outcome = build_outcome_link(result.decision_id, {"status": "used"})
    assert result.outcome_link({"status": "used"}) == outcome
    assert result.audit_link({"status": "used"}, "kept") == build_audit_link(outcome["id"], "kept")


FAULTS = [
    {"latency_ms": 150},
    {"token_usage": {"total": -1}},
    {"is_error": True},
    {"finish_reason": "length"},
    {"forbidden_patterns": ["5"]},
]
LEVELS = st.sampled_from(["block", "escalate", "warn", "off"])


@given(st.lists(st.sampled_from(FAULTS)), st.sampled_from(FAULTS), LEVELS, LEVELS, st.floats(0, 1))
def test_one_more_fault_never_gives_a_milder_decision(faults, another, cost, integrity, least):
    config = {
        "latency_rules": {"warn_ms": 100},
        "severities": {"cost.*": cost, "integrity.*": integrity},
        "min_confidence": least,
    }
    request = {name: value for fault in faults for name, value in fault.items()}
    before = Call("5", config=config, request=request).result()
    after = Call("5", config=config, request=request | another).result()
    rank = ["ALLOW", "ESCALATE", "BLOCK"].index
    assert rank(after.ibex_decision) >= rank(before.ibex_decision)
    assert after.verdict.confidence <= before.verdict.confidence


def test_low_confidence_escalates():
    assert Call("").result().passed
    doubted = Call("", config={"min_confidence": 0.9}).result()
    assert (doubted.ibex_decision, doubted.decision["reason_code"]) == (
        "ESCALATE",
        "low_confidence",
    )


def test_a_result_says_whether_its_output_may_be_shown():
    def facts(call):
        result = call.result()
        return result.passed, result.tool_failed, result.safe_to_show, result.fully_scanned

    assert facts(Call("Error: no such city")) == (False, True, True, True)
    assert facts(Call(ValueError(AWS_KEY))) == (False, True, False, True)
    assert facts(Call(AWS_KEY, config={"severities": {"*": "warn"}})) == (True, False, False, True)
    assert facts(Call(AWS_KEY, request={"answered": False})) == (False, False, False, True)
    too_large = Call("A" * (LIMIT + 1), config={"severities": {"*": "off"}})
    assert facts(too_large) == (False, False, False, False)


@pytest.mark.parametrize(
    ("requests", "status"),
    [
        ([ALLOWED, ALLOWED], "VERIFIED"),
        ([ALLOWED, BLOCKED, DOUBTED], "RECALIBRATE"),
        ([ALLOWED, DOUBTED], "IN_PROGRESS"),
    ],
)
def test_a_workflow_is_as_good_as_its_worst_step(requests, status):
    record = build_transition_record(
        transition_id="workflow-001",
        results=VERIFIER.verify_batch(requests),
        intent_statement="Complete multi-step research task",
        origin="correctover",
        destination="verified",
    )
    evaluation = evaluate_transition_record(record)
    assert (evaluation["status"], evaluation["issues"]) == (status, [])


def test_a_workflows_times_come_from_its_results():
    before = time.time_ns()
    result = VERIFIER.verify(VerificationRequest("step", {}, "5", latency_ms=2000))
    times = build_transition_record("flow", [result])["time"]
    assert before <= times["result_observed_ns"] == result.checked_ns <= time.time_ns()
    assert times["action_started_ns"] == result.checked_ns - 2 * 10**9
    late = build_transition_record("flow", [result], deadline_ns=result.checked_ns - 1)
    assert evaluate_transition_record(late)["status"] == "RECALIBRATE"
    with pytest.raises(InputError, match="at least one result"):
        build_transition_record("flow", [])


def test_each_verdict_is_a_receipt_without_the_output(tmp_path):
    key, path = SigningKey.generate(), tmp_path / "ledger.jsonl"
    with Ledger(path, key) as ledger, ThreadPoolExecutor(4) as pool:
        verifier = CorrectoverIbexVerifier(ledger=ledger)
        results = verifier.verify_batch([ALLOWED, BLOCKED, DOUBTED])
        results += pool.map(verifier.verify, [BLOCKED] * 8)
    records = verified_records(path, key.public_key)
    assert [record["kind"] for record in records[:3]] == ["action", "correction", "unknown"]
    assert records[1]["metadata"]["rules"] == ["integrity.error_message", "integrity.secret_aws"]
    assert len(records) == 11
    for result in results:
        assert records[result.receipt.seq]["metadata"]["decision_id"] == result.decision_id
    assert AWS_KEY not in path.read_text()


def test_a_deadline_beside_a_permit_is_refused_and_not_ignored():
    permit = VERIFIER.run().authorize(ALLOWED.tool_name, ALLOWED.tool_input)
    with pytest.raises(InputError, match="takes no authorization_deadline"):
        VERIFIER.verify(ALLOWED, action=permit, authorization_deadline="2001-01-01T00:00:00Z")


def test_there_is_no_result_without_its_receipt(tmp_path):
    verifier = CorrectoverIbexVerifier(ledger=Ledger(tmp_path, SigningKey.generate()))
    with pytest.raises(LedgerError):
        verifier.verify(ALLOWED)
