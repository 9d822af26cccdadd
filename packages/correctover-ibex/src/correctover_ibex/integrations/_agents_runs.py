"""The run behind a context of the OpenAI Agents SDK, and the calls that wait in it for a person."""

from collections import OrderedDict
from typing import Any

import orjson
from agents import (
    Agent,
    AgentHooks,
    ItemHelpers,
    ModelResponse,
    RunContextWrapper,
    RunState,
    ToolApprovalItem,
)

from correctover_ibex._rules import calls
from correctover_ibex._runs.authority import new_id
from correctover_ibex._runs.notes import name_of
from correctover_ibex._runs.permit import NOT_RUN, Permit
from correctover_ibex._runs.run import Run
from correctover_ibex._transcripts.events import Answered, Missed, Reply, Said, Use
from correctover_ibex._transcripts.items import is_item, steps_in_item
from correctover_ibex._transcripts.logs import Line
from correctover_ibex._transcripts.pairing import conversation_of
from correctover_ibex._verifier import CorrectoverIbexVerifier
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._delegation import callers
from correctover_ibex.integrations._history import is_new, provider_ran, recall_once, was_asked

NOBODY = "openai-agents"  # the SDK does not say who answered
_MAX_PAUSED = 10_000
_STAMP = "_ibex_conversation"
_PLAIN_ITEMS = ("message", "reasoning", "function_call")


def arguments_in(text: str) -> Any:
    try:
        return orjson.loads(text or "{}")
    except ValueError:
        return text


class AgentRuns:
    def __init__(self, verifier: CorrectoverIbexVerifier) -> None:
        self._conversations = Conversations(verifier)
        self._paused: OrderedDict[tuple[str, str], tuple[Run, Permit]] = OrderedDict()

    def run_of(self, context: RunContextWrapper[Any], state: RunState[Any] | None = None) -> Run:
        with self._conversations.lock:
            key = self._key(context)
            run = self._conversations.run_of(key, turn=id(context))
            # An agent inside a tool has input that a model wrote.
            if is_new(run, f"input:{key}") and not callers(id(context)):
                _catch_up(run, context, context.turn_input if state is None else _items_in(state))
        return run

    def pause(self, context: RunContextWrapper[Any], run: Run, permit: Permit) -> None:
        with self._conversations.lock:
            self._paused[self._key(context), str(permit.tool_call_id)] = run, permit
            if len(self._paused) > _MAX_PAUSED:
                self._paused.popitem(last=False)

    def paused(self, context: RunContextWrapper[Any], call_id: str) -> tuple[Run, Permit] | None:
        return self._paused.get((self._key(context), call_id))

    def unpause(self, context: RunContextWrapper[Any], call_id: str) -> tuple[Run, Permit] | None:
        return self._paused.pop((self._key(context), call_id), None)

    def settle(self, context: RunContextWrapper[Any]) -> None:
        """Record the refusals that the SDK has dealt with itself."""
        for call_id in list(_calls_in(context)) if self._paused else ():
            is_refused = self.paused(context, call_id) and answer_to(context, call_id) is False
            if is_refused and (paused := self.unpause(context, call_id)):
                paused[0].refuse(paused[1], by=NOBODY)

    def _key(self, context: RunContextWrapper[Any]) -> str:
        # All the contexts of one run share its usage, and a paused run's state has a copy of it.
        stamps = vars(context.usage)
        if _STAMP not in stamps:
            stamps[_STAMP] = self._key_before_saving(context) or new_id()
        return str(stamps[_STAMP])

    def _key_before_saving(self, context: RunContextWrapper[Any]) -> str | None:
        """A state that was saved as text has lost its stamp, and still names its paused calls."""
        answered = {call for call in _calls_in(context) if _is_answered(context, call)}
        keys = {key for key, call in list(self._paused) if call in answered} if answered else ()
        return next(iter(keys)) if len(keys) == 1 else None


