"""Google ADK's agent loop around a scripted model."""

import asyncio
import json

from google.adk import Agent, Runner
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.genai.types import Content, Part

from correctover_ibex.integrations.google_adk import IbexPlugin
from planted import Seen


class Scripted(BaseLlm):
    """Makes each turn's calls, given as a name and arguments, and then says that it is done."""

    turns: list
    inputs: list = []  # noqa: RUF012

    async def generate_content_async(self, llm_request, stream=False):
        turn = len(self.inputs)
        self.inputs.append(llm_request.contents)
        calls = self.turns[turn] if turn < len(self.turns) else ()
        parts = [Part.from_function_call(name=name, args=args) for name, args in calls]
        yield LlmResponse(content=Content(role="model", parts=parts or [Part(text="Done.")]))

    def results(self):
        replies = [p.function_response for c in self.inputs[-1] for p in c.parts]
        found = [reply.response for reply in replies if reply]
        bare = [each.get("result", each.get("error", each)) for each in found]
        return [each if isinstance(each, str) else json.dumps(each, default=repr) for each in bare]


def runner_of(model, tools, plugins, sessions=None):
    app = App(name="app", root_agent=Agent(name="agent", model=model, tools=tools), plugins=plugins)
    sessions = sessions or InMemorySessionService()
    return Runner(app=app, session_service=sessions, auto_create_session=True)


def play(runner, part):
    async def to_the_end():
        message = Content(role="user", parts=[part])
        events = runner.run_async(user_id="user:ana", session_id="s", new_message=message)
        return [event async for event in events]

    return asyncio.run(to_the_end())


def run(mode, function, cities, verifier, options):
    model = Scripted(model="scripted", turns=[[("weather", {"city": city}) for city in cities]])
    plugins = [] if options is None else [IbexPlugin(verifier, **options)]
    events = play(runner_of(model, [function], plugins), Part(text="Weather?"))
    return Seen(model.results(), repr([model.inputs, events]))
