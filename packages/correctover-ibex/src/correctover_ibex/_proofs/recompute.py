"""A proof: all that another process needs to reach the same verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec

from correctover_ibex._engine.evaluate import CONTEXT_FIELDS, context_of, evaluate, normalized
from correctover_ibex._model.request import Terms, VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._reading.output import output_bytes
from correctover_ibex._reading.places import member
from correctover_ibex._rules.catalogue import RULES_VERSION
from counterfoil_core import CanonicalError, InputError, canonical_json, lossless

_FORMAT = "correctover-ibex-proof-1"
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, msgspec.ValidationError)


@dataclass(frozen=True)
class Recomputation:
    """`faults` says how a proof differs from what it recomputes to. It is true if none."""

    faults: tuple[str, ...]
    result: IbexVerdictResult | None = None

    @property
    def ok(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.ok


def _exportable(value: Any) -> Any:
    try:
        return msgspec.json.decode(canonical_json(value))
    except CanonicalError:
        return lossless(value)


def _proof(request: VerificationRequest, result: IbexVerdictResult) -> dict[str, Any]:
    request, _ = normalized(request)
    context = dict(zip(CONTEXT_FIELDS, context_of(request), strict=True))
    return {
        "format": _FORMAT,
        "rules_version": RULES_VERSION,
        "policy": result.verdict._basis.policy.description(),
        "terms": msgspec.to_builtins(result.verdict._basis.terms),
        "request": {
            "tool_name": request.tool_name,
            "tool_input": _exportable(request.tool_input),
            "tool_output": output_bytes(request.tool_output).decode(),
        }
        | {name: _exportable(value) for name, value in context.items()},
        "result": result.to_dict(),
    }


def _rejudged(
    request: VerificationRequest, policy: Policy, terms: Terms, issued_at: str
) -> IbexVerdictResult:
    now_ns = int(datetime.fromisoformat(issued_at).timestamp()) * 1_000_000_000
    return evaluate(request, policy, terms, now_ns)


def export_proof(request: VerificationRequest, result: IbexVerdictResult) -> dict[str, Any]:
    """A proof, as JSON data. It holds the call's whole input and output, secrets included."""
    verdict = result.verdict
    if not result.fully_scanned:
        raise InputError("a call that was not fully checked has no proof")
    again = _rejudged(request, verdict._basis.policy, verdict._basis.terms, verdict.timestamp)
    if again.decision_id != result.decision_id:
        raise InputError("this is not the request that was checked, or it has changed since")
    return _proof(request, result)


def _differences(path: str, stated: Any, recomputed: Any) -> Iterator[str]:
    if isinstance(stated, Mapping) and isinstance(recomputed, Mapping):
        for name in {**recomputed, **stated}:
            if name in stated and name in recomputed:
                yield from _differences(member(path, name), stated[name], recomputed[name])
            else:
                yield f"{member(path, name)} is {'unexpected' if name in stated else 'missing'}"
    elif canonical_json(lossless(stated)) != canonical_json(lossless(recomputed)):
        yield f"{path} is not what the proof recomputes to"


def _config_in(policy: Mapping[str, Any]) -> CorrectoverIbexConfig:
    for table in (policy, *policy["tools"].values()):
        if any(rule.get("check") for rule in table.get("rules", ())):
            raise InputError("its policy has a rule written in Python: pass that policy as config")
    return CorrectoverIbexConfig.from_dict(policy)


def recompute_proof(
    proof: Mapping[str, Any], *, config: CorrectoverIbexConfig | None = None, model: Any = None
) -> Recomputation:
    """Run the rules again on what a proof holds, and compare all that it states.

    A proof carries no code. Pass `config` if the policy has rules in Python, or to insist on a
    policy; pass `model` if the request's schema was a pydantic model with validators.
    """
    if not isinstance(proof, Mapping) or ("request" not in proof and "format" not in proof):
        raise InputError("this is not a correctover-ibex proof")
    if proof.get("rules_version") != RULES_VERSION:
        return Recomputation((f"it does not name the installed rule set, {RULES_VERSION}",))
    try:
        request = VerificationRequest(**proof["request"])
        if model is not None:
            request = replace(request, expected_output_schema=model)
        result = _rejudged(
            request,
            (config or _config_in(proof["policy"]))._policy,
            msgspec.convert(proof["terms"], Terms),
            proof["result"]["decision"]["issued_at"],
        )
        recomputed = _proof(request, result)
    except InputError as error:
        return Recomputation((str(error),))
    except _MISSHAPEN:
        return Recomputation(("a member is missing, unknown or of the wrong type",))
    return Recomputation(tuple(_differences("$", proof, recomputed)), result)
