"""CrewAI's agent loops, with native and with text tool calls, around a scripted model."""

import asyncio
import contextlib
import json

from crewai import Agent, BaseLLM, Crew, Task
from crewai.events import crewai_event_bus
from crewai.events.types import tool_usage_events as events
from crewai.tools import tool

from correctover_crewai import CorrectoverCrewAIAdapter
from planted import Seen

_EVENTS = (
    events.ToolUsageFinishedEvent,
    events.ToolUsageErrorEvent,
    events.ToolFailureDetectedEvent,
)
_emitted = []
for _kind in _EVENTS:
    crewai_event_bus.on(_kind)(lambda _, event: _emitted.append(event))


class Scripted(BaseLLM):
    """Calls `weather` for each city of each turn, and then says that it is done."""

    turns: list = []  # noqa: RUF012
    native: bool = True
    inputs: list = []  # noqa: RUF012

    def supports_function_calling(self):
        return self.native

    def get_context_window_size(self):
        return 1_000_000

    def call(self, messages, *_, **__):
        turn = len(self.inputs)
        self.inputs.append([dict(message) for message in messages])
        if turn >= len(self.turns):
            return "Done." if self.native else "Thought: I know.\nFinal Answer: Done."
        asked = [json.dumps({"city": city}) for city in self.turns[turn]]
        if not self.native:
            return f"Thought: I will look.\nAction: weather\nAction Input: {asked[0]}"
        return [
            {"id": f"call_{turn}_{n}", "function": {"name": "weather", "arguments": arguments}}
            for n, arguments in enumerate(asked)
        ]

    async def acall(self, messages, *_, **__):
        return self.call(messages)

    def results(self):
        if self.native:
            return [m["content"] for m in self.inputs[-1] if m["role"] == "tool"]
        said = [m["content"] for m in self.inputs[-1] if m["role"] == "assistant"]
        # Every third observation ends with a reminder of the tools.
        return [text.partition("Observation: ")[2].partition("\n\n\nYou ONLY")[0] for text in said]


def crew_of(the_tool, turns=(["Paris"],), native=True, cache=False, **settings):
    model = Scripted(model="scripted", turns=list(turns), native=native)
    agent = Agent(
        role="Forecaster",
        goal="Tell the weather",
        backstory="You know the sky.",
        llm=model,
        tools=[the_tool],
        verbose=True,
        max_iter=100,
        **settings,
    )
    task = Task(description="What is the weather?", expected_output="A forecast", agent=agent)
    return Crew(agents=[agent], tasks=[task], verbose=True, cache=cache, tracing=False), model


def play(crew, model, awaited=False):
    _emitted.clear()
    output = asyncio.run(crew.akickoff()) if awaited else crew.kickoff()
    crewai_event_bus.flush()
    left = [
        model.inputs,
        output,
        crew.agents[0].tools_results,
        crew._cache_handler._cache,
        [[getattr(e, name, None) for name in ("output", "error", "failure")] for e in _emitted],
    ]
    return Seen(model.results(), repr(left)), output


def run(mode, function, cities, verifier, options):
    native = "native" in mode
    turns = [cities] if native else [[city] for city in cities]
    crew, model = crew_of(tool(function), turns, native, cache=True)
    with (
        contextlib.nullcontext()
        if options is None
        else CorrectoverCrewAIAdapter(verifier, **options)
    ):
        return play(crew, model, awaited="async" in mode)[0]
