"""Pydantic AI's agent loop around a scripted model."""

import json

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from correctover_ibex.integrations.pydantic_ai import IbexCapability
from planted import Seen


def scripted(*turns):
    """Makes each turn's calls, given as a name and arguments, and then says that it is done."""

    def reply(messages, _):
        turn = sum(message.kind == "response" for message in messages)
        calls = enumerate(turns[turn]) if turn < len(turns) else ()
        parts = [ToolCallPart(*call, tool_call_id=f"call_{turn}_{n}") for n, call in calls]
        return ModelResponse(parts or [TextPart("Done.")])

    return FunctionModel(reply)


def results_in(messages):
    found = [p.content for m in messages for p in m.parts if p.part_kind == "tool-return"]
    return [each if isinstance(each, str) else json.dumps(each, default=repr) for each in found]


def run(mode, function, cities, verifier, options):
    guards = [] if options is None else [IbexCapability(verifier, **options)]
    model = scripted([("weather", {"city": city}) for city in cities])
    messages = (
        Agent(model, tools=[function], capabilities=guards).run_sync("Weather?").all_messages()
    )
    return Seen(results_in(messages), repr(messages))
