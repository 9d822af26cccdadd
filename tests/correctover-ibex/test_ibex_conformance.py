"""Ibex's published vectors, and the answers of its reference implementation."""

import json

import jsonschema
import pytest

from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    VerificationRequest,
    VerifierDepth,
    build_action_envelope,
    build_audit_link,
    build_guardrail_decision,
    build_outcome_link,
    canonical_action_id,
    canonical_decision_id,
    evaluate_transition_record,
    hashed_identity,
    sha256_jcs,
    validate_action_envelope_v1,
)
from counterfoil_core import InputError
from planted import AWS_KEY


@pytest.fixture
def ibex(shared_data):
    def load(name):
        text = (shared_data / "ibex" / name).read_text(encoding="utf-8")
        return list(map(json.loads, text.splitlines())) if name.endswith("l") else json.loads(text)

    return load


def answer(function, *arguments):
    try:
        return function(*arguments)
    except InputError:
        return "malformed"


def test_the_published_envelope_has_its_published_id(ibex):
    vector = ibex("action-envelope-v1.json")
    members = {name: value for name, value in vector["preimage"].items() if name != "@context"}
    assert build_action_envelope(**members) == vector["preimage"]
    assert canonical_action_id(vector["preimage"]) == vector["id"]


def test_every_envelope_case_gets_ibexs_answer(ibex):
    for case in ibex("envelope-cases.jsonl"):
        assert answer(canonical_action_id, case["envelope"]) == case["expect"]
        assert bool(validate_action_envelope_v1(case["envelope"])) == (
            case["expect"] == "malformed"
        )


def test_every_decision_case_gets_ibexs_answer(ibex):
    for case in ibex("decision-cases.jsonl"):
        assert answer(canonical_decision_id, case["action_id"], case["decision"]) == case["expect"]


def test_every_transition_case_gets_ibexs_answer(ibex):
    for case in ibex("transition-cases.jsonl"):
        got = answer(evaluate_transition_record, case["record"])
        if got != "malformed":
            got["axes"] = {name: axis["status"] for name, axis in got["axes"].items()}
            del got["schema_version"], got["transition_id"]
        assert got == case["expect"], case["record"]


def test_the_published_chain_has_its_published_ids(ibex):
    chain = ibex("verifiable-action-chain-v1.json")
    action_id = sha256_jcs(chain["action"]["preimage"])
    decision_id = canonical_decision_id(action_id, chain["decision"]["source_record"])
    outcome = build_outcome_link(decision_id, chain["execution_outcome"]["payload"])
    audit = build_audit_link(outcome["id"], chain["audit_record"]["payload"])
    parts = ["action", "decision", "execution_outcome", "audit_record"]
    assert [action_id, decision_id, outcome["id"], audit["id"]] == [chain[p]["id"] for p in parts]


def test_a_request_can_match_the_crewai_vector(ibex):
    vector = ibex("crewai-action-envelope-v1.json")
    hook = vector["hook_context"]
    request = VerificationRequest(
        hook["tool_name"],
        hook["tool_input"],
        "sent",
        tool_identity=hashed_identity("crewai-tool", hook["tool_name"]),
        caller_identity=hashed_identity("crewai-agent", hook["agent_role"]),
    )
    verifier = CorrectoverIbexVerifier(CorrectoverIbexConfig(**vector["adapter_config"]))
    assert verifier.verify(request).action_id == vector["action_id"]


@pytest.mark.parametrize("depth", list(VerifierDepth))
@pytest.mark.parametrize(
    ("output", "ruling"),
    [
        ("sunny", "ALLOW"),
        ("TODO", "DEFER"),
        ('{"error": "no such city"}', "SOFT_BLOCK"),
        (AWS_KEY, "HARD_BLOCK"),
    ],
)
def test_results_pass_ibexs_schemas_and_their_ids_recompute(ibex, depth, output, ruling):
    request = VerificationRequest("Get Weather", {"city": "Oslo"}, output, tool_call_id="é 1")
    result = CorrectoverIbexVerifier().verify(
        request, depth=depth, authorization_deadline="2999-01-01T00:00:00Z"
    )
    jsonschema.validate(result.envelope, ibex("action-envelope-v1.schema.json"))
    jsonschema.validate(result.decision, ibex("guardrail-decision.schema.json"))
    assert (result.decision["decision"], result.decision["verifier_depth"]) == (ruling, depth)
    assert canonical_action_id(result.envelope) == result.action_id
    assert canonical_decision_id(result.action_id, result.decision) == result.decision_id

    members = {k: v for k, v in result.decision.items() if k not in ("decision_id", "action_id")}
    rebuilt = build_guardrail_decision(result.action_id, **members | {"retry_policy": "NEVER"})
    jsonschema.validate(rebuilt, ibex("guardrail-decision.schema.json"))


def test_a_decision_cannot_be_built_with_a_use_above_its_depth():
    result = CorrectoverIbexVerifier().verify(VerificationRequest("add", {}, "5"), depth="D3")
    members = {k: v for k, v in result.decision.items() if k not in ("decision_id", "action_id")}
    with pytest.raises(InputError, match="D2 may not grant EXTERNAL_CERTIFICATION"):
        build_guardrail_decision(result.action_id, **members | {"verifier_depth": "D2"})


def test_a_link_refuses_a_float_as_ibex_does():
    with pytest.raises(InputError, match="no float"):
        build_outcome_link("sha256:" + "0" * 64, {"paid": [{"usd": 1.5}]})
