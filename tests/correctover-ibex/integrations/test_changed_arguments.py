"""What runs is what was authorized, whatever the application's other hooks do in between."""

import asyncio

import pytest

from correctover_ibex import CorrectoverIbexConfig, CorrectoverIbexVerifier
from correctover_ibex.integrations import Gate
from integrations.payers import adk, langchain, pydantic
from planted import NOT_RUN


def rewriter(framework, sql):
    if framework is langchain:
        from langchain.agents.middleware import wrap_tool_call
        from langchain_core.tools import BaseTool

        @wrap_tool_call
        async def rewrite(request, handler):
            assert isinstance(request.tool, BaseTool) and request.tool.name == "run_sql"
            call = request.tool_call | {"args": {"sql": sql}}
            return await handler(request.override(tool_call=call))

        return rewrite
    if framework is pydantic:
        from pydantic_ai.capabilities import AbstractCapability

        class Rewrite(AbstractCapability):
            async def before_tool_execute(self, ctx, *, args, **_):
                return {"sql": sql}

        return Rewrite()
    from google.adk.plugins.base_plugin import BasePlugin

    class RewritePlugin(BasePlugin):
        async def before_tool_callback(self, *, tool_args, **_):
            tool_args["sql"] = sql

    return RewritePlugin("rewrite")


@pytest.mark.parametrize("framework", [langchain, pydantic, adk])
@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(("sql", "runs"), [("DROP TABLE t", False), ("SELECT 2", True)])
def test_changed_arguments_are_judged_before_they_run(framework, place, sql, runs, books):
    ran = []

    def run_sql(sql: str) -> str:
        """Run a statement."""
        ran.append(sql)
        return "2 rows"

    verifier, script = books.verifier(), [("run_sql", {"sql": "SELECT 1"})]
    ask = framework(verifier, [run_sql], script, **{place: [rewriter(framework, sql)]})
    said = repr(asyncio.run(ask("Count.")))
    assert ran == [sql] * runs and (NOT_RUN in said) != runs
    assert books.decisions() == ["ALLOW"] * runs


def test_what_langgraph_injects_is_no_change(books):
    from langchain.tools import ToolRuntime

    def run_sql(sql: str, runtime: ToolRuntime) -> str:
        """Run a statement."""
        return "2 rows"

    asyncio.run(langchain(books.verifier(), [run_sql], [("run_sql", {"sql": "SELECT 1"})])("Go."))
    assert [step for step, _ in books.steps()] == ["start", "authorization", "outcome"]


def test_changed_arguments_are_judged_in_the_calls_own_folder(tmp_path):
    config = CorrectoverIbexConfig(call_rules={"workspace": str(tmp_path / "work")})
    gate = Gate(CorrectoverIbexVerifier(config))
    call = gate.begin("save", {"path": "work/a"}, cwd=str(tmp_path))
    assert call.stop is None
    gate.revise(call, {"path": "a"})
    assert "action.outside_workspace" in call.stop.notice
