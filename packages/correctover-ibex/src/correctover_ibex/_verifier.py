"""The verifier, which adds the clock and the ledger to the rules."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from time import time_ns
from typing import TYPE_CHECKING, Any, Self

from correctover_ibex._engine.decide import envelope_of
from correctover_ibex._engine.evaluate import evaluate
from correctover_ibex._ibex.envelope import NO_ACTION, is_digest
from correctover_ibex._model.request import Terms, VerificationRequest, VerifierDepth, checked_depth
from correctover_ibex._model.result import FrozenAction, IbexVerdictResult
from correctover_ibex._model.salt import new_salt
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._runs.tracing import is_traced
from counterfoil_core import CanonicalError, InputError, content_id, lossless

# Runs, receipts and redaction are imported on use: a process that checks one result needs none.
if TYPE_CHECKING:
    from correctover_ibex._actions.state import RunState
    from correctover_ibex._runs.permit import Permit
    from correctover_ibex._runs.recorder import Recorder
    from correctover_ibex._runs.run import Run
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
        self._policy, self._ledger = self.config._policy, ledger
        self._content = None
        if content is not None:
            from counterfoil_core.content import ContentFolder

            if ledger is None or not isinstance(content, str | os.PathLike):
                raise InputError("content must be a folder's path, and needs a ledger beside it")
            self._content = ContentFolder(content)

    @property
    def ledger(self) -> "Ledger | None":
        return self._ledger

    @cached_property
    def _outside(self) -> "Run":
        from correctover_ibex._actions.state import MemoryState
        from correctover_ibex._runs.recorder import Recorder
        from correctover_ibex._runs.run import Run

        recorder = Recorder(self._policy, self._ledger)
        recorder.content = self._content
        run: Run = vars(self).setdefault("_outside", Run(recorder, MemoryState()))  # threads race
        return run

    @property
    def _recorder(self) -> "Recorder":
        return self._outside._recorder

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...], Any]:
        return type(self), (self.config,), {"_ledger": self._ledger, "_content": self._content}

    def run(
        self,
        run_id: str | None = None,
        principal: str | None = None,
        *,
        state: "RunState | None" = None,
    ) -> "Run":
        """Begin a run. `principal` is who it acts for, such as `user:ana`.

        Each call of this makes a run that knows nothing yet, unless `state` is shared with another.
        """
        from correctover_ibex._actions.state import MemoryState
        from correctover_ibex._runs.authority import checked_name, new_id
        from correctover_ibex._runs.run import Run

        run_id = f"run-{new_id()}" if run_id is None else checked_name("run_id", run_id)
        if principal is not None:
            checked_name("principal", principal)
        return Run(
            self._recorder.of_run(run_id, principal), MemoryState() if state is None else state
        )

    def current_run(self) -> "Run":
        """The run whose `with` block this code is in, or else one with no `id`.

        That one holds all the calls outside any run: it counts them, and remembers no results.
        """
        from correctover_ibex._runs.run import entered

        for run in reversed(entered.get()):
            if run._recorder.origin is self._recorder:
                return run
        return self._outside

    def authorize(self, tool: str, arguments: Any, **options: Any) -> "Permit":
        """`authorize` of the current run."""
        return self.current_run().authorize(tool, arguments, **options)

    def redacted(self, request: VerificationRequest) -> Any:
        """A copy of the output, with a placeholder for each find whose severity is `redact`.

        Raises CounterfoilError if one would be left, and the output must then be withheld.
        """
        from correctover_ibex._engine.redaction import redacted

        return redacted(request.tool_output, self._policy.for_tool(request.tool_name))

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
        try:
            digest, held = content_id(tool_input), b""
        except CanonicalError:
            from correctover_ibex._actions.arguments import inside

            digest, held = content_id(lossless(tool_input)), inside(tool_input)
        text, action_id = envelope_of(
            self._policy, tool_name, tool_identity, caller_identity, digest, authorization_deadline
        )
        return FrozenAction(action_id, authorization_deadline, text, held)

    def verify(
        self,
        request: VerificationRequest,
        *,
        depth: VerifierDepth | str = VerifierDepth.D2,
        authorization_deadline: str | None = None,
        args_digest: str | None = None,
        action: "Permit | FrozenAction | str | None" = None,
    ) -> IbexVerdictResult:
        """Check one call.

        `action` is a permit, a frozen action or its `action_id`; any other call is blocked. A
        frozen action brings its deadline. The request must name the same caller and tool identity.
        """
        if type(depth) is not VerifierDepth:
            depth = checked_depth(depth)
        if isinstance(action, FrozenAction):
            authorization_deadline = authorization_deadline or action.authorization_deadline
            held, action = action._inside, action.action_id
            if held:
                from correctover_ibex._actions.arguments import hides_a_change

                action = NO_ACTION if hides_a_change(request.tool_input, held) else action
        elif action is not None and not (isinstance(action, str) and is_digest(action)):
            from correctover_ibex._runs.permit import Permit

            if not isinstance(action, Permit):
                raise InputError("action must be a permit, a frozen action or its action_id")
            if authorization_deadline is not None or args_digest is not None:
                raise InputError("a permit takes no authorization_deadline and no args_digest")
            run: Run = action._run
            return run.verify(request, action=action, depth=depth)
        salt = None if self._ledger is None else new_salt()
        terms = Terms(depth, authorization_deadline, args_digest, action, salt)
        result = evaluate(request, self._policy, terms, time_ns())
        if salt or is_traced():
            self._record([request], [result])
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
        results = []
        for request, digest in zip(requests, digests, strict=True):
            salt = None if self._ledger is None else new_salt()
            terms = Terms(depth, authorization_deadline, digest, None, salt)
            results.append(evaluate(request, self._policy, terms, time_ns()))
        if self._ledger is not None or is_traced():
            self._record(requests, results)
        return results

    def _record(
        self, requests: list[VerificationRequest], results: list[IbexVerdictResult]
    ) -> None:
        from correctover_ibex._runs.authority import new_id
        from correctover_ibex._runs.notes import outcome

        notes = []
        for request, result in zip(requests, results, strict=True):
            result.call = new_id()
            notes.append(outcome(request, result, self._policy))
        for result, receipt in zip(results, self._recorder.write_many(notes), strict=True):
            result.receipt = receipt
