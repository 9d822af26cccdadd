"""From a request, a policy and a time to a result. Nothing here reads a clock or a file."""

import time
from dataclasses import fields, replace
from functools import lru_cache
from hashlib import sha256
from operator import attrgetter
from typing import Any

from correctover_ibex._engine.decide import decide, decision_text
from correctover_ibex._engine.findings import findings_of, run_rules
from correctover_ibex._ibex.envelope import checked, envelope_text, identity_of_tool
from correctover_ibex._model.request import Terms, VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.verdict import Basis, VerificationVerdict, confidence_of
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._reading.output import digest_of, plain
from correctover_ibex._rules import budgets, schema
from correctover_ibex._rules.catalogue import RULES_VERSION
from correctover_ibex._rules.identity import ACTION_CHANGED
from counterfoil_core import CanonicalError, InputError, content_id, lossless

CONTEXT_FIELDS = [field.name for field in fields(VerificationRequest)[3:]]
_context_of = attrgetter(*CONTEXT_FIELDS)
_bound = attrgetter("rule", "severity", "where")
_SCHEMA = CONTEXT_FIELDS.index("expected_output_schema")


def envelope_of(
    policy: Policy,
    tool_name: str,
    tool_identity: str | None,
    caller: str | None,
    args_digest: str,
    deadline: str | None,
) -> tuple[bytes, str]:
    """An envelope's canonical bytes and its `action_id`."""
    if not isinstance(tool_name, str):
        raise InputError(f"tool_name must be text, not {type(tool_name).__name__}")
    text = envelope_text(
        identity_of_tool(tool_name)
        if tool_identity is None
        else checked("tool_identity", tool_identity),
        args_digest,
        policy.caller if caller is None else checked("caller_identity", caller),
        policy.scope,
        policy.version,
        None if deadline is None else checked("authorization_deadline", deadline),
    )
    return text, "sha256:" + sha256(text).hexdigest()


def normalized(request: VerificationRequest) -> tuple[VerificationRequest, str]:
    """The request as a proof can carry it, so that both get one verdict; and its input's ID."""
    if isinstance(request.tool_output, BaseException):
        request = replace(request, is_error=True)
    if request.token_usage is not None and type(request.token_usage) is not dict:
        request = replace(request, token_usage=plain(request.token_usage))
    try:
        return request, content_id(request.tool_input)
    except CanonicalError:
        request = replace(request, tool_input=lossless(request.tool_input))
        return request, content_id(request.tool_input)


def context_of(request: VerificationRequest) -> list[Any]:
    context = list(_context_of(request))
    if request.expected_output_schema is not None:
        context[_SCHEMA] = schema.described(request.expected_output_schema)
    return context


@lru_cache(maxsize=1)
def timestamp_of(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


def evaluate(
    request: VerificationRequest, policy: Policy, terms: Terms, now_ns: int
) -> IbexVerdictResult:
    request, input_id = normalized(request)
    name, deadline = request.tool_name, terms.authorization_deadline
    args = input_id if terms.args_digest is None else checked("args_digest", terms.args_digest)
    envelope, action_id = envelope_of(
        policy, name, request.tool_identity, request.caller_identity, args, deadline
    )
    issued_at = timestamp_of(now_ns // 1_000_000_000)

    tool = policy.for_tool(name)
    call = run_rules(request, tool)
    if terms.authorized_action_id not in (None, action_id):
        call.flag(ACTION_CHANGED, "action_id")
    if deadline is not None and issued_at >= deadline:
        call.flag(budgets.DEADLINE_EXPIRED, "authorization_deadline")
    findings = findings_of(call) if call.flags else ()
    confidence = confidence_of(findings) if findings else 1.0

    facts = [name, input_id, sha256(call.text).hexdigest(), *context_of(request)]
    held_to = [action_id, terms.authorized_action_id, terms.args_digest]
    if terms.salt is not None:
        held_to.append(terms.salt)
    verdict = VerificationVerdict(
        decide(findings, confidence, tool) if findings else "ALLOW",
        confidence,
        findings,
        digest_of([RULES_VERSION, policy.digest, *held_to, *facts, *map(_bound, findings)]),
        terms.depth,
        issued_at,
        Basis(policy, terms, facts, call.checked),
    )
    decision = decision_text(
        action_id,
        verdict.ibex_decision,
        findings,
        verdict.proof_hash,
        terms.depth,
        issued_at,
        policy,
    )
    return IbexVerdictResult(
        name,
        request.tool_call_id,
        action_id,
        "sha256:" + sha256(decision).hexdigest(),
        verdict,
        terms.authorized_action_id,
        max(now_ns - call.elapsed_ns, 0),
        now_ns,
        envelope,
        decision,
    )
