import copy
import datetime
import json
from dataclasses import replace

import pydantic
import pytest

from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    CustomRule,
    VerificationRequest,
    export_proof,
    recompute_proof,
)
from counterfoil_core import InputError
from ibex_examples import EXAMPLES, RESULT_RULES, Call


def proof_of(call):
    request = VerificationRequest(call.tool, call.input, call.output, **call.request)
    return json.loads(json.dumps(export_proof(request, call.result())))


class Reply(pydantic.BaseModel):
    n: int


@pytest.mark.parametrize("rule", [rule.id for rule in RESULT_RULES if rule.kind != "unchecked"])
def test_the_proof_of_every_rule_recomputes(rule):
    again = recompute_proof(proof_of(EXAMPLES[rule][0]))
    assert again.ok, again.faults
    assert rule in {finding.rule for finding in again.result.findings}


@pytest.mark.parametrize(
    "call",
    [
        Call(b"\xff\xfe", input={"when": datetime.date(2026, 1, 1), 1: float("nan")}),
        Call("half \ud83d", input=("a", 2**70)),
        Call(KeyError("a"), request={"timestamp": datetime.datetime(2026, 1, 1)}),
        Call(Reply(n=1), request={"token_usage": {"total": 5, "raw": object()}}),
        Call({"n": "x"}, request={"expected_output_schema": Reply}),
        Call({}, config={"tools": {"bash": {"schema_rules": {"schema": Reply}}}}),
    ],
)
def test_a_proof_carries_values_that_json_lacks(call):
    assert recompute_proof(proof_of(call)).faults == ()


def edits(value):
    """Every value that differs from this one by one change, addition or removal."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for edit in edits(value[key]):
                changed = copy.copy(value)
                changed[key] = edit
                yield changed
            changed = copy.copy(value)
            del changed[key]
            yield changed
        yield value | {"extra": 1} if isinstance(value, dict) else [*value, "extra"]
    elif isinstance(value, str):
        yield from (
            value + "x",
            value[:-1] + "3",
            value.replace("20", "21", 1),
            value.upper(),
            None,
        )
    else:
        yield from (not value, (value or 0) + 1, "x")


def test_any_edit_to_a_proof_is_caught():
    config = {
        "severities": {"structure.empty": "off"},
        "rules": [{"id": "cost.mine", "summary": "Mine.", "pattern": "zebra"}],
        "tools": {"other": {"latency_rules": {"max_ms": 5}}},
    }
    request = {"latency_ms": 12.5, "token_usage": {"total": 3}, "tool_call_id": "call_1"}
    terms = {"authorization_deadline": "2099-01-01T00:00:00Z"}
    proof = proof_of(Call("Error: boom", config=config, request=request, verify=terms))
    edited = [edit for edit in edits(proof) if edit != proof]
    assert recompute_proof(proof)
    assert len(edited) > 400
    assert [edit for edit in edited if recompute_proof(edit)] == []


def test_the_proof_hash_binds_the_call_and_the_whole_policy_and_not_the_time():
    call = Call("5")
    others = [
        replace(call, output="6"),
        replace(call, input={}),
        replace(call, request={"model_name": "m"}),
        replace(call, config={"tools": {"unused": {"min_confidence": 0.1}}}),
        replace(call, input={}, verify={"args_digest": call.result().envelope["args_digest"]}),
    ]
    assert len({c.result().verdict.proof_hash for c in [call, call, *others]}) == 1 + len(others)


def test_a_rule_in_python_must_be_supplied_to_recompute():
    config = {"rules": [CustomRule("cost.mine", "Mine.", check=lambda request: True)]}
    proof = proof_of(Call("5", config=config))
    assert "written in Python" in recompute_proof(proof).faults[0]
    assert recompute_proof(proof, config=CorrectoverIbexConfig(**config))
    assert not recompute_proof(proof, config=CorrectoverIbexConfig())


def test_a_proof_is_only_exported_for_the_request_that_was_checked():
    result = CorrectoverIbexVerifier().verify(VerificationRequest("add", {}, "5"))
    with pytest.raises(InputError, match="not the request that was checked"):
        export_proof(VerificationRequest("add", {}, "6"), result)


def test_a_proof_with_an_unlimited_budget_recomputes():
    call = Call("ok", request={"latency_ms": 60_000, "max_allowed_latency_ms": float("inf")})
    assert call.result().passed
    assert recompute_proof(proof_of(call)).ok
