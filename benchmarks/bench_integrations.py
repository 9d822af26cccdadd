"""What each integration adds to `verify()` on a 1 KB result.

A row is the time of a guarded call, less that of the same call unguarded, less `verify()`'s own.
The baseline is `verify()`'s own time, so a ratio of 2 or more means that at most half is added.
Each integration is driven through the callbacks that its framework calls. The framework's own
dispatch of those callbacks is timed apart, in the rows that say so.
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

from correctover_ibex import CorrectoverIbexVerifier, VerificationRequest
from correctover_ibex.integrations import verified
from counterfoil_core import Ledger, SigningKey
from harness import ROOT, Row, side_by_side

ARGUMENTS = {"city": "Paris", "days": 14}
DATA = [
    {"day": f"2027-03-{day:02}", "low": day % 7, "high": 9 + day % 5, "sky": "light cloud, dry"}
    for day in range(1, 16)
]
TEXT = " ".join(
    f"On {row['day']} Paris has {row['sky']}, from {row['low']} to {row['high']} degrees."
    for row in DATA + DATA[:1]
)
RESULTS = {"text": TEXT, "data": {"city": "Paris", "days": DATA}}
CALLS, ROUNDS = 20, 301
Job = Callable[[], object]


def added(name: str, verifier, output, guarded: Job, bare: Job, calls: int = CALLS) -> Row:
    """The jobs each make `CALLS` calls. Short rounds keep a busy machine out of the medians."""
    request = VerificationRequest("weather", ARGUMENTS, output)
    if not verifier.verify(request).passed:
        raise RuntimeError("the benchmark's result must pass")
    own = repeated(lambda: verifier.verify(request))
    with_gate, without, alone = side_by_side(guarded, bare, own, rounds=ROUNDS)
    return Row(name, (with_gate - without - alone) / calls, alone / calls, "verify() itself")


def repeated(function: Job) -> Job:
    def job() -> None:
        for _ in range(CALLS):
            function()

    return job


def awaited(runner: asyncio.Runner, function: Callable) -> Job:
    async def job() -> None:
        for _ in range(CALLS):
            await function()

    return lambda: runner.run(job())


def decorator(runner, verifier, output) -> Iterator[tuple[str, Job, Job]]:
    def weather(city, days):
        return output

    async def aweather(city, days):
        return output

    plain, coroutine = verified(verifier)(weather), verified(verifier, name="weather")(aweather)
    yield "Decorator", *(repeated(lambda f=f: f(**ARGUMENTS)) for f in (plain, weather))
    jobs = (awaited(runner, lambda f=f: f(**ARGUMENTS)) for f in (coroutine, aweather))
    yield "Decorator, async", *jobs


def langchain(runner, verifier, output) -> Iterator[tuple[str, Job, Job]]:
    from langchain.agents.middleware import ToolCallRequest
    from langchain_core.messages import ToolMessage

    from correctover_ibex.integrations.langchain import IbexMiddleware

    guard, message = IbexMiddleware(verifier), ToolMessage(output, tool_call_id="call_1")
    request = ToolCallRequest(
        {"name": "weather", "args": ARGUMENTS, "id": "call_1"}, None, {}, None
    )

    def run(_):
        return message

    async def arun(_):
        return message

    jobs = lambda: guard.wrap_tool_call(request, run), lambda: run(request)
    yield "LangChain", *map(repeated, jobs)
    jobs = lambda: guard.awrap_tool_call(request, arun), lambda: arun(request)
    yield "LangChain, async", *(awaited(runner, job) for job in jobs)


def openai_agents(runner, verifier, output) -> Iterator[tuple[str, Job, Job]]:
    from agents import FunctionTool, ToolOutputGuardrailData
    from agents.tool_context import ToolContext

    from correctover_ibex.integrations.openai_agents import IbexGuardrails

    async def invoke(context, arguments):
        return output

    text = json.dumps(ARGUMENTS)
    tool = IbexGuardrails(verifier).protect(FunctionTool("weather", "", {}, invoke))
    context = ToolContext(None, tool_name="weather", tool_call_id="call_1", tool_arguments=text)
    data = ToolOutputGuardrailData(context, None, output)
    check = tool.tool_output_guardrails[0].guardrail_function

    async def guarded():
        await tool.on_invoke_tool(context, text)
        await check(data)

    async def bare():
        await invoke(context, text)

    yield "OpenAI Agents", awaited(runner, guarded), awaited(runner, bare)


def crewai(runner, verifier, output) -> Iterator[tuple[str, Job, Job]]:
    from uuid import uuid4

    from crewai import hooks
    from crewai.tools import tool

    from correctover_crewai import CorrectoverCrewAIAdapter

    @tool
    def weather(city: str, days: int):
        """The weather in a city."""
        return output

    agent, unwrapped = SimpleNamespace(id=uuid4()), weather.run
    context = hooks.ToolCallHookContext(
        "weather", ARGUMENTS, weather.to_structured_tool(), agent, raw_tool_result=output
    )
    with CorrectoverCrewAIAdapter(verifier):
        [before], [after] = hooks.get_before_tool_call_hooks(), hooks.get_after_tool_call_hooks()
        run = weather.run
        yield (
            "CrewAI",
            repeated(lambda: (before(context), run(**ARGUMENTS), after(context))),
            repeated(lambda: unwrapped(**ARGUMENTS)),
        )


def rows(*integrations: Callable) -> Iterator[Row]:
    with asyncio.Runner() as runner, tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(Path(folder) / "receipts.jsonl", SigningKey.generate())
        cases = [(kind, CorrectoverIbexVerifier(), output) for kind, output in RESULTS.items()]
        cases.append(("text, with a ledger", CorrectoverIbexVerifier(ledger=ledger), TEXT))
        for kind, verifier, output in cases:
            for integration in integrations:
                # LangChain turns data into text before any middleware sees it.
                as_text = integration is langchain and not isinstance(output, str)
                given = json.dumps(output) if as_text else output
                for name, guarded, bare in integration(runner, verifier, given):
                    yield added(f"{name} adds: 1 KB of {kind}", verifier, given, guarded, bare)
        ledger.close()


def measure() -> Iterator[Row]:
    os.environ.update(
        CREWAI_DISABLE_TELEMETRY="true",
        CREWAI_TRACING_ENABLED="false",
        LANGSMITH_TRACING="false",
        OPENAI_AGENTS_DISABLE_TRACING="true",
    )
    yield from rows(decorator, langchain, openai_agents)
    subprocess.run([ROOT / ".ci" / "crewai", "--version"], check=True, capture_output=True)
    python = ROOT / ".venv-crewai" / "bin" / "python"
    done = subprocess.run([python, __file__], check=True, stdout=subprocess.PIPE, text=True)
    yield from (Row(**row) for row in json.loads(done.stdout))


if __name__ == "__main__":
    json.dump([asdict(row) for row in rows(crewai)], sys.stdout)
