"""LangChain's agent loop around a scripted model."""

import asyncio

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel, GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool

from correctover_ibex.integrations.langchain import IbexMiddleware
from planted import Seen

QUESTION = {"messages": [("user", "What is the weather?")]}


class Replying(GenericFakeChatModel):
    """Gives its `messages` in turn, whatever tools it is offered."""

    def bind_tools(self, tools, **_):
        return self


class Scripted(BaseChatModel):
    """Calls `weather` once for each city, and then says that it is done."""

    cities: list[str] = ["Paris"]  # noqa: RUF012
    inputs: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, *_, **__):
        self.inputs.append(messages)
        calls = [
            {"name": "weather", "args": {"city": city}, "id": f"call_{number}"}
            for number, city in enumerate(self.cities)
        ]
        reply = AIMessage("", tool_calls=calls) if len(self.inputs) == 1 else AIMessage("Done.")
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def results(self):
        return [message for message in self.inputs[-1] if isinstance(message, ToolMessage)]


def run(mode, function, cities, verifier, options):
    model = Scripted(cities=cities)
    middleware = [] if options is None else [IbexMiddleware(verifier, **options)]
    agent = create_agent(model, [tool(function)], middleware=middleware)
    streams = ["messages", "updates", "values"]

    async def stream():
        return [chunk async for chunk in agent.astream(QUESTION, stream_mode=streams)]

    chunks = (
        asyncio.run(stream())
        if mode == "async"
        else list(agent.stream(QUESTION, stream_mode=streams))
    )
    for message in model.results():
        if options is not None and not options.get("observe_only"):
            assert (message.status == "error") == message.content.startswith("Error: the tool ")
    return Seen([message.content for message in model.results()], repr([model.inputs, chunks]))
