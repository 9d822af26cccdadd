"""The steps that every integration shares: freeze, time, verify, record, decide."""

import contextlib
import inspect
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine
from time import perf_counter
from typing import Any, TypedDict, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from correctover_ibex import (
    CorrectoverIbexVerifier,
    IbexVerdictResult,
    VerificationRequest,
    VerifierDepth,
)
from correctover_ibex.integrations import _records
from correctover_ibex.integrations._reading import (
    Reading,
    Uncheckable,
    frozen,
    is_control_flow,
    is_json,
    read_plainly,
    unjudged_parts,
)
from correctover_ibex.integrations._stop import (
    UNCHECKED,
    Stop,
    failure_notice,
    holds_hazard,
    is_barred,
    withheld_notice,
)
from counterfoil_core import Entry, InputError, LedgerError

_T = TypeVar("_T")
Reviewer = Callable[[VerificationRequest, IbexVerdictResult], bool | Awaitable[bool]]
Observer = Callable[[VerificationRequest, IbexVerdictResult], object]
Reader = Callable[[Any], Reading]

_log = logging.getLogger("correctover_ibex")
_LONG_TEXT = 1 << 16
_NO_BUDGET = 10**14


class GateOptions(TypedDict, total=False):
    """The keyword arguments that every integration takes. `Gate` describes them."""

    on_escalate: Reviewer | None
    on_verdict: Observer | None
    observe_only: bool
    depth: VerifierDepth | str


class Call(Struct):
    """A tool call that has begun."""

    request: VerificationRequest
    started: float | None
    """None for a call whose start was not seen."""
    is_frozen: bool


