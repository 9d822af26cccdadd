"""A result with all that it was computed from."""

from typing import Any

import msgspec
import orjson

from correctover_ibex._engine.binding import CONTEXT, Evidence, evidence_of, proof_hash
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._reading.reader import read
from correctover_ibex._rules.catalogue import RULES_VERSION
from counterfoil_core import CanonicalError, InputError, canonical_json, lossless

FORMATS = {"correctover-ibex-proof-1": 1, "correctover-ibex-proof-2": 2}


def _exportable(value: Any) -> Any:
    try:
        return orjson.loads(canonical_json(value))
    except CanonicalError:
        return lossless(value)


def proof_of(
    evidence: Evidence, result: IbexVerdictResult, rules_version: str, version: int = 2
) -> dict[str, Any]:
    basis, context = result.verdict._basis, evidence.facts[-len(CONTEXT) :]
    request = {
        "tool_name": evidence.request.tool_name,
        "tool_input": _exportable(evidence.request.tool_input),
        "tool_output": evidence.reading.text.decode(),
    } | dict(zip(CONTEXT, map(_exportable, context), strict=True))
    if version > 1:
        request["attached"] = list(evidence.attached)
        request["tool_definition"] = evidence.declared and _exportable(evidence.declared.definition)
    return {
        "format": list(FORMATS)[version - 1],
        "rules_version": rules_version,
        "policy": basis.policy.description(),
        "terms": msgspec.to_builtins(basis.terms),
        "request": request,
        "result": result.to_dict(),
    }


def export_proof(request: VerificationRequest, result: IbexVerdictResult) -> dict[str, Any]:
    """A proof, as JSON data. It holds the call's whole input and output, secrets included."""
    verdict = result.verdict
    if not result.fully_scanned:
        raise InputError("a call that was not fully checked has no proof")
    evidence = evidence_of(request, read(request.tool_output, thin=True))
    again = proof_hash(RULES_VERSION, verdict._basis, result.action_id, evidence, verdict.findings)
    if again != verdict.proof_hash:
        raise InputError("this is not the request that was checked, or it has changed since")
    return proof_of(evidence, result, RULES_VERSION)
