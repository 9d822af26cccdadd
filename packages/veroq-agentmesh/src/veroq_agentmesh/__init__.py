"""Checks an agent's claims and gates its actions on the result."""

from veroq_agentmesh._backends.protocol import (
    Backend,
    CheckError,
    Evidence,
    Finding,
    Findings,
    Request,
    Verdict,
)
from veroq_agentmesh._guard import GuardResult, ShieldActionGuard
from veroq_agentmesh._reports.report import ShieldAuditEntry, ShieldContentReport
from veroq_agentmesh.evaluator import ShieldEvaluator

# This also provides `veroq_output_guardrail`, which needs the Agents SDK and so is made on use.
from veroq_agentmesh.guardrails import __getattr__ as __getattr__
from veroq_agentmesh.guardrails import create_veroq_guardrail

__all__ = [
    "Backend",
    "CheckError",
    "Evidence",
    "Finding",
    "Findings",
    "GuardResult",
    "Request",
    "ShieldActionGuard",
    "ShieldAuditEntry",
    "ShieldContentReport",
    "ShieldEvaluator",
    "Verdict",
    "create_veroq_guardrail",
]
