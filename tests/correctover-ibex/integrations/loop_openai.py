"""The OpenAI Agents SDK's loop around a scripted model."""

import asyncio

from agents import Agent, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from correctover_ibex.integrations.openai_agents import IbexGuardrails
from planted import Seen


def scripted(cities=("Paris",)):
    """Calls `weather` once for each city, and then says that it is done."""
    calls = [
        function_call("weather", {"city": city}, call_id=f"call_{number}")
        for number, city in enumerate(cities)
    ]
    return ScriptedModel([calls, [assistant_message("Done.")]])


def results_of(model):
    return [i["output"] for i in model.last_call.input if i.get("type") == "function_call_output"]


def play(agent, streamed=False):
    async def to_the_end():
        config = RunConfig(tracing_disabled=True)
        if not streamed:
            return await Runner.run(agent, "What is the weather?", run_config=config)
        result = Runner.run_streamed(agent, "What is the weather?", run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(to_the_end())


def run(mode, function, cities, verifier, options):
    model = scripted(cities)
    agent = Agent("Forecaster", model=model, tools=[function_tool(function)])
    if options is not None:
        IbexGuardrails(verifier, **options).protect(agent)
    result = play(agent, streamed=mode == "streamed")
    left = [
        [call.input for call in model.calls],
        [getattr(item, "output", None) for item in result.new_items],
        [each.output for each in result.tool_output_guardrail_results],
        result.to_state().to_string(),
    ]
    return Seen(results_of(model), repr(left))
