"""Checks the results of an agent's tool calls and gives Ibex guardrail decisions."""

from importlib import import_module
from typing import TYPE_CHECKING

# A hook has to answer "no" even when a dependency is broken, so nothing is imported up front.
_LOADED_ON_USE = {
    "ACTION_ENVELOPE_V1_CONTEXT": "._ibex.envelope",
    "CorrectoverIbexConfig": "._policy.config",
    "CorrectoverIbexVerifier": "._verifier",
    "CustomRule": "._policy.tables",
    "DimensionResult": "._model.verdict",
    "Finding": "._model.verdict",
    "FrozenAction": "._model.result",
    "IbexVerdictResult": "._model.result",
    "Permit": "._runs.permit",
    "RULES": "._rules.catalogue",
    "RULES_VERSION": "._rules.catalogue",
    "Recomputation": "._proofs.recompute",
    "Run": "._runs.run",
    "VerificationRequest": "._model.request",
    "VerificationVerdict": "._model.verdict",
    "VerifierDepth": "._model.request",
    "build_action_envelope": "._ibex.envelope",
    "build_audit_link": "._ibex.decision",
    "build_guardrail_decision": "._ibex.decision",
    "build_outcome_link": "._ibex.decision",
    "build_transition_record": "._workflow",
    "canonical_action_id": "._ibex.envelope",
    "canonical_decision_id": "._ibex.decision",
    "evaluate_transition_record": "._ibex.transition",
    "export_proof": "._proofs.recompute",
    "hashed_identity": "._ibex.envelope",
    "recompute_proof": "._proofs.recompute",
    "validate_action_envelope_v1": "._ibex.envelope",
    "sha256_jcs": "counterfoil_core",
}

if TYPE_CHECKING:
    from correctover_ibex._ibex.decision import (
        build_audit_link,
        build_guardrail_decision,
        build_outcome_link,
        canonical_decision_id,
    )
    from correctover_ibex._ibex.envelope import (
        ACTION_ENVELOPE_V1_CONTEXT,
        build_action_envelope,
        canonical_action_id,
        hashed_identity,
        validate_action_envelope_v1,
    )
    from correctover_ibex._ibex.transition import evaluate_transition_record
    from correctover_ibex._model.request import VerificationRequest, VerifierDepth
    from correctover_ibex._model.result import FrozenAction, IbexVerdictResult
    from correctover_ibex._model.verdict import DimensionResult, Finding, VerificationVerdict
    from correctover_ibex._policy.config import CorrectoverIbexConfig
    from correctover_ibex._policy.tables import CustomRule
    from correctover_ibex._proofs.recompute import Recomputation, export_proof, recompute_proof
    from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
    from correctover_ibex._runs.permit import Permit
    from correctover_ibex._runs.run import Run
    from correctover_ibex._verifier import CorrectoverIbexVerifier
    from correctover_ibex._workflow import build_transition_record
    from counterfoil_core import content_id as sha256_jcs
else:

    def __getattr__(name: str) -> object:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(_LOADED_ON_USE[name], __name__)
        globals()[name] = value = getattr(module, "content_id" if name == "sha256_jcs" else name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "ACTION_ENVELOPE_V1_CONTEXT",
    "RULES",
    "RULES_VERSION",
    "CorrectoverIbexConfig",
    "CorrectoverIbexVerifier",
    "CustomRule",
    "DimensionResult",
    "Finding",
    "FrozenAction",
    "IbexVerdictResult",
    "Permit",
    "Recomputation",
    "Run",
    "VerificationRequest",
    "VerificationVerdict",
    "VerifierDepth",
    "build_action_envelope",
    "build_audit_link",
    "build_guardrail_decision",
    "build_outcome_link",
    "build_transition_record",
    "canonical_action_id",
    "canonical_decision_id",
    "evaluate_transition_record",
    "export_proof",
    "hashed_identity",
    "recompute_proof",
    "sha256_jcs",
    "validate_action_envelope_v1",
]
