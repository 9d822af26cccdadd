"""The adapter that users construct and register."""

import threading
import warnings
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from correctover_ibex import (
    CorrectoverIbexConfig,
    CorrectoverIbexVerifier,
    IbexVerdictResult,
    VerificationRequest,
    VerifierDepth,
)
from correctover_ibex.integrations import Approver, Gate, Observer, Reviewer
from counterfoil_core import InputError

if TYPE_CHECKING:
    from correctover_crewai._hooks import Hooks

_RULE_TABLES = ("structure", "schema", "identity", "integrity", "latency", "cost")
_registering = threading.Lock()


@dataclass(frozen=True)
class ToolVerdict:
    """A VerificationVerdict's members, and those of its result: `tool_name`, `action_id`..."""

    result: IbexVerdictResult

    def __getattr__(self, name: str) -> Any:
        if name == "result":  # not set yet, during a copy
            raise AttributeError(name)
        verdict = self.result.verdict
        return getattr(verdict if hasattr(verdict, name) else self.result, name)


class CorrectoverCrewAIAdapter:
    """Checks the tool calls of every crew in the process, from `register()` to `unregister()`.

    `verification_rules` stands for a verifier, with tables such as `{"latency": {"max_ms": 500}}`.
    The other options are those of `correctover_ibex.integrations.Gate`.
    """

    def __init__(
        self,
        verifier: CorrectoverIbexVerifier | None = None,
        *,
        on_approval: Approver | None = None,
        on_escalate: Reviewer | None = None,
        on_verdict: Observer | None = None,
        observe_only: bool = False,
        verifier_depth: VerifierDepth | str = VerifierDepth.D2,
        verification_rules: Mapping[str, Any] | None = None,
        max_verdicts: int = 1000,
        api_key: str | None = None,
        enable_failover: bool = False,
        backup_providers: Sequence[str] | None = None,
    ) -> None:
        if api_key or enable_failover or backup_providers:
            warnings.warn(
                "api_key, enable_failover and backup_providers have no effect: checks run in this "
                "process, and a failure goes back to the agent",
                stacklevel=2,
            )
        if verification_rules is not None:
            if verifier is not None:
                raise InputError("give the adapter a verifier or verification_rules, not both")
            tables = {
                f"{key}_rules" if key in _RULE_TABLES else key: table
                for key, table in verification_rules.items()
            }
            verifier = CorrectoverIbexVerifier(CorrectoverIbexConfig.from_dict(tables))
        if type(max_verdicts) is not int or max_verdicts < 0:
            raise InputError("max_verdicts must be a whole number of zero or more")
        self._results: deque[IbexVerdictResult] = deque(maxlen=max_verdicts)
        self._hooks: Hooks | None = None
        self._gate = Gate(
            verifier,
            on_approval=on_approval,
            on_escalate=on_escalate,
            on_verdict=on_verdict,
            observe_only=observe_only,
            depth=verifier_depth,
        )
        self._gate.observers.insert(0, self._keep)

    def register(self) -> Self:
        """Start checking. Registering twice is the same as once."""
        from correctover_crewai._hooks import Hooks

        with _registering:
            self._hooks = self._hooks or Hooks(self._gate)
            self._hooks.install()
        return self

    def unregister(self) -> None:
        """Stop checking, and leave CrewAI as it was. The verdicts are kept."""
        with _registering:
            if self._hooks is not None:
                self._hooks.remove()

    def get_verdicts(self) -> list[ToolVerdict]:
        """The latest `max_verdicts` verdicts, oldest first. They hold no input or output."""
        return [ToolVerdict(result) for result in self._results.copy()]

    def __enter__(self) -> Self:
        return self.register()

    def __exit__(self, *_: object) -> None:
        self.unregister()

    def _keep(self, request: VerificationRequest, result: IbexVerdictResult) -> None:
        self._results.append(result)
