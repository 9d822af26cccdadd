"""A real MCP server, in a process of its own, behind LangChain's adapter and the Agents SDK."""

import asyncio
import sys
from pathlib import Path

from agents import Agent, RunConfig, Runner
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call
from fastmcp.client.transports import StdioTransport
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter
from langchain_core.messages import AIMessage

from correctover_ibex.integrations.langchain import IbexMiddleware
from correctover_ibex.integrations.openai_agents import IbexGuardrails
from integrations.loop_langchain import Replying

SERVER = str(Path(__file__).with_name("ibex_shop_server.py"))
# Each call, and what the model must be told about it.
CALLS = [
    ("get_order", {"order_id": 7}, "total"),
    ("list_jobs", {}, "done"),
    ("get_order", {"order_id": 9}, "identity.wrong_record"),
    ("run_query", {"sql": "select 1"}, "the tool failed"),
    ("get_key", {}, "integrity.secret_code_host"),
]


def assert_told(outputs):
    for number, (_, _, expected) in enumerate(CALLS):
        told = str(outputs[f"c{number}"])
        assert expected in told and "a1B2c3" not in told
        assert told.startswith("Error: the tool") == (number > 1)


def test_langchains_adapter_passes_good_results_and_stops_the_others(tmp_path):
    calls = [{"name": n, "args": a, "id": f"c{i}"} for i, (n, a, _) in enumerate(CALLS)]
    model = Replying(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done.")]))
    transport = StdioTransport(sys.executable, [SERVER], {"HOME": str(tmp_path)}, keep_alive=False)

    async def run():
        async with MCPAdapter(transport) as adapter:
            agent = create_agent(model, await adapter.list_tools(), middleware=[IbexMiddleware()])
            return await agent.ainvoke({"messages": [("user", "Look around.")]})

    messages = asyncio.run(run())["messages"]
    assert_told({m.tool_call_id: m.content for m in messages if m.type == "tool"})


def test_the_agents_sdk_passes_good_results_and_stops_the_others(tmp_path):
    calls = [function_call(n, a, call_id=f"c{i}") for i, (n, a, _) in enumerate(CALLS)]
    model = ScriptedModel([calls, [assistant_message("Done.")]])
    command = {"command": sys.executable, "args": [SERVER], "env": {"HOME": str(tmp_path)}}

    async def run():
        async with MCPServerStdio(command, client_session_timeout_seconds=120) as server:
            agent = IbexGuardrails().protect(Agent("Clerk", model=model, mcp_servers=[server]))
            await Runner.run(agent, "Look around.", run_config=RunConfig(tracing_disabled=True))

    asyncio.run(run())
    assert_told({i["call_id"]: i["output"] for i in model.last_call.input if "output" in i})