class TurnHooks(AgentHooks[Any]):
    """An agent's hooks, which also take in what the provider's own tools read.

    Where held calls pause, they record refusals too, and refuse arguments that are no JSON object.
    The SDK would pause for such a call, since it cannot ask whether the call needs approval.
    """

    def __init__(self, own: Any, runs: AgentRuns, pauses: bool) -> None:
        self._own, self._runs, self._pauses = own or AgentHooks(), runs, pauses
        for name in dir(AgentHooks):
            if name.startswith("on_") and name != "on_llm_end":
                setattr(self, name, getattr(self._own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    def serves(self, runs: AgentRuns) -> bool:
        return runs is self._runs or (isinstance(self._own, TurnHooks) and self._own.serves(runs))

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        await self._own.on_llm_end(context, agent, response)
        if items := [item for item in response.output if item.type not in _PLAIN_ITEMS]:
            _take_provider_results(self._runs.run_of(context), items)
        if not self._pauses:
            return
        self._runs.settle(context)
        handoffs = ("transfer_to_", *(getattr(each, "tool_name", "\0") for each in agent.handoffs))
        for item in response.output:
            if item.type != "function_call" or item.name.startswith(handoffs):
                continue
            item.arguments = item.arguments if item.arguments.strip() else "{}"
            if not isinstance(arguments_in(item.arguments), dict):
                rule, run = calls.BAD_ARGUMENTS, self._runs.run_of(context)
                summary = f"A call of {name_of(item.name)} was denied: its arguments are malformed."
                facts: dict[str, Any] = {"tool_call_id": item.call_id, "call": new_id()}
                run.record(
                    "authorization", tool=item.name, rules=[rule.id], summary=summary, **facts
                )
                notice = f"{NOT_RUN} Its arguments are not a JSON object. {calls.ADVICE[rule.id]}"
                asked = ToolApprovalItem(agent, item, tool_name=item.name)
                context.reject_tool(asked, rejection_message=notice)


def _take_provider_results(run: Run, items: list[Any]) -> None:
    names = {}
    for item in items:
        for step in steps_in_item(item.type, item.model_dump()) if is_item(item.type) else ():
            if isinstance(step, Use):
                names[step.id] = step.name
            elif isinstance(step, Reply):
                provider_ran(run, names.get(step.id, "a tool"), step.output, step.is_partial)
        if item.type == "computer_call":  # its result will be a picture
            run.missed("computer")


def _calls_in(context: RunContextWrapper[Any]) -> dict[str, Any]:
    return getattr(context, "_tool_invocations", {})


def _is_answered(context: RunContextWrapper[Any], call_id: str) -> bool:
    return answer_to(context, call_id) is not None


def answer_to(context: RunContextWrapper[Any], call_id: str) -> bool | None:
    """A person's answer to this very call. "Always approve" is none: an approval serves once."""
    for record in context._approvals.values():
        if (
            answer := context._get_per_call_approval_status_for_record(record, call_id)
        ) is not None:
            return answer
    return None


def _items_in(state: RunState[Any]) -> list[Any]:
    made = [item for item in state._generated_items if not isinstance(item, ToolApprovalItem)]
    given = ItemHelpers.input_to_new_input_list(state._original_input)
    return [*given, *(item.to_input_item() for item in made)]


def _catch_up(run: Run, context: RunContextWrapper[Any], items: list[Any]) -> None:
    known = set()
    for event in conversation_of([Line("", item) for item in items]).events:
        if isinstance(event, Said):
            run.user_said(event.text)
        elif isinstance(event, Missed):
            run.missed(event.tool)
        elif isinstance(event, Answered) and (request := event.request).answered:
            known.add(request.tool_call_id)
            told = request.tool_name, request.tool_input, request.tool_output
            recall_once(run, hash(repr(told)), request.tool_call_id, *told)
    done = [call for call, made in _calls_in(context).items() if getattr(made, "completed", False)]
    is_resumed = any(_is_answered(context, call) for call in _calls_in(context))
    if is_resumed and any(call not in known and not was_asked(run, call) for call in done):
        run.missed("a call in another process")
