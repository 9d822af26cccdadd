"""The steps that every integration shares: authorize, time, verify, record, decide."""

import json
from collections.abc import Callable
from time import perf_counter
from typing import Any, TypedDict

from msgspec.structs import astuple

from correctover_ibex._model.request import VerificationRequest, VerifierDepth
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._runs.run import checked_depth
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
from correctover_ibex.integrations._reading import Reading, is_json, read_plainly, unjudged_parts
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
        self._scanner = CorrectoverIbexVerifier(self.verifier.config)  # it writes no receipts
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
            text = error if isinstance(error, str) else _as_json(error)
            return failure_notice(text) if self._first_hazard(call, [text]) is None else None
        except Exception:
            return None

    def _judge(self, call: Call, outcome: Any, read: Reader | None, ended: float) -> Stop | None:
        request, hazard, call.output = call.request, None, outcome
        try:
            if call.started is not None:
                request.latency_ms = (ended - call.started) * 1000
            if read is not None or not (type(outcome) is str or is_json(outcome)):
                outcome, failed, attached = astuple((read or read_plainly)(outcome))
                request.is_error |= failed
                if attached or type(outcome) is not str:
                    hazard = self._first_hazard(call, unjudged_parts(outcome, attached))
            # A call has one verdict. If the harm is beside the output, the verdict is on that part.
            request.tool_output = outcome if hazard is None else hazard
            checker = call.run if call.permit is None else self.verifier
            result = call.result = checker.verify(request, action=call.permit, depth=self._depth)
            for observer in self.observers:
                try:
                    observer(request, result)
                except Exception as error:
                    logger().error("on_verdict raised %s", cause(error))
            verdict = result.verdict
            if verdict.ibex_decision == "ALLOW" and not verdict.findings and hazard is None:
                return None
            return self._decide(call, outcome, result, hazard is not None or is_barred(result))
        except Exception as error:
            self._report_unchecked(call, error)
            return None if self.observe_only else UNCHECKED

    def _decide(
        self, call: Call, output: Any, result: IbexVerdictResult, barred: bool
    ) -> Stop | None:
        if result.passed and (self.observe_only or not barred):
            return None
        if self.observe_only:
            logger().info("%r would have been stopped", result)
            call.run.override(result, by="observe_only")
            return None
        logger().info("%r was stopped", result)
        if result.passed:
            call.run.withheld(result)

        harmless = not barred and not holds_hazard(result)
        notice = None
        if call.request.is_error or (harmless and result.tool_failed):
            notice = self.notice_of_failure(call, output)
        reviewable = result.ibex_decision == "ESCALATE" and not barred
        return Stop(
            notice or withheld_notice(result),
            result,
            harmless=harmless and notice is not None,
            reviewable=reviewable and self._on_escalate is not None,
        )

    def _first_hazard(self, call: Call, parts: list[Any]) -> Any:
        for part in parts:
            request = VerificationRequest(call.request.tool_name, call.request.tool_input, part)
            if holds_hazard(self._scanner.verify(request)):
                return part
        return None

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


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
