"""What each integration adds to `authorize()` and `verify()` on a 1 KB result.

A row is the time of a guarded call, less that of the same call with `authorize()` and `verify()`
called by hand. The baseline is those two alone: a ratio of 2 means that half is added.
An integration is driven through the callbacks that its framework would call. What a framework
spends on dispatching any hook, even an empty one, is not counted.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

from correctover_ibex import CorrectoverIbexVerifier
from correctover_ibex.integrations import verified
from counterfoil_core import Ledger, SigningKey
from harness import ROOT, Row, side_by_side

ARGUMENTS = {"city": "Paris", "days": 14}
DAYS = [
    {"day": f"2027-03-{day:02}", "low": day % 7, "high": 9 + day % 5, "sky": "light cloud, dry"}
    for day in range(1, 17)
]
TEXT = " ".join(
    f"On {day['day']} Paris has {day['sky']}, from {day['low']} to {day['high']} degrees."
    for day in DAYS
)
RESULTS = {"text": TEXT, "data": {"city": "Paris", "days": DAYS[:15]}}
# Many short rounds keep other work on the machine out of the medians.
CALLS, ROUNDS = 10, 201

Job = Callable[[], object]
Pair = tuple[str, Job, Job]
"""A name, a guarded call, and the same call unguarded. Either both calls are async, or neither."""


def decorator(verifier, output) -> Iterator[Pair]:
    def weather(city, days):
        return output

    async def aweather(city, days):
        return output

    checked, achecked = verified(verifier)(weather), verified(verifier, name="weather")(aweather)
    yield "Decorator", lambda: checked(**ARGUMENTS), lambda: weather(**ARGUMENTS)
    yield "Decorator, async,", lambda: achecked(**ARGUMENTS), lambda: aweather(**ARGUMENTS)


def langchain(verifier, output) -> Iterator[Pair]:
    from langchain.agents.middleware import ToolCallRequest
    from langchain_core.messages import ToolMessage

    from correctover_ibex.integrations.langchain import IbexMiddleware

    # LangChain turns data into text before any middleware sees it.
    text = output if isinstance(output, str) else json.dumps(output)
    guard, message = IbexMiddleware(verifier), ToolMessage(text, tool_call_id="call_1")
    request = ToolCallRequest(
        {"name": "weather", "args": ARGUMENTS, "id": "call_1"}, None, {}, None
    )

    def run(_):
        return message

    async def arun(_):
        return message

    yield "LangChain", lambda: guard.wrap_tool_call(request, run), lambda: run(request)
    yield "LangChain, async,", lambda: guard.awrap_tool_call(request, arun), lambda: arun(request)


def openai_agents(verifier, output) -> Iterator[Pair]:
    from agents import FunctionTool, ToolOutputGuardrailData
    from agents.tool_context import ToolContext

    from correctover_ibex.integrations.openai_agents import IbexGuardrails

    async def invoke(context, arguments):
        return output

    text = json.dumps(ARGUMENTS)
    guardrails = IbexGuardrails(verifier)
    tool = guardrails.protect(FunctionTool("weather", "", {}, invoke))
    context = ToolContext(None, tool_name="weather", tool_call_id="call_1", tool_arguments=text)
    # Like the others it is timed outside a run, in which one call repeated would be a loop.
    guardrails._runs.run_of = lambda _: verifier.current_run()
    data = ToolOutputGuardrailData(context, None, output)
    check = tool.tool_output_guardrails[0].guardrail_function

    async def guarded():
        await tool.on_invoke_tool(context, text)
        await check(data)

    async def bare():
        await invoke(context, text)

    yield "OpenAI Agents", guarded, bare


def crewai(verifier, output) -> Iterator[Pair]:
    from crewai import hooks
    from crewai.tools import tool

    from correctover_crewai import CorrectoverCrewAIAdapter

    @tool
    def weather(city: str, days: int):
        """The weather in a city."""
        return output

    agent, bare = SimpleNamespace(role="Forecaster"), weather.run
    context = hooks.ToolCallHookContext(
        "weather", ARGUMENTS, weather.to_structured_tool(), agent, raw_tool_result=output
    )
    with CorrectoverCrewAIAdapter(verifier):
        [before], [after] = hooks.get_before_tool_call_hooks(), hooks.get_after_tool_call_hooks()
        run = weather.run

        def guarded():
            before(context)
            run(**ARGUMENTS)
            after(context)

        yield "CrewAI", guarded, lambda: bare(**ARGUMENTS)


def timed(runner, verifier, guarded: Job, bare: Job, rounds: int) -> tuple[float, float]:
    """Seconds added to a call, and seconds that `authorize()` and `verify()` take."""
    verify, requests = verifier.verify, []
    verifier.verify = lambda request, **terms: requests.append(request) or verify(request, **terms)
    if is_async := asyncio.iscoroutine(first := guarded()):
        runner.run(first)
    del verifier.verify
    [request] = requests
    if not verify(request).passed:
        raise RuntimeError("the benchmark's result must pass")

    who = {"tool_identity": request.tool_identity, "caller_identity": request.caller_identity}

    def repeat(call: Job | None, by_hand: bool, awaits: bool) -> Job:
        async def job() -> None:
            for _ in range(CALLS):
                if awaits:
                    await call()
                elif call:
                    call()
                if by_hand:
                    verify(request, action=verifier.authorize("weather", ARGUMENTS, **who))

        return lambda: runner.run(job())

    jobs = (
        repeat(guarded, False, is_async),
        repeat(bare, True, is_async),
        repeat(None, True, False),
        repeat(None, False, False),
    )
    with_gate, by_hand, alone, idle = side_by_side(*jobs, rounds=rounds)
    return (with_gate - by_hand) / CALLS, (alone - idle) / CALLS


def rows(verifier, label: str, output, *integrations: Callable, rounds=ROUNDS) -> Iterator[Row]:
    with asyncio.Runner() as runner:
        for integration in integrations:
            for name, guarded, bare in integration(verifier, output):
                added, own = timed(runner, verifier, guarded, bare, rounds)
                yield Row(f"{name} adds, on 1 KB of {label}", added, own, "the two by hand")


def without_a_ledger(*integrations: Callable) -> Iterator[Row]:
    for label, output in RESULTS.items():
        yield from rows(CorrectoverIbexVerifier(), label, output, *integrations)


def measure() -> Iterator[Row]:
    os.environ.update(
        CREWAI_DISABLE_TELEMETRY="true",
        CREWAI_TRACING_ENABLED="false",
        LANGSMITH_TRACING="false",
        OPENAI_AGENTS_DISABLE_TRACING="true",
    )
    yield from without_a_ledger(decorator, langchain, openai_agents)

    subprocess.run([ROOT / ".ci" / "crewai", "--version"], check=True, capture_output=True)
    python = ROOT / ".venv-crewai" / "bin" / "python"
    done = subprocess.run([python, __file__], check=True, stdout=subprocess.PIPE, text=True)
    yield from (Row(**row) for row in json.loads(done.stdout))

    # With a ledger, an async call also pays for the thread that keeps the write off the loop.
    with (
        tempfile.TemporaryDirectory() as folder,
        Ledger(Path(folder) / "receipts.jsonl", SigningKey.generate()) as ledger,
    ):
        verifier = CorrectoverIbexVerifier(ledger=ledger)
        yield from rows(verifier, "text, with a synced ledger", TEXT, openai_agents, rounds=101)


if __name__ == "__main__":
    json.dump([asdict(row) for row in without_a_ledger(crewai)], sys.stdout)
