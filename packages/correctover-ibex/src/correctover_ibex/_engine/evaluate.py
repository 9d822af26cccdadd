"""From a request, a policy and a time to a result. Nothing here reads a clock or a file."""

from hashlib import sha256

from correctover_ibex._engine.binding import Evidence, evidence_of, proof_hash
from correctover_ibex._engine.call import Hit, call_of
from correctover_ibex._engine.checking import check
from correctover_ibex._engine.decide import decide, decision_text, envelope_of, timestamp_of
from correctover_ibex._engine.findings import findings_of
from correctover_ibex._ibex.envelope import checked
from correctover_ibex._model.request import Terms, VerificationRequest, check_tool_name
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.verdict import Basis, Finding, VerificationVerdict, confidence_of
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._reading.reader import Reading, read
from correctover_ibex._reading.replies import is_amount
from correctover_ibex._rules.budgets import DEADLINE_EXPIRED
from correctover_ibex._rules.catalogue import RULES_VERSION
from correctover_ibex._rules.identity import ACTION_CHANGED

_NS = 1_000_000_000


def action_of(evidence: Evidence, policy: Policy, terms: Terms) -> tuple[bytes, str]:
    """The envelope and the `action_id` of the call that was made."""
    request, own = evidence.request, terms.args_digest
    return envelope_of(
        policy,
        request.tool_name,
        request.tool_identity,
        request.caller_identity,
        evidence.input_id if own is None else checked("args_digest", own),
        terms.authorization_deadline,
    )


def evaluate(
    request: VerificationRequest,
    policy: Policy,
    terms: Terms,
    now_ns: int,
    reading: Reading | None = None,
) -> IbexVerdictResult:
    """`reading` is that of the request's output, for a caller that has read it already."""
    check_tool_name(request.tool_name)
    tool = policy.for_tool(request.tool_name)
    if reading is None:
        has_schema = request.expected_output_schema is not None or request.tool_definition
        reading = read(request.tool_output, thin=not (tool.needs_result or has_schema))
    evidence = evidence_of(request, reading)
    request = evidence.request
    action = action_of(evidence, policy, terms)

    call = call_of(request, tool, evidence.declared)
    hits, dimensions = check(call, evidence.reading, evidence.attached)
    if terms.authorized_action_id not in (None, action[1]):
        hits.append(Hit(ACTION_CHANGED, "action_id"))
    deadline = terms.authorization_deadline
    if deadline is not None and timestamp_of(now_ns // _NS) >= deadline:
        hits.append(Hit(DEADLINE_EXPIRED, "authorization_deadline"))
    findings = findings_of(hits, tool, request) if hits else ()

    basis = Basis(policy, terms, evidence.facts, dimensions)
    digest = proof_hash(RULES_VERSION, basis, action[1], evidence, findings)
    return result_of(request, policy, basis, action, findings, digest, now_ns)


def result_of(
    request: VerificationRequest,
    policy: Policy,
    basis: Basis,
    action: tuple[bytes, str],
    findings: tuple[Finding, ...],
    digest: str,
    now_ns: int,
) -> IbexVerdictResult:
    """All that follows from the findings, whichever rules found them."""
    (envelope, action_id), terms, latency = action, basis.terms, request.latency_ms
    issued_at = timestamp_of(now_ns // _NS)
    confidence = confidence_of(findings) if findings else 1.0
    answer = (
        decide(findings, confidence, policy.for_tool(request.tool_name)) if findings else "ALLOW"
    )
    decision = decision_text(action_id, answer, findings, digest, terms.depth, issued_at, policy)
    elapsed_ns = int(latency * 1e6) if latency and is_amount(latency) else 0
    return IbexVerdictResult(
        request.tool_name,
        request.tool_call_id,
        action_id,
        "sha256:" + sha256(decision).hexdigest(),
        VerificationVerdict(answer, confidence, findings, digest, terms.depth, issued_at, basis),
        terms.authorized_action_id,
        max(now_ns - elapsed_ns, 0),
        now_ns,
        envelope,
        decision,
    )
