"""Checks the results of an agent's tool calls and gives Ibex guardrail decisions."""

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
from correctover_ibex._ibex.workflow import build_transition_record
from correctover_ibex._model.request import VerificationRequest, VerifierDepth
from correctover_ibex._model.result import FrozenAction, IbexVerdictResult
from correctover_ibex._model.verdict import DimensionResult, Finding, VerificationVerdict
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._policy.tables import CustomRule
from correctover_ibex._proofs.recompute import Recomputation, export_proof, recompute_proof
from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
from correctover_ibex._verifier import CorrectoverIbexVerifier
from counterfoil_core import content_id as sha256_jcs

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
    "Recomputation",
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
