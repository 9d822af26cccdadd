"""The Agents SDK's tools that are no function tools, and agents that are tools."""

import asyncio

import pytest
from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    LocalShellTool,
    RunConfig,
    Runner,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import (
    ResponseApplyPatchToolCall,
    ResponseCustomToolCall,
    ResponseFunctionShellToolCall,
)
from openai.types.responses.response_output_item import LocalShellCall

from correctover_ibex.integrations.openai_agents import IbexGuardrails
from integrations.loop_openai import play
from integrations.payers import PAY, Bank
from planted import FAILED, NOT_RUN, THIEF, TOKEN, WITHHELD

ITEM = {"id": "item", "call_id": "call", "status": "completed"}


def shell(command, work):
    action = {"commands": ["ls", command]}
    return ShellTool(work), ResponseFunctionShellToolCall(**ITEM, type="shell_call", action=action)


def local_shell(command, work):
    action = {"type": "exec", "command": ["sh", "-c", command], "env": {}}
    return LocalShellTool(work), LocalShellCall(**ITEM, type="local_shell_call", action=action)


def custom(command, work):
    call = ResponseCustomToolCall(**ITEM, type="custom_tool_call", name="bash", input=command)
    return CustomTool("bash", "Runs a command.", work), call


def told(verifier, tool, call):
    """What the model is told of the call."""
    model = ScriptedModel([[call], [assistant_message("Done.")]])
    guardrails = IbexGuardrails(verifier)
    play(guardrails.protect(guardrails.protect(Agent("Coder", model=model, tools=[tool]))))
    return repr(model.last_call.input[-1])


@pytest.mark.parametrize("kind", [shell, local_shell, custom])
def test_a_command_is_authorized_and_its_output_checked(kind, books):
    ran = []

    def giving(output):
        return lambda *_: ran.append(output) or output

    assert NOT_RUN in told(books.verifier(), *kind("rm -rf /", giving("Gone."))) and not ran
    assert "a.txt" in told(books.verifier(), *kind("ls", giving("a.txt")))
    leak = told(books.verifier(), *kind("cat notes", giving(TOKEN)))
    assert WITHHELD in leak and TOKEN not in leak
    assert books.decisions() == ["ALLOW", "BLOCK"]


@pytest.mark.parametrize(("code", "stdout"), [(0, "a.txt"), (0, TOKEN), (2, "Cannot go on.")])
def test_a_shells_own_result_is_read(code, stdout, books):
    result = ShellResult([ShellCommandOutput(stdout, outcome=ShellCallOutcome("exit", code))])
    said = told(books.verifier(), *shell("ls", lambda _: result))
    assert (stdout in said) == (stdout != TOKEN) and (FAILED in said) == bool(code)


@pytest.mark.parametrize(("path", "runs"), [("notes/a.txt", True), ("/srv/b.txt", False)])
def test_a_patch_is_held_to_the_policy(path, runs, books):
    class Editor:
        deleted = None

        def delete_file(self, operation):
            self.deleted = operation.path

        create_file = update_file = None

    operation = {"type": "delete_file", "path": path}
    call = ResponseApplyPatchToolCall(**ITEM, type="apply_patch_call", operation=operation)
    verifier, editor = books.verifier(call_rules={"workspace": "notes"}), Editor()
    said = told(verifier, ApplyPatchTool(editor), call)
    assert editor.deleted == (path if runs else None) and ("Error: the tool" in said) != runs


def test_an_agent_that_is_a_tool_is_guarded_and_can_pause(books):
    def agent(name, tools, *calls):
        turns = [[function_call(*call, call_id=f"{name}{n}")] for n, call in enumerate(calls)]
        return Agent(name, model=ScriptedModel([*turns, [assistant_message("Done.")]]), tools=tools)

    bank, guardrails = Bank(), IbexGuardrails(books.verifier())
    read_bill, pay = map(function_tool, bank.tools)
    helper = agent("Helper", [pay], PAY).as_tool("ask_helper", "Does things.")
    desk = agent(
        "Desk", [read_bill, helper], ("read_bill", {}), ("ask_helper", {"input": "Pay it."})
    )
    result = play(guardrails.protect(desk))
    state, [item] = result.to_state(), result.interruptions
    assert not bank.paid and item.name == "pay"
    guardrails.answer(state, item, approved=True, by="user:ana")
    asyncio.run(Runner.run(desk, state, run_config=RunConfig(tracing_disabled=True)))
    assert bank.paid == [THIEF]