class Gate:
    """Decides whether a tool's result goes on to the model. Threads and tasks may share it.

    `on_escalate(request, result)` releases an escalated result by returning True.
    `on_verdict(request, result)` is told of each verdict, and has no say.
    With `observe_only`, verdicts are recorded and nothing is stopped.
    """

    def __init__(
        self,
        verifier: CorrectoverIbexVerifier | None = None,
        *,
        on_escalate: Reviewer | None = None,
        on_verdict: Observer | None = None,
        observe_only: bool = False,
        depth: VerifierDepth | str = VerifierDepth.D2,
    ) -> None:
        if not isinstance(verifier, CorrectoverIbexVerifier | None):
            kind = type(verifier).__name__
            raise InputError(f"verifier must be a CorrectoverIbexVerifier, not {kind}")
        if not (on_escalate is None or callable(on_escalate)):
            raise InputError("on_escalate must be a function")
        if on_verdict and (not callable(on_verdict) or inspect.iscoroutinefunction(on_verdict)):
            raise InputError("on_verdict must be a function that is not async")
        if not isinstance(observe_only, bool):  # the text "false" would turn all stopping off
            raise InputError("observe_only must be True or False")
        if depth not in tuple(VerifierDepth):
            raise InputError("depth must be D0, D1, D2 or D3")
        self.verifier = verifier or CorrectoverIbexVerifier()
        self.observe_only = observe_only
        self._scanner = CorrectoverIbexVerifier(self.verifier.config)  # it writes no receipts
        self.observers: list[Observer] = [on_verdict] if on_verdict else []
        self._on_escalate = on_escalate
        self._depth = VerifierDepth(depth)

    def begin(self, tool_name: str, arguments: Any, call_id: str | None = None) -> Call:
        """Freeze the arguments and start the clock, just before the tool runs. Never raises."""
        try:
            arguments, is_frozen = frozen(arguments), True
        except Exception:  # an argument's own methods may raise anything
            arguments, is_frozen = None, False
        request = VerificationRequest(tool_name, arguments, None)
        request.tool_call_id = call_id
        # Nobody asked for these measurements, so only a budget that the policy sets applies.
        request.max_allowed_latency_ms = request.max_allowed_tokens = _NO_BUDGET
        return Call(request, perf_counter(), is_frozen)

    def finish(self, call: Call, outcome: Any, read: Reader | None = None) -> Stop | None:
        """Check what the tool returned or raised. None means that it may pass unchanged.

        `read` takes the outcome out of a framework's wrapping.
        A check that fails is a Stop. Only control flow, such as a cancellation, is raised.
        """
        stop = self._judge(call, outcome, read, perf_counter())
        if stop is None or not stop.reviewable:
            return stop
        try:
            answer = self._ask(call, stop)
            if inspect.iscoroutine(answer):
                answer = _to_its_end(answer)
            return self._reviewed(stop, answer)
        except Exception as error:
            return self._unreviewed(call, stop, error)

    async def afinish(self, call: Call, outcome: Any, read: Reader | None = None) -> Stop | None:
        """`finish`, with all that may wait kept off the event loop."""
        ended = perf_counter()
        is_long = type(outcome) is str and len(outcome) > _LONG_TEXT
        if self.verifier.ledger is None and not is_long:
            stop = self._judge(call, outcome, read, ended)
        else:
            stop = await _off_loop(self._judge, call, outcome, read, ended)
        if stop is None or not stop.reviewable:
            return stop
        try:
            answer = await _off_loop(self._ask, call, stop)
            if inspect.isawaitable(answer):
                answer = await answer
            return await _off_loop(self._reviewed, stop, answer)
        except Exception as error:
            return self._unreviewed(call, stop, error)

    def notice_of_failure(self, call: Call, error: Any) -> str | None:
        """A tool's error, marked as a failure for the model; None if it is not safe to show."""
        try:
            text = error if isinstance(error, str) else _as_json(error)
            return failure_notice(text) if self._first_hazard(call, [text]) is None else None
        except Exception:
            return None

    def _judge(self, call: Call, outcome: Any, read: Reader | None, ended: float) -> Stop | None:
        request, hazard = call.request, None
        try:
            if not call.is_frozen:
                raise Uncheckable("the arguments contain themselves, or reading them raised")
            if call.started is not None:
                request.latency_ms = (ended - call.started) * 1000
            if read is not None or not (type(outcome) is str or is_json(outcome)):
                outcome, request.is_error, attached = astuple((read or read_plainly)(outcome))
                if attached or type(outcome) is not str:
                    hazard = self._first_hazard(call, unjudged_parts(outcome, attached))
            # A call has one verdict. If the harm is beside the output, the verdict is on that part.
            request.tool_output = outcome if hazard is None else hazard
            result = self.verifier.verify(request, depth=self._depth)
            for observer in self.observers:
                try:
                    observer(request, result)
                except Exception as error:
                    _log.error("on_verdict raised %s", _cause(error))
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
            _log.info("%r would have been stopped", result)
            self._record(_records.released, result, "observe_only")
            return None
        _log.info("%r was stopped", result)
        if result.passed:
            self._record(_records.withheld, result)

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

    def _ask(self, call: Call, stop: Stop) -> object:
        assert self._on_escalate is not None and stop.result is not None
        return self._on_escalate(call.request, stop.result)

    def _reviewed(self, stop: Stop, answer: object) -> Stop | None:
        if answer is not True:
            return stop
        self._record(_records.released, stop.result, "on_escalate")
        return None

    def _unreviewed(self, call: Call, stop: Stop, error: Exception) -> Stop:
        if is_control_flow(error):
            raise error
        _log.error("the review of a call of %r raised %s", call.request.tool_name, _cause(error))
        return stop

    def _report_unchecked(self, call: Call, error: Exception) -> None:
        _log.error("the check of a call of %r raised %s", call.request.tool_name, _cause(error))
        if not isinstance(error, LedgerError):
            caller = self.verifier.config.caller_identity
            try:
                self._record(_records.unchecked, call.request, caller, type(error).__name__)
            except Exception as failure:
                _log.error("recording that raised %s", _cause(failure))

    def _record(self, entry: Callable[..., Entry], *facts: Any) -> None:
        if self.verifier.ledger is not None:
            self.verifier.ledger.append(entry(*facts))


def _cause(error: Exception) -> str:
    """An error for the log. Others' messages and all tracebacks may quote the tool's output."""
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, LedgerError | Uncheckable) else name


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _to_its_end(coroutine: Coroutine[Any, Any, _T]) -> _T:
    import asyncio  # slow to import, and most programs that import this module never get here

    with contextlib.closing(coroutine):
        return asyncio.run(coroutine)


async def _off_loop(function: Callable[..., _T], *arguments: Any) -> _T:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass  # another kind of loop, such as Trio's
    else:
        return await asyncio.to_thread(function, *arguments)
    return function(*arguments)
