"""The request and verdict types, under the names that CrewAI users import. Needs no CrewAI."""

from correctover_ibex import VerificationRequest, VerificationVerdict, VerifierDepth

__all__ = ["VerificationRequest", "VerificationVerdict", "VerifierDepth"]
