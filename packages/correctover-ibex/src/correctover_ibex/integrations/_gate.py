"""The steps that every integration shares: authorize, time, verify, record, decide."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypedDict

from msgspec.structs import astuple

from correctover_ibex._engine.hazards import hazards_in
from correctover_ibex._engine.redaction import NotRedactable, redacted
from correctover_ibex._model.request import VerifierDepth, checked_depth
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._policy.tool import ToolPolicy
from correctover_ibex._reading.output import output_bytes
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._admission import Admission
from correctover_ibex.integrations._call import Call
from correctover_ibex.integrations._callbacks import (
    Approver,
    Observer,
    Reviewer,
    aask,
    ask,
    cause,
    logger,
    off_loop,
)
from correctover_ibex.integrations._reading import Reading, read_plainly
from correctover_ibex.integrations._stop import (
    UNCHECKED,
    Stop,
    failure_notice,
    holds_hazard,
    is_barred,
    withheld_notice,
)
from counterfoil_core import InputError, LedgerError

Reader = Callable[[Any], Reading]
_LONG_TEXT = 1 << 16


class GateOptions(TypedDict, total=False):
    """The keyword arguments that every integration takes. `Gate` describes them."""

    on_approval: Approver | None
    on_escalate: Reviewer | None
    on_verdict: Observer | None
    observe_only: bool
    depth: VerifierDepth | str


class Gate(Admission):
    """Decides whether a call runs, and whether its result goes on. Threads and tasks may share it.

    `on_approval(permit)` lets a held call run by returning True, or an Approval that names who.
    `on_escalate(request, result)` releases an escalated result by returning True.
    `on_verdict(request, result)` is told of each verdict, and has no say.
    With `observe_only`, decisions are recorded and nothing is stopped.
    """

    def __init__(
        self,
        verifier: CorrectoverIbexVerifier | None = None,
        *,
        on_approval: Approver | None = None,
        on_escalate: Reviewer | None = None,
        on_verdict: Observer | None = None,
        observe_only: bool = False,
        depth: VerifierDepth | str = VerifierDepth.D2,
    ) -> None:
        if not isinstance(verifier, CorrectoverIbexVerifier | None):
            kind = type(verifier).__name__
            raise InputError(f"verifier must be a CorrectoverIbexVerifier, not {kind}")
        for name, function in (("on_approval", on_approval), ("on_escalate", on_escalate)):
            if not (function is None or callable(function)):
                raise InputError(f"{name} must be a function")
        if on_verdict and (not callable(on_verdict) or _is_async(on_verdict)):
            raise InputError("on_verdict must be a function that is not async")
        if not isinstance(observe_only, bool):  # the text "false" would turn all stopping off
            raise InputError("observe_only must be True or False")
        super().__init__(verifier or CorrectoverIbexVerifier(), on_approval, observe_only)
        self.observers: list[Observer] = [on_verdict] if on_verdict else []
        self._on_escalate = on_escalate
        self._depth = checked_depth(depth)

    def finish(self, call: Call, outcome: Any, read: Reader | None = None) -> Stop | None:
        """Check what the tool returned or raised. None means that `call.output` may pass.

        `read` takes the outcome out of a framework's wrapping.
        A check that fails is a Stop. Only control flow, such as a cancellation, is raised.
        """
        stop = self._judge(call, outcome, read, perf_counter())
        if stop is None or not stop.reviewable or self._on_escalate is None:
            return stop
        answer = ask("on_escalate", self._on_escalate, call.request, stop.result)
        return self._reviewed(call, stop, answer)

    async def afinish(self, call: Call, outcome: Any, read: Reader | None = None) -> Stop | None:
        """`finish`, with all that may wait kept off the event loop."""
        ended = perf_counter()
        is_long = type(outcome) is str and len(outcome) > _LONG_TEXT
        if self.verifier.ledger is None and not is_long:
            stop = self._judge(call, outcome, read, ended)
        else:
            stop = await off_loop(self._judge, call, outcome, read, ended)
        if stop is None or not stop.reviewable or self._on_escalate is None:
            return stop
        answer = await aask("on_escalate", self._on_escalate, call.request, stop.result)
        return await off_loop(self._reviewed, call, stop, answer)

    def notice_of_failure(self, call: Call, error: Any) -> str | None:
        """A tool's error, marked as a failure for the model; None if it is not safe to show."""
        try:
            policy = self._policy_of(call)
            text = output_bytes(error).decode()
            if any(found.severity == "redact" for found in hazards_in(text, policy)):
                text = redacted(text, policy)
            return None if holds_hazard(hazards_in(text, policy)) else failure_notice(text)
        except Exception:
            return None

    def _judge(self, call: Call, outcome: Any, read: Reader | None, ended: float) -> Stop | None:
        request, call.output = call.request, outcome
        try:
            if call.started is not None:
                request.latency_ms = (ended - call.started) * 1000
            request.tool_output = outcome
            if read is not None or isinstance(outcome, BaseException):
                request.tool_output, failed, attached = astuple((read or read_plainly)(outcome))
                request.is_error |= failed
                request.attached = (*request.attached, *attached)
            checker = call.run if call.permit is None else self.verifier
            result = call.result = checker.verify(request, action=call.permit, depth=self._depth)
            for observer in self.observers:
                try:
                    observer(request, result)
                except Exception as error:
                    logger().error("on_verdict raised %s", cause(error))
            if not result.verdict.findings:
                return None
            return self._decide(call, result, read)
        except Exception as error:
            self._report_unchecked(call, error)
            return None if self.observe_only else UNCHECKED

    def _decide(self, call: Call, result: IbexVerdictResult, read: Reader | None) -> Stop | None:
        if self.observe_only:
            if not result.passed or result.needs_redaction:
                logger().info("%r would have been stopped", result)
                call.run.override(result, by="observe_only")
            return None
        barred = is_barred(result.findings)
        if result.needs_redaction and not barred and result.ibex_decision != "BLOCK":
            barred = not self._redact(call, read)
        if result.passed and not barred:
            return None
        logger().info("%r was stopped", result)
        if result.passed:
            call.run.withheld(result)

        notice = None
        if call.request.is_error or (result.tool_failed and not barred):
            notice = self.notice_of_failure(call, call.request.tool_output)
        reviewable = result.ibex_decision == "ESCALATE" and not barred
        return Stop(
            notice or withheld_notice(result),
            result,
            harmless=notice is not None and not holds_hazard(result.findings),
            reviewable=reviewable and self._on_escalate is not None,
        )

    def _redact(self, call: Call, read: Reader | None) -> bool:
        """False if a find would be left in anything that is passed on."""
        policy = self._policy_of(call)
        try:
            output = redacted(call.output, policy)
        except NotRedactable:
            return False
        again = (read or read_plainly)(output)
        for value in (again.output, *again.attached):
            if any(found.severity == "redact" for found in hazards_in(value, policy)):
                return False
        call.output, call.is_redacted = output, True
        return True

    def _policy_of(self, call: Call) -> ToolPolicy:
        return self.verifier.config._policy.for_tool(call.request.tool_name)

    def _reviewed(self, call: Call, stop: Stop, answer: object) -> Stop | None:
        if answer is not True or stop.result is None:
            return stop
        try:
            call.run.override(stop.result, by="on_escalate")
        except Exception as error:
            logger().error("recording a release raised %s", cause(error))
            return stop
        return None

    def _report_unchecked(self, call: Call, error: Exception) -> None:
        call.fault = cause(error)
        logger().error("the check of a call of %r raised %s", call.request.tool_name, call.fault)
        if not isinstance(error, LedgerError):
            try:
                call.run.unchecked(call.request, call.permit, type(error).__name__)
            except Exception as failure:
                logger().error("recording that raised %s", cause(failure))


def _is_async(function: Callable[..., object]) -> bool:
    import inspect  # slow to import, and a hook has no callbacks

    return inspect.iscoroutinefunction(function)
