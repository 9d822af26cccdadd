"""Findings, and the verdict that they add up to."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol

from msgspec import Struct

from correctover_ibex._model.request import Terms, VerifierDepth
from correctover_ibex._model.rule import DIMENSIONS, Kind, Severity
from counterfoil_core import lossless_id

Decision = Literal["ALLOW", "BLOCK", "ESCALATE"]
_KEPT_CONFIDENCE = {"block": 0.1, "escalate": 0.5, "redact": 1.0, "warn": 0.85}
_VERDICTS = {"ALLOW": "pass", "ESCALATE": "partial", "BLOCK": "fail"}


class Finding(Struct, frozen=True):
    """One broken rule. It never repeats a value from the output, so it is safe to log."""

    rule: str
    severity: Severity
    kind: Kind
    where: str
    message: str

    @property
    def dimension(self) -> str:
        return self.rule.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.rule} at {self.where}: {self.message}"

    def to_dict(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in self.__struct_fields__}


class DimensionResult(Struct, frozen=True):
    """One of the six dimensions. `passed` and `score` are None if it was not checked."""

    name: str
    status: Literal["pass", "warn", "fail", "not_checked"]
    passed: bool | None
    score: float | None
    detail: str


def confidence_of(findings: tuple[Finding, ...]) -> float:
    """1 with no finding, and less with each rule that is broken. It is no probability."""
    confidence = 1.0
    for severity in {finding.rule: finding.severity for finding in findings}.values():
        confidence *= _KEPT_CONFIDENCE[severity]
    return round(confidence, 4)


def listed(dimensions: Iterable[str]) -> str:
    """Dimensions as `proof_hash` covers them."""
    return " ".join(sorted(dimensions))


class NamedPolicy(Protocol):
    """A policy, as far as a verdict names it."""

    digest: str

    def description(self) -> dict[str, Any]: ...


class Basis(Struct, frozen=True, eq=False):
    """What a verdict rests on, apart from the input and output themselves."""

    policy: NamedPolicy
    terms: Terms
    facts: list[Any]
    checked: str
    """The dimensions that were checked, as `listed` gives them."""

    def __repr__(self) -> str:
        return "..."


class VerificationVerdict(Struct, frozen=True):
    """The findings on one call, worst first."""

    ibex_decision: Decision
    confidence: float
    findings: tuple[Finding, ...]
    proof_hash: str
    verifier_depth: VerifierDepth
    timestamp: str
    _basis: Basis

    @property
    def verdict(self) -> str:
        """`pass`, `partial` or `fail`."""
        return _VERDICTS[self.ibex_decision]

    @property
    def input_hash(self) -> str:
        return lossless_id(self._basis.facts)

    @property
    def dimensions(self) -> dict[str, DimensionResult]:
        return {name: self._dimension(name) for name in DIMENSIONS}

    def _dimension(self, name: str) -> DimensionResult:
        findings = tuple(finding for finding in self.findings if finding.dimension == name)
        if not findings and name not in self._basis.checked.split():
            return DimensionResult(name, "not_checked", None, None, "Not checked.")
        if not findings:
            return DimensionResult(name, "pass", True, 1.0, "No rule is broken.")
        passed = all(finding.severity in ("warn", "redact") for finding in findings)
        detail = " ".join(map(str, findings))
        return DimensionResult(
            name, "warn" if passed else "fail", passed, confidence_of(findings), detail
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "confidence": self.confidence,
            "findings": [finding.to_dict() for finding in self.findings],
            "dimensions": {
                name: {"status": result.status, "passed": result.passed, "score": result.score}
                for name, result in self.dimensions.items()
            },
            "input_hash": self.input_hash,
            "proof_hash": self.proof_hash,
        }
