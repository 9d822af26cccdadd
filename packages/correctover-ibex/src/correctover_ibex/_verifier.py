"""The verifier, which adds the clock and the ledger to the rules."""

from collections.abc import Iterable, Sequence
from time import time_ns
from typing import Any

from correctover_ibex._engine.evaluate import envelope_of, evaluate
from correctover_ibex._ibex.envelope import is_digest
from correctover_ibex._model.request import Terms, VerificationRequest, VerifierDepth
from correctover_ibex._model.result import FrozenAction, IbexVerdictResult
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._reading.output import digest_of
from correctover_ibex._receipts import entry_of, record
from counterfoil_core import InputError, Ledger


def _depth(depth: VerifierDepth | str) -> VerifierDepth:
    try:
        return VerifierDepth(depth)
    except ValueError:
        raise InputError("depth must be D0, D1, D2 or D3") from None


class CorrectoverIbexVerifier:
    """Checks tool calls against one policy. Threads may share it.

    With a ledger, each result carries its receipt, and a receipt that cannot be written raises.
    """

    def __init__(
        self, config: CorrectoverIbexConfig | None = None, *, ledger: Ledger | None = None
    ) -> None:
        if not isinstance(config, CorrectoverIbexConfig | None):
            raise InputError("config must be a CorrectoverIbexConfig; see its from_dict")
        self.config = config or CorrectoverIbexConfig()
        self.ledger = ledger

    def freeze(
        self,
        tool_name: str,
        tool_input: Any,
        *,
        authorization_deadline: str | None = None,
        caller_identity: str | None = None,
        tool_identity: str | None = None,
    ) -> FrozenAction:
        """Fix an action's identity before the tool runs. Pass it to `verify` afterwards."""
        text, action_id = envelope_of(
            self.config._policy,
            tool_name,
            tool_identity,
            caller_identity,
            digest_of(tool_input),
            authorization_deadline,
        )
        return FrozenAction(action_id, authorization_deadline, text)

    def verify(
        self,
        request: VerificationRequest,
        *,
        depth: VerifierDepth | str = VerifierDepth.D2,
        authorization_deadline: str | None = None,
        args_digest: str | None = None,
        action: FrozenAction | str | None = None,
    ) -> IbexVerdictResult:
        """Check one call.

        `action` is a frozen action or its `action_id`; any other call is blocked. A frozen
        action brings its deadline. The request must name the same caller and tool identity.
        """
        if type(depth) is not VerifierDepth:
            depth = _depth(depth)
        if isinstance(action, FrozenAction):
            authorization_deadline = authorization_deadline or action.authorization_deadline
            action = action.action_id
        elif action is not None and not is_digest(action):
            raise InputError("action must be a frozen action or its action_id")
        terms = Terms(depth, authorization_deadline, args_digest, action)
        result = evaluate(request, self.config._policy, terms, time_ns())
        if self.ledger is not None:
            result.receipt = self.ledger.append(entry_of(result))
        return result

    def verify_batch(
        self,
        requests: Iterable[VerificationRequest],
        *,
        depth: VerifierDepth | str = VerifierDepth.D2,
        authorization_deadline: str | None = None,
        args_digests: Sequence[str | None] | None = None,
    ) -> list[IbexVerdictResult]:
        """Check many calls. Their receipts are written together, with one sync."""
        requests, depth = list(requests), _depth(depth)
        digests = [None] * len(requests) if args_digests is None else args_digests
        if len(digests) != len(requests):
            raise InputError(f"there are {len(requests)} requests and {len(digests)} args_digests")
        policy = self.config._policy
        results = [
            evaluate(request, policy, Terms(depth, authorization_deadline, digest, None), time_ns())
            for request, digest in zip(requests, digests, strict=True)
        ]
        if self.ledger is not None:
            record(results, self.ledger)
        return results
