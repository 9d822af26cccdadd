"""`verified` on a function that a framework takes for a tool."""

import asyncio

import pytest

from correctover_ibex.integrations import verified


def test_pydantic_ais_context_is_no_argument_and_its_pause_passes_through(books):
    from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, RunContext

    from integrations.loop_pydantic import results_in, scripted

    seen = []

    @verified(books.verifier(), on_verdict=lambda request, _: seen.append(request.tool_input))
    def pay(ctx: RunContext[None], usd: int) -> str:
        if usd > 5:
            raise ApprovalRequired
        return "Paid."

    model = scripted([("pay", {"usd": 5})], [("pay", {"usd": 6})])
    result = Agent(model, tools=[pay], output_type=[str, DeferredToolRequests]).run_sync("Pay.")
    assert results_in(result.all_messages()) == ["Paid."] and seen == [{"usd": 5}]
    assert len(result.output.approvals) == 1


def test_adks_context_is_no_argument():
    from google.adk.tools import ToolContext
    from google.genai.types import Part

    from integrations.loop_adk import Scripted, play, runner_of

    seen = []

    @verified(on_verdict=lambda request, _: seen.append(request.tool_input))
    def pay(usd: int, context: ToolContext) -> str:
        """Pay."""
        return "Paid."

    model = Scripted(model="scripted", turns=[[("pay", {"usd": 5})]])
    play(runner_of(model, [pay], []), Part(text="Pay."))
    assert model.results() == ["Paid."] and seen == [{"usd": 5}]


def test_the_claude_agent_sdk_gets_a_notice_in_the_shape_of_its_results():
    from claude_agent_sdk import tool

    @tool("bash", "Run a command.", {"command": str})
    @verified(on_stop="return")
    async def bash(arguments):
        pytest.fail("it ran")

    result = asyncio.run(bash.handler({"command": "rm -rf /"}))
    assert result["is_error"] and "did not run" in result["content"][0]["text"]
