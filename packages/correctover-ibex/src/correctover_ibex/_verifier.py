"""The verifier, which adds the clock and the ledger to the rules."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from time import time_ns
from typing import TYPE_CHECKING, Any, Self

from correctover_ibex._actions.state import MemoryState, RunState
from correctover_ibex._engine.evaluate import envelope_of, evaluate
from correctover_ibex._engine.redaction import redacted
from correctover_ibex._ibex.envelope import is_digest
from correctover_ibex._model.request import Terms, VerificationRequest, VerifierDepth
from correctover_ibex._model.result import FrozenAction, IbexVerdictResult
from correctover_ibex._model.salt import new_salt
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._runs import notes
from correctover_ibex._runs.authority import checked_name, new_id
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.recorder import Recorder
from correctover_ibex._runs.run import Run, checked_depth, entered
from counterfoil_core import InputError, lossless_id

if TYPE_CHECKING:
    from counterfoil_core import Ledger


class CorrectoverIbexVerifier:
    """Decides on tool calls, and checks their results, under one policy. Threads may share it.

    With a ledger, each result carries its receipt, and a receipt that cannot be written raises.
    `content` is a private folder in which to keep each call's input and output beside it.
    """

    def __init__(
        self,
        config: CorrectoverIbexConfig | None = None,
        *,
        ledger: "Ledger | None" = None,
        content: str | os.PathLike[str] | None = None,
    ) -> None:
        if not isinstance(config, CorrectoverIbexConfig | None):
            raise InputError("config must be a CorrectoverIbexConfig; see its from_dict")
        if ledger is not None and not hasattr(ledger, "append_many"):
            kind = type(ledger).__name__
            raise InputError(f"ledger must be a Ledger, such as Ledger(path, key), not {kind}")
        self.config = config or CorrectoverIbexConfig()
        self._recorder = Recorder(self.config._policy, ledger)
        if content is not None:
            from counterfoil_core.content import ContentFolder

            if ledger is None or not isinstance(content, str | os.PathLike):
                raise InputError("content must be a folder's path, and needs a ledger beside it")
            self._recorder.content = ContentFolder(content)
        self._outside = Run(self._recorder, MemoryState())

    @property
    def ledger(self) -> "Ledger | None":
        return self._recorder.ledger

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...], Any]:
        return (
            type(self),
            (self.config,),
            {"ledger": self.ledger, "content": self._recorder.content},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self._recorder).update(state)

    def run(
        self,
        run_id: str | None = None,
        principal: str | None = None,
        *,
        state: RunState | None = None,
    ) -> Run:
        """Begin a run. `principal` is who it acts for, such as `user:ana`.

        Each call of this makes a run that knows nothing yet, unless `state` is shared with another.
        """
        run_id = f"run-{new_id()}" if run_id is None else checked_name("run_id", run_id)
        if principal is not None:
            checked_name("principal", principal)
        return Run(
            self._recorder.of_run(run_id, principal), MemoryState() if state is None else state
        )

    def current_run(self) -> Run:
        """The run whose `with` block this code is in, or else one with no `id`.

        That one holds all the calls outside any run: it counts them, and remembers no results.
        """
        for run in reversed(entered.get()):
            if run._recorder.origin is self._recorder:
                return run
        return self._outside

    def authorize(self, tool: str, arguments: Any, **options: Any) -> Permit:
        """`authorize` of the current run."""
        return self.current_run().authorize(tool, arguments, **options)

    def redacted(self, request: VerificationRequest) -> Any:
        """A copy of the output, with a placeholder for each find whose severity is `redact`.

        Raises CounterfoilError if one would be left, and the output must then be withheld.
        """
        return redacted(request.tool_output, self.config._policy.for_tool(request.tool_name))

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
            lossless_id(tool_input),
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
        action: Permit | FrozenAction | str | None = None,
    ) -> IbexVerdictResult:
        """Check one call.

        `action` is a permit, a frozen action or its `action_id`; any other call is blocked. A
        frozen action brings its deadline. The request must name the same caller and tool identity.
        """
        if isinstance(action, Permit):
            run: Run = action._run
            return run.verify(request, action=action, depth=depth)
        if type(depth) is not VerifierDepth:
            depth = checked_depth(depth)
        if isinstance(action, FrozenAction):
            authorization_deadline = authorization_deadline or action.authorization_deadline
            action = action.action_id
        elif action is not None and not is_digest(action):
            raise InputError("action must be a frozen action or its action_id")
        recorder = self._recorder
        salt = None if recorder.ledger is None else new_salt()
        terms = Terms(depth, authorization_deadline, args_digest, action, salt)
        result = evaluate(request, recorder.policy, terms, time_ns())
        if recorder.is_on():
            result.call = new_id()
            result.receipt = recorder.write(notes.outcome(request, result, recorder.policy))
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
        requests, depth = list(requests), checked_depth(depth)
        digests = [None] * len(requests) if args_digests is None else args_digests
        if len(digests) != len(requests):
            raise InputError(f"there are {len(requests)} requests and {len(digests)} args_digests")
        recorder, results = self._recorder, []
        for request, digest in zip(requests, digests, strict=True):
            salt = None if recorder.ledger is None else new_salt()
            terms = Terms(depth, authorization_deadline, digest, None, salt)
            results.append(evaluate(request, recorder.policy, terms, time_ns()))
        if recorder.is_on():
            for result in results:
                result.call = new_id()
            written = map(notes.outcome, requests, results, repeat(recorder.policy))
            for result, receipt in zip(results, recorder.write_many([*written]), strict=True):
                result.receipt = receipt
        return results
