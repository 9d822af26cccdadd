"""Gates an agent's actions on its trust, scaled by the truth of what it said."""

import copy
import time
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from counterfoil_core import InputError
from veroq_agentmesh._reports.scoring import scaled
from veroq_agentmesh._requests import Sources
from veroq_agentmesh._settings import TOP_TRUST, GuardSettings, validated
from veroq_agentmesh._threads import in_thread
from veroq_agentmesh.evaluator import ShieldEvaluator


class GuardResult(dict[str, Any]):
    """A decision, which reads as `result["allowed"]` and as `result.allowed`.

    It is true only if the action is allowed, so that `if guard.check(...)` is safe.
    """

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __bool__(self) -> bool:
        return bool(self["allowed"])


class ShieldActionGuard:
    """Allows an action if the agent's trust score, from 0 to 1000, reaches its threshold."""

    def __init__(
        self,
        min_trust_score: int = 500,
        sensitive_actions: Mapping[str, int] | None = None,
        blocked_actions: Iterable[str] | None = None,
        shield_evaluator: ShieldEvaluator | None = None,
        *,
        max_log_entries: int = 1000,
    ) -> None:
        settings = validated(
            GuardSettings,
            min_trust_score=min_trust_score,
            sensitive_actions={} if sensitive_actions is None else sensitive_actions,
            blocked_actions=_listed(blocked_actions),
            max_log_entries=max_log_entries,
        )
        if not isinstance(shield_evaluator, ShieldEvaluator | None):
            raise InputError("shield_evaluator must be a ShieldEvaluator")
        self.min_trust_score = settings.min_trust_score
        self.sensitive_actions = settings.sensitive_actions
        self.blocked_actions = settings.blocked_actions
        self._evaluator = shield_evaluator or ShieldEvaluator()
        self._log: deque[GuardResult] = deque(maxlen=max_log_entries)

    def check(self, agent_did: str, agent_trust_score: int, action: str) -> GuardResult:
        """Decide on the agent's trust score alone."""
        objection = self._objection(agent_trust_score, action)
        return self._decide(agent_did, agent_trust_score, action, objection, agent_trust_score)

    def check_with_verification(
        self,
        agent_did: str,
        agent_trust_score: int,
        action: str,
        output_text: str,
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
    ) -> GuardResult:
        """Allow only if `output_text` passes, and trust times its score reaches the threshold.

        An action that `check` denies is denied without sending the text anywhere.
        """
        request = (agent_did, agent_trust_score, action)
        if objection := self._objection(agent_trust_score, action):
            return self._decide(*request, objection, 0)
        try:
            report = self._evaluator.evaluate(
                output_text,
                agent_did,
                action,
                source,
                sources=sources,
                question=question,
                run_id=run_id,
            )
        except InputError as error:
            return self._decide(*request, f"the output could not be verified: {error}", 0)
        effective, threshold = scaled(agent_trust_score, report.trust_score), self._needed(action)
        objections = []
        if not report.passed:
            objections.append(f"the output failed verification: {report.reason}")
        if effective < threshold:
            objections.append(f"effective trust score {effective} is below threshold {threshold}")
        return self._decide(*request, "; ".join(objections), effective, report.to_dict())

    async def acheck_with_verification(
        self,
        agent_did: str,
        agent_trust_score: int,
        action: str,
        output_text: str,
        source: str | None = None,
        *,
        sources: Sources | None = None,
        question: str | None = None,
        run_id: str | None = None,
    ) -> GuardResult:
        """`check_with_verification`, without blocking the event loop."""
        request = (agent_did, agent_trust_score, action, output_text, source)
        return await in_thread(
            self.check_with_verification,
            *request,
            sources=sources,
            question=question,
            run_id=run_id,
        )

    def get_log(self) -> list[GuardResult]:
        """Copies of the last `max_log_entries` decisions, oldest first."""
        return copy.deepcopy(list(self._log))

    def _needed(self, action: str) -> float:
        return self.sensitive_actions.get(action, self.min_trust_score)

    def _objection(self, score: int, action: str) -> str:
        if action in self.blocked_actions:
            return f"action {action!r} is blocked by policy"
        if not _is_score(score):
            return f"the trust score is not a number from 0 to {TOP_TRUST}"
        if score < (threshold := self._needed(action)):
            return f"trust score {score} is below threshold {threshold}"
        return ""

    def _decide(
        self,
        agent_did: str,
        score: int,
        action: str,
        objection: str,
        effective: int,
        report: dict[str, Any] | None = None,
    ) -> GuardResult:
        result = GuardResult(
            allowed=not objection,
            agent_did=agent_did,
            action=action,
            reason=objection or "trusted",
            trust_score=score,
            effective_score=effective,
            shield_report=report,
            audit_entries=report["audit_entries"] if report else [],
            timestamp=time.time(),
        )
        self._log.append(GuardResult(result))
        return result


def _listed(names: Iterable[str] | None) -> object:
    """Any collection as a list. One string stays as it is, to be refused."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else names


def _is_score(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value <= TOP_TRUST
