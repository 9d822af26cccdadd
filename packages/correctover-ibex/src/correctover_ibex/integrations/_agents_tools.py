"""The OpenAI Agents SDK's tools that take no guardrails: shells, patches and custom tools."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from agents import (
    ApplyPatchOperation,
    ApplyPatchResult,
    ApplyPatchTool,
    CustomTool,
    LocalShellTool,
    ShellCallOutcome,
    ShellCommandOutput,
    ShellResult,
    ShellTool,
)

from correctover_ibex.integrations._agents_runs import AgentRuns
from correctover_ibex.integrations._gate import Gate
from correctover_ibex.integrations._history import note_asked, note_checked
from correctover_ibex.integrations._invocation import Invocation
from correctover_ibex.integrations._reading import Reading, read_plainly

LocalTool = ShellTool | LocalShellTool | ApplyPatchTool | CustomTool
_Asked = tuple[Any, str | None, dict[str, Any]]
"""A call's context, its ID and its arguments."""


class LocalTools:
    def __init__(self, gate: Gate, runs: AgentRuns) -> None:
        self._gate, self._runs = gate, runs

    def protect(self, tool: LocalTool) -> None:
        guards = vars(tool).get("_ibex_guards", ())
        if self in guards:
            return
        vars(tool)["_ibex_guards"] = (*guards, self)
        if isinstance(tool, ApplyPatchTool):
            edits = {
                edit: self._guarded(
                    tool.name, getattr(tool.editor, edit), _patch_call, _failed_patch
                )
                for edit in ("create_file", "update_file", "delete_file")
            }
            tool.editor = SimpleNamespace(**edits)
        elif isinstance(tool, CustomTool):
            tool.on_invoke_tool = self._guarded(tool.name, tool.on_invoke_tool, _custom_call, str)
        elif isinstance(tool, LocalShellTool):
            tool.executor = self._guarded(tool.name, tool.executor, _local_shell_call, str)
        elif tool.executor is not None:  # or else the shell is the provider's
            tool.executor = self._guarded(tool.name, tool.executor, _shell_call, _failed_shell)

    def _guarded(
        self,
        name: str,
        function: Callable[..., Any],
        call_of: Callable[..., _Asked],
        as_result: Callable[[str], Any],
    ) -> Callable[..., Any]:
        async def awaited(*given: Any) -> Any:
            result = function(*given)
            return await result if inspect.isawaitable(result) else result

        async def guarded(*given: Any) -> Any:
            context, call_id, arguments = call_of(*given)
            run = self._runs.run_of(context)
            note_asked(run, call_id)
            note_checked(run, call_id)
            call = await self._gate.abegin(name, arguments, call_id, run=run)
            one = Invocation(self._gate, call, as_result, id(context), _read)
            return one.refusal() if one.is_stopped else await one.wait(awaited, *given)

        return guarded


def _shell_call(request: Any) -> _Asked:
    return request.ctx_wrapper, request.data.call_id, {"commands": request.data.action.commands}


def _local_shell_call(request: Any) -> _Asked:
    arguments = request.data.action.model_dump(exclude={"type"}, exclude_none=True)
    return request.ctx_wrapper, request.data.call_id, arguments


def _custom_call(context: Any, text: str) -> _Asked:
    return context, context.tool_call_id, {"input": text}


def _patch_call(operation: ApplyPatchOperation) -> _Asked:
    given = {name: getattr(operation, name) for name in ("type", "path", "diff", "move_to")}
    arguments = {name: value for name, value in given.items() if value is not None}
    return operation.ctx_wrapper, operation.call_id, arguments


def _read(outcome: Any) -> Reading:
    if isinstance(outcome, ShellResult):
        failed = any(each.exit_code or each.status == "timeout" for each in outcome.output)
        text = "\n".join(filter(None, (t for e in outcome.output for t in (e.stdout, e.stderr))))
        return Reading(text, failed, (outcome,))
    if isinstance(outcome, ApplyPatchResult):
        return Reading(outcome.output, outcome.status == "failed")
    return read_plainly(outcome)


def _failed_shell(notice: str) -> ShellResult:
    return ShellResult([ShellCommandOutput(stderr=notice, outcome=ShellCallOutcome("exit", 1))])


def _failed_patch(notice: str) -> ApplyPatchResult:
    return ApplyPatchResult("failed", notice)
