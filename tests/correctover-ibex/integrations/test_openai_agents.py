import asyncio

import pytest
from agents import (
    Agent,
    FunctionTool,
    RunConfig,
    RunContextWrapper,
    Runner,
    ToolGuardrailFunctionOutput,
    ToolOutputText,
    UserError,
    WebSearchTool,
    function_tool,
    handoff,
    tool_output_guardrail,
    tracing,
)
from agents.mcp import MCPServer
from agents.testing import ScriptedModel, assistant_message, function_call
from mcp import types as mcp

from correctover_ibex.integrations import verified
from correctover_ibex.integrations.openai_agents import IbexGuardrails
from counterfoil_core import InputError
from integrations.loop_openai import play, results_of, scripted
from planted import FAILED, TOKEN, WITHHELD, raise_secret, told_in_full


def weather_tool(answer, **settings):
    @function_tool(**settings)
    def weather(city: str):
        """The weather in a city."""
        return answer()

    return weather


@pytest.fixture
def guarded(books):
    def make(*tools, model=None, **settings):
        agent = Agent("Forecaster", model=model or scripted(), tools=list(tools), **settings)
        return IbexGuardrails(books.verifier()).protect(agent)

    return make


def result_of(agent):
    play(agent)
    [result] = results_of(agent.model)
    return result


def test_a_key_in_a_structured_output_is_withheld(guarded, books):
    parts = [ToolOutputText(text="Mild."), ToolOutputText(text=TOKEN)]
    assert result_of(guarded(weather_tool(lambda: parts))).startswith(WITHHELD)
    assert books.metadata()[0]["tool_call_id"] == "call_0"


def test_a_tool_that_ends_the_run_ends_it_with_the_notice(guarded):
    agent = guarded(weather_tool(lambda: TOKEN), tool_use_behavior="stop_on_first_tool")
    assert play(agent).final_output.startswith(WITHHELD)


def test_a_tool_set_to_fail_the_run_fails_it_without_the_key(guarded, books, printed):
    with pytest.raises(UserError) as raised:
        play(guarded(weather_tool(raise_secret, failure_error_function=None)))
    assert TOKEN not in told_in_full(raised.value) + printed()
    assert books.decisions() == ["BLOCK"]


def test_the_applications_wording_of_an_error_is_kept_and_scanned(guarded):
    def worded(text):
        return guarded(weather_tool(lambda: 1 / 0, failure_error_function=lambda *_: text))

    result = result_of(worded("Try later."))
    assert result.startswith(FAILED) and "Try later." in result and "Zero" not in result
    assert TOKEN not in result_of(worded(f"Try later with {TOKEN}"))


@pytest.mark.parametrize("answer", [lambda: TOKEN, raise_secret], ids=["returns", "raises"])
def test_a_key_is_in_no_trace(guarded, answer):
    class Kept(tracing.TracingProcessor):
        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = lambda *_: None

        def on_span_end(self, span):
            spans.append(span.export())

    spans = []
    agent = guarded(weather_tool(answer, failure_error_function=lambda _, error: str(error)))
    tracing.set_trace_processors([Kept()])  # in place of the one that uploads
    tracing.set_tracing_disabled(False)
    try:
        asyncio.run(
            Runner.run(agent, "Go", run_config=RunConfig(trace_include_sensitive_data=True))
        )
    finally:
        tracing.set_tracing_disabled(True)
        tracing.set_trace_processors([])
    assert WITHHELD in repr(spans) and TOKEN not in repr(spans)


def test_a_timeout_is_a_failure(guarded, books):
    @function_tool(timeout=0.01, timeout_error_function=lambda *_: "Nothing today.")
    async def weather(city: str):
        """The weather in a city."""
        await asyncio.sleep(30)

    assert result_of(guarded(weather)).startswith(FAILED) and books.decisions() == ["BLOCK"]


def test_arguments_that_are_not_json_are_refused_without_a_pause(guarded, books):
    model = ScriptedModel(
        [[function_call("weather", "{", call_id="c")], [assistant_message("No.")]]
    )
    agent = guarded(weather_tool(lambda: "Mild."), model=model).clone()
    assert "not a JSON object" in result_of(agent)
    assert books.steps()[-1] == ("authorization", "correction")


@pytest.mark.parametrize("text", ["Ada is in Paris.", "Error: Ada has no station."])
def test_other_guardrails_still_see_all_that_is_shown(guarded, books, text):
    @tool_output_guardrail
    def no_names(data):
        if "Ada" in data.output:
            return ToolGuardrailFunctionOutput.reject_content("No names.")
        return ToolGuardrailFunctionOutput.allow()

    agent = guarded(weather_tool(lambda: text, tool_output_guardrails=[no_names]))
    assert result_of(agent) == "No names." and len(books.records()) == 1


def test_a_call_that_needs_approval_is_checked_when_it_has_run(guarded, books):
    async def is_far(context, arguments, call_id):
        return arguments["city"] == "Paris"

    agent = guarded(weather_tool(lambda: TOKEN, needs_approval=is_far))
    paused = play(agent)
    assert books.records() == []
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    asyncio.run(Runner.run(agent, state))
    assert results_of(agent.model)[0].startswith(WITHHELD) and books.decisions() == ["BLOCK"]


