"""Checks a crew's tool calls. CrewAI itself is needed only by `register()`."""

from correctover_crewai._adapter import CorrectoverCrewAIAdapter, ToolVerdict
from correctover_ibex import VerificationRequest, VerificationVerdict, VerifierDepth

__all__ = [
    "CorrectoverCrewAIAdapter",
    "ToolVerdict",
    "VerificationRequest",
    "VerificationVerdict",
    "VerifierDepth",
]
