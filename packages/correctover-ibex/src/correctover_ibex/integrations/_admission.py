"""The half of a gate that comes before the tool: whether a call may run."""

from time import perf_counter
from typing import Any

from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._runs.permit import Permit
from correctover_ibex._runs.run import Run
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._call import Call
from correctover_ibex.integrations._callbacks import (
    Approver,
    aask,
    approval_in,
    ask,
    cause,
    logger,
    off_loop,
)
from correctover_ibex.integrations._reading import is_control_flow
from correctover_ibex.integrations._stop import NOT_AUTHORIZED, Stop
from counterfoil_core import lossless

# Nobody asked for these measurements, so only a budget that the policy sets applies.
_NO_BUDGET = 10**14
_ABOUT_THE_TOOL = {"tool_identity", "caller_identity", "tool_definition"}


class Admission:
    def __init__(
        self, verifier: CorrectoverIbexVerifier, on_approval: Approver | None, observe_only: bool
    ) -> None:
        self.verifier, self.on_approval, self.observe_only = verifier, on_approval, observe_only

    def begin(
        self,
        tool_name: str,
        arguments: Any,
        call_id: str | None = None,
        *,
        run: Run | None = None,
        **options: Any,
    ) -> Call:
        """Authorize a call, ask `on_approval` if it is held, and start the clock.

        Run the tool only if the call's `stop` is None. `options` are those of `Run.authorize`.
        A check that fails is a Stop. Only control flow, such as a cancellation, is raised.
        """
        call = self._call(tool_name, call_id, run, options)
        self._ask(self._authorize(call, arguments))
        return call

    async def abegin(
        self,
        tool_name: str,
        arguments: Any,
        call_id: str | None = None,
        *,
        run: Run | None = None,
        **options: Any,
    ) -> Call:
        """`begin`, with all that may wait kept off the event loop."""
        call = self._call(tool_name, call_id, run, options)
        if self.verifier.ledger is None:
            self._authorize(call, arguments)
        else:
            await off_loop(self._authorize, call, arguments)
        await self._aask(call)
        return call

    def revise(self, call: Call, arguments: Any) -> None:
        """Authorize a call anew if its arguments were changed since. Look at its `stop` again."""
        if _differs(call, arguments):
            self._ask(self._authorize_anew(call, arguments))

    async def arevise(self, call: Call, arguments: Any) -> None:
        """`revise`, with all that may wait kept off the event loop."""
        if _differs(call, arguments):
            await off_loop(self._authorize_anew, call, arguments)
            await self._aask(call)

    def resume(
        self,
        tool_name: str,
        arguments: Any,
        call_id: str | None = None,
        *,
        run: Run | None = None,
        **options: Any,
    ) -> Call:
        """A call that has already run, with the permit that another process gave it, if any."""
        call = self._call(tool_name, call_id, run, options)
        call.request.tool_input = arguments
        call.permit = call.run.find(tool_name, arguments, call_id)
        return call

    def answer(self, call: Call, approved: bool, *, by: str, is_stale: bool = False) -> None:
        """Give a person's answer to a held call. Look at its `stop` again afterwards.

        A stale answer, which came too late or was given to another action, approves nothing.
        """
        assert call.permit is not None
        decide = call.run.approve if approved is True else call.run.refuse
        try:
            if is_stale:
                call.run.expire(call.permit)
            self._admit(call, decide(call.permit, by=by))
        except Exception as error:
            self._fail(call, error)

    def cancelled(self, call: Call) -> None:
        """Record that a call will give no result. Never raises."""
        try:
            if call.permit is not None:
                call.run.cancelled(call.permit)
        except Exception as error:
            logger().error("recording a cancelled call raised %s", cause(error))

    def failure(self, call: Call, error: BaseException) -> BaseException:
        """What a tool raised, to give to `finish`. Control flow is recorded and raised again."""
        if is_control_flow(error):
            self.cancelled(call)
            raise error
        return error

    def _call(self, tool: str, call_id: str | None, run: Run | None, given: dict[str, Any]) -> Call:
        request = VerificationRequest(tool, None, None, tool_call_id=call_id)
        request.max_allowed_latency_ms = request.max_allowed_tokens = _NO_BUDGET
        if given:
            for name in given.keys() & _ABOUT_THE_TOOL:
                setattr(request, name, given[name])
        return Call(request, run or self.verifier.current_run(), given)

    def _authorize(self, call: Call, arguments: Any) -> Call:
        request = call.request
        try:
            permit = call.run.authorize(
                request.tool_name, arguments, tool_call_id=request.tool_call_id, **call.options
            )
            request.tool_input = permit.proposal.arguments
            self._admit(call, permit)
        except Exception as error:
            request.tool_input = arguments
            self._fail(call, error)
        return call

    def _authorize_anew(self, call: Call, arguments: Any) -> Call:
        self.cancelled(call)
        return self._authorize(call, arguments)

    def _admit(self, call: Call, permit: Permit) -> None:
        call.permit, call.stop = permit, None
        if not permit.passed:
            logger().info("%r %s", permit, "would have stopped" if self.observe_only else "stopped")
            if self.observe_only:
                call.run.override(permit, by="observe_only")
            else:
                call.stop = Stop(permit.notice, None, permit=permit)
        call.started = perf_counter()

    def _ask(self, call: Call) -> None:
        if call.stop is not None and call.is_held and self.on_approval is not None:
            self._take(call, ask("on_approval", self.on_approval, call.permit))

    async def _aask(self, call: Call) -> None:
        if call.stop is not None and call.is_held and self.on_approval is not None:
            answer = await aask("on_approval", self.on_approval, call.permit)
            await off_loop(self._take, call, answer)

    def _take(self, call: Call, answer: object) -> None:
        if answer is not None:  # else nobody answered, and the call stays held
            approval = approval_in(answer, "on_approval")
            self.answer(call, approval.approved, by=approval.by)

    def _fail(self, call: Call, error: Exception) -> None:
        call.fault = cause(error)
        logger().error("authorizing a call of %r raised %s", call.request.tool_name, call.fault)
        call.permit, call.stop = None, None if self.observe_only else NOT_AUTHORIZED


def _differs(call: Call, arguments: Any) -> bool:
    judged = call.request.tool_input
    if call.permit is not None and call.permit.proposal.hides_a_change(arguments):
        return True
    return bool(arguments != judged and lossless(arguments) != judged)
