"""One call on its way through a gate."""

from typing import Any

from msgspec import Struct

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.run import Run
from correctover_ibex.integrations._stop import Stop


class Call(Struct):
    """A call that was asked for. The tool may run only if `stop` is None."""

    request: VerificationRequest
    run: Run
    options: dict[str, Any]
    """Those of `Run.authorize`."""
    permit: Permit | None = None
    """None if the call was not seen before it ran, or could not be authorized."""
    stop: Stop | None = None
    started: float | None = None
    result: IbexVerdictResult | None = None
    output: Any = None
    """After `finish`, what to pass on: the outcome itself, or its redacted copy."""
    is_redacted: bool = False
    fault: str | None = None
    """Why the call could not be checked or recorded, in words that are safe to show."""

    def __repr__(self) -> str:
        return f"<Call {self.request.tool_name!r}>"

    @property
    def is_held(self) -> bool:
        """Whether it waits for a person's approval."""
        return bool(self.stop and self.permit and self.permit.ibex_decision == "ESCALATE")
