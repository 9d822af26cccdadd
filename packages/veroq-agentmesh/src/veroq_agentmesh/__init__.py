"""Checks an agent's claims and gates its actions on the result."""

from ._backend import Backend, CheckError, Evidence, Finding, Findings, Request, Verdict
from ._guard import GuardResult, ShieldActionGuard
from ._report import ShieldAuditEntry, ShieldContentReport
from .evaluator import ShieldEvaluator

# This also provides `veroq_output_guardrail`, which needs the Agents SDK and so is made on use.
from .guardrails import __getattr__ as __getattr__
from .guardrails import create_veroq_guardrail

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
