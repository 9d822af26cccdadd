import copy
import datetime
import json
import operator
import re
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Annotated

import pydantic
import pytest

from correctover_ibex import (
    RULES_VERSION,
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    CustomRule,
    VerificationRequest,
    export_proof,
    recompute_proof,
)
from counterfoil_core import InputError, Ledger, SigningKey, content_id
from ibex_examples import EXAMPLES, RESULT_RULES, Call
from json_lines import values_in
from places import RELEASED, ROOT
from planted import AWS_KEY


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


STORED = values_in(RELEASED / "verdict-proofs.jsonl")


def test_a_released_proof_says_which_rules_judged_it_and_whether_todays_agree():
    again = recompute_proof(STORED[1])
    assert (again.ok, again.rules_version, again.agrees) == (True, STORED[1]["rules_version"], True)
    assert again.rules_version != RULES_VERSION
    assert again.result.verdict.proof_hash == STORED[1]["result"]["verdict"]["proof_hash"]


@pytest.mark.parametrize("number", [1, 8, 9, 13])
def test_any_edit_to_a_released_proof_is_caught(number):
    proof = STORED[number]
    assert [edit for edit in edits(proof) if edit != proof and recompute_proof(edit)] == []


def test_a_released_proof_is_held_to_the_policy_that_is_given():
    own = CorrectoverIbexConfig.from_dict(STORED[8]["policy"])
    assert recompute_proof(STORED[8], config=own)
    assert not recompute_proof(STORED[8], config=CorrectoverIbexConfig())


def test_a_proof_holds_when_later_rules_would_decide_otherwise(monkeypatch):
    proof = proof_of(Call("Error: boom"))
    monkeypatch.setattr("correctover_ibex._proofs.recompute.RULES_VERSION", "later")
    monkeypatch.setattr("correctover_ibex._engine.checks.reports.check", lambda *_: [])
    again = recompute_proof(proof)
    assert (again.ok, again.agrees, again.today.ibex_decision) == (True, False, "ALLOW")
    assert [edit for edit in edits(proof) if edit != proof and recompute_proof(edit)] == []


def test_a_proof_carries_what_was_attached_and_declared():
    tool = {"annotations": {"readOnlyHint": True}, "outputSchema": {"maximum": 1.0}}
    call = Call("5", request={"attached": [{"a": AWS_KEY}], "tool_definition": tool})
    again = recompute_proof(proof_of(call))
    assert again.ok and not again.result.safe_to_show


def test_the_proof_hash_is_what_the_manual_says():
    proof = proof_of(Call("Error: boom", request={"latency_ms": 1.5}))
    request, terms, result = proof["request"], proof["terms"], proof["result"]
    page = (ROOT / "docs" / "proofs.md").read_text(encoding="utf-8")
    context = re.findall(r"`(\w+)`", re.search(r"\| The context: (.*)", page)[1])
    covered = [proof["rules_version"], content_id(proof["policy"]), result["action_id"]]
    covered += [terms["authorized_action_id"], terms["args_digest"], request["tool_name"]]
    covered += [content_id(request["tool_input"]), sha256(b"Error: boom").hexdigest()]
    covered += [request[name] for name in context]
    covered += [None, None, None, "identity integrity latency structure"]
    for finding in result["verdict"]["findings"]:
        covered.append([finding[name] for name in ("rule", "severity", "where", "kind", "message")])
    assert content_id(covered) == result["verdict"]["proof_hash"]


def test_a_receipt_confirms_no_guess_and_the_proof_ties_to_it(tmp_path):
    request = VerificationRequest("unlock", {"pin": 123456}, "open")
    with Ledger(tmp_path / "l.jsonl", SigningKey.generate()) as ledger:
        result = CorrectoverIbexVerifier(ledger=ledger).verify(request)
    written, guess = (tmp_path / "l.jsonl").read_text(), CorrectoverIbexVerifier().verify(request)
    for digest in (guess.action_id, guess.decision_id, guess.verdict.proof_hash, result.salt):
        assert digest not in written
    proof = export_proof(request, result)
    assert recompute_proof(proof).result.verdict.proof_hash in written
    assert sha256(f"{proof['terms']['salt']}:{guess.action_id}".encode()).hexdigest() in written


def over(limit):
    return lambda request: len(request.tool_output) > limit


def model_over(limit):
    check = pydantic.AfterValidator(lambda n: n if n > limit else int("no"))
    return pydantic.create_model("Reply", n=(Annotated[int, check], ...))


def test_the_policys_digest_binds_its_code():
    def digest(**config):
        return content_id(CorrectoverIbexConfig(**config).to_dict())

    checks = [over(1), over(2), lambda request: True, lambda request: False, over(1)]
    checks += [partial(operator.eq, 1), partial(operator.eq, 2)]
    digests = [digest(rules=[CustomRule("cost.a", "A.", check=check)]) for check in checks]
    assert len(set(digests)) == 6 and digests[0] == digests[4]
    models = [digest(schema_rules={"schema": model_over(limit)}) for limit in (1, 2, 1)]
    assert models[0] == models[2] != models[1]