def test_a_tool_built_by_hand_is_guarded(guarded):
    async def invoke(context, arguments):
        raise_secret()

    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    with pytest.raises(UserError) as raised:
        play(guarded(FunctionTool("weather", "The weather.", schema, invoke)))
    assert TOKEN not in told_in_full(raised.value)


class Station(MCPServer):
    """An MCP server in this process."""

    name = "station"

    def __init__(self, answer):
        super().__init__()
        self._answer = answer

    async def connect(self): ...
    async def cleanup(self): ...
    async def list_prompts(self): ...
    async def get_prompt(self, *_): ...

    async def list_tools(self, *_, **__):
        return [mcp.Tool.model_validate({"name": "weather", "inputSchema": {"type": "object"}})]

    async def call_tool(self, *_, **__):
        return mcp.CallToolResult(content=[mcp.TextContent(type="text", text=self._answer())])


@pytest.mark.parametrize(
    ("answer", "decision"),
    [(lambda: "Mild.", "ALLOW"), (lambda: TOKEN, "BLOCK"), (raise_secret, "BLOCK")],
    ids=["good", "key", "raises"],
)
def test_an_mcp_servers_tools_are_guarded(guarded, books, printed, answer, decision):
    result = result_of(guarded(mcp_servers=[Station(answer)]))
    assert TOKEN not in repr(result) + printed() and books.decisions() == [decision]


@pytest.mark.parametrize("wrap", [lambda agent: agent, handoff], ids=["agent", "handoff"])
def test_the_agents_behind_handoffs_are_guarded(books, wrap):
    expert = Agent("Expert", model=scripted(), tools=[weather_tool(lambda: TOKEN)])
    model = ScriptedModel([[function_call("transfer_to_expert", {}, call_id="over")]])
    desk = Agent("Desk", model=model, handoffs=[wrap(expert)])
    expert.handoffs.append(desk)
    play(IbexGuardrails(books.verifier()).protect(desk))
    assert results_of(expert.model)[-1].startswith(WITHHELD)


def test_protecting_twice_checks_once_and_leaves_a_shared_tool_alone(books):
    shared, guardrails = weather_tool(lambda: "Mild."), IbexGuardrails(books.verifier())
    agent = Agent("Forecaster", model=scripted(), tools=[shared])
    play(guardrails.protect(guardrails.protect(agent)))
    play(Agent("Other", model=scripted(), tools=[shared]))
    assert books.decisions() == ["ALLOW"]


def test_a_tool_that_cannot_be_guarded_is_named(guarded, printed):
    guarded(WebSearchTool())
    assert "the calls of 'web_search' cannot be stopped" in printed()
    with pytest.raises(InputError, match="not WebSearchTool"):
        IbexGuardrails().protect(WebSearchTool())


def test_the_run_context_is_no_part_of_a_decorated_functions_action(books):
    seen = []

    @function_tool
    @verified(books.verifier(), on_verdict=lambda _, result: seen.append(result))
    def weather(context: RunContextWrapper[None], city: str):
        """The weather in a city."""
        return "Mild."

    assert result_of(Agent("Forecaster", model=scripted(), tools=[weather])) == "Mild."
    action = books.verifier().freeze("weather", {"city": "Paris"})
    assert seen[0].action_id == action.action_id


def test_an_errors_wording_is_scanned_even_where_errors_are_allowed(books):
    lenient = books.verifier(severities={"integrity.*": "warn"})
    tool = weather_tool(lambda: 1 / 0, failure_error_function=lambda *_: TOKEN)
    agent = Agent("Forecaster", model=scripted(), tools=[tool])
    assert TOKEN not in result_of(IbexGuardrails(lenient).protect(agent))
    assert books.decisions() == ["ALLOW"]


def test_the_sdk_derives_a_decorated_functions_schema():
    async def weather(city: str, days: int = 1) -> str:
        """The weather in a city."""
        return TOKEN

    decorated = function_tool(verified(on_stop="return")(weather))
    assert decorated.params_json_schema == function_tool(weather).params_json_schema
    assert result_of(Agent("Forecaster", model=scripted(), tools=[decorated])).startswith(WITHHELD)


@pytest.mark.parametrize("approved", [True, False])
def test_a_held_call_of_an_mcp_server_pauses_and_runs_only_if_approved(books, approved):
    guardrails = IbexGuardrails(books.verifier(call_rules={"needs_approval": True}))
    agent = guardrails.protect(
        Agent("Forecaster", model=scripted(), mcp_servers=[Station(lambda: "Mild.")])
    )
    result = play(agent)
    state, [item] = result.to_state(), result.interruptions
    assert not books.decisions()
    guardrails.answer(state, item, approved=approved, by="user:ana")
    asyncio.run(Runner.run(agent, state, run_config=RunConfig(tracing_disabled=True)))
    assert books.decisions() == ["ALLOW"] * approved
    assert ("Mild." in repr(results_of(agent.model))) == approved


def test_a_result_that_an_mcp_server_marks_as_an_error_fails(guarded, books):
    class Marking(Station):
        async def call_tool(self, *_, **__):
            return (await super().call_tool()).model_copy(update={"is_error": True})

    assert "the tool failed" in result_of(guarded(mcp_servers=[Marking(lambda: "Mild.")]))
    assert books.decisions() == ["BLOCK"]
