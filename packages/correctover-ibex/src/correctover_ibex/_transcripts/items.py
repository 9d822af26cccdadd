"""The items of OpenAI's Responses, which Codex's logs hold too."""

from collections.abc import Iterator
from typing import Any

from correctover_ibex._transcripts.events import Reply, Step, Use
from correctover_ibex._transcripts.provider_tools import read_unseen

# Tools that the provider runs: the item holds the call and, if it was kept, the result.
_HOSTED = {
    "web_search_call": ("action", "results"),
    "file_search_call": ("queries", "results"),
    "code_interpreter_call": ("code", "outputs"),
    "image_generation_call": ("revised_prompt", "result"),
    "mcp_call": ("arguments", "output"),
    "mcp_list_tools": ("server_label", "tools"),
}
_ARGUMENTS = ("arguments", "input", "action", "actions", "operation", "code")
_OUTPUTS = ("output", "result", "tools")
_UNFINISHED = ("in_progress", "calling", "searching", "interpreting", "generating")
_FAILED = ("failed", "incomplete")


def is_item(kind: str) -> bool:
    others = ("program", "program_output", "tool_search_output")
    return kind in _HOSTED or kind in others or kind.endswith(("_call", "_call_output"))


def steps_in_item(kind: str, item: dict[str, Any]) -> Iterator[Step]:
    name = item.get("name") or kind.removesuffix("_output").removesuffix("_call")
    status = item.get("status")
    if kind in _HOSTED:
        given, found = _HOSTED[kind]
        yield Use(item.get("id"), name, item.get(given))
        output = item.get("error") or item.get(found)
        if output or status not in _UNFINISHED:
            failed = bool(item.get("error")) or status in _FAILED
            is_partial = not failed and read_unseen(kind, output)
            output = status if output is None else output
            yield Reply(item.get("id"), output, failed, is_partial=is_partial)
    elif kind.endswith("_output"):
        # A local shell's output has the call's ID as its own. A search by the provider has none.
        key = item["id"] if kind == "local_shell_call_output" and "id" in item else None
        output = next((item[member] for member in _OUTPUTS if member in item), None)
        yield Reply(item.get("call_id") or key or name, output, status in _FAILED, item.get("name"))
    else:
        key = item.get("call_id") or name if name == "tool_search" else item["call_id"]
        yield Use(key, name, next((item[m] for m in _ARGUMENTS if item.get(m) is not None), None))
