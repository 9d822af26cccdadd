"""What the model is told in place of a result, or of a call that did not run."""

from collections.abc import Sequence

from msgspec import Struct

from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.verdict import Finding
from correctover_ibex._runs.permit import NOT_RUN, Permit
from counterfoil_core import CounterfoilError

_NEVER_SHOWN = ("secret", "instruction", "unchecked")
# The model must know that the tool ran, or it would repeat a payment to see the confirmation.
_WITHHELD = "Error: the tool ran, but its result was withheld."


class Stop(Struct, frozen=True):
    """A call that must not run, or a result that must not pass. It is safe to show and to log."""

    notice: str
    """The text to give the model, as a failure."""
    result: IbexVerdictResult | None
    """None if the tool did not run, or the check itself failed."""
    harmless: bool = False
    """The tool failed, and its error may be passed on as it is."""
    reviewable: bool = False
    """`on_escalate` may release the result."""
    permit: Permit | None = None
    """The decision that kept the tool from running."""


class ToolCallStopped(CounterfoilError):
    """A call did not run, or its result did not pass. The message is for the model."""

    def __init__(
        self, notice: str, result: IbexVerdictResult | None = None, permit: Permit | None = None
    ) -> None:
        super().__init__(notice)
        self.result, self.permit = result, permit

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (str(self), self.result)  # a permit belongs to its own process


UNCHECKED = Stop(f"{_WITHHELD} It could not be checked.", None)
NOT_AUTHORIZED = Stop(f"{NOT_RUN} The call could not be checked or recorded.", None)


def is_barred(findings: Sequence[Finding]) -> bool:
    """Whether a text stays from the model, whatever the other severities or a reviewer say."""
    return any(found.kind in _NEVER_SHOWN and found.severity != "redact" for found in findings)


def holds_hazard(findings: Sequence[Finding]) -> bool:
    """Whether a text holds what may not be shown as it is. Its quality does not count."""
    return any(
        found.kind in _NEVER_SHOWN or (found.kind == "forbidden" and found.severity != "warn")
        for found in findings
    )


def withheld_notice(result: IbexVerdictResult) -> str:
    # A finding's place is left out, since it is spelled from the output's member names.
    reasons = {finding.rule: finding.message for finding in result.findings}
    return "\n".join([_WITHHELD, *(f"{rule}: {message}" for rule, message in reasons.items())])


def failure_notice(error_text: str) -> str:
    return f"Error: the tool failed. It reported:\n{error_text}"
