"""What a host tells a hook. Only the standard library is used, so that this works when all else
is broken."""

import re
from typing import Any, Literal, NamedTuple

Stage = Literal["prompt", "before", "after", "failed", "batch"]
Answer = dict[str, Any]

# A caption changes when a model repeats a call, and the host adds the answers while the call runs.
_NO_PART_OF_THE_ACTION = {
    "Bash": ("description",),
    "run_shell_command": ("description",),
    "AskUserQuestion": ("answers", "annotations"),
}


class EventError(ValueError):
    """The input is no event of this host."""


class Prompt(NamedTuple):
    """A prompt's text, by where it came from."""

    by_user: str = ""
    by_model: str = ""
    """Or by the host."""
    unseen: str = ""
    """What a file or a background command said, which no other event shows."""


class Event(NamedTuple):
    stage: Stage
    name: str
    session: str
    cwd: str
    members: dict[str, Any]

    @property
    def tool(self) -> str:
        """An MCP tool is `mcp__SERVER__TOOL` in every host, so that one policy serves them all."""
        if context := self.members.get("mcp_context"):
            return f"mcp__{text_of(context, 'server_name')}__{text_of(context, 'tool_name')}"
        return text_of(self.members, "tool_name")

    @property
    def arguments(self) -> Any:
        arguments = member_of(self.members, "tool_input")
        if self.tool == "web_fetch" and "prompt" in arguments:  # it fetches the links in its prompt
            links = re.findall(r"https?://\S+", arguments["prompt"])
            return {**arguments, "urls": [link.rstrip(".,;:!?") for link in links]}
        aside = _NO_PART_OF_THE_ACTION.get(self.tool)
        if aside and isinstance(arguments, dict):
            return {name: value for name, value in arguments.items() if name not in aside}
        return arguments

    @property
    def response(self) -> Any:
        return member_of(self.members, "error" if self.stage == "failed" else "tool_response")

    @property
    def calls(self) -> list[dict[str, Any]]:
        """The calls whose results are about to go to the model."""
        return [] if self.name == "PreCompact" else member_of(self.members, "tool_calls")

    @property
    def call_id(self) -> str | None:
        return self.members.get("tool_use_id")


def member_of(members: object, name: str) -> Any:
    if not isinstance(members, dict) or name not in members:
        raise EventError(f"the event has no `{name}`")
    return members[name]


def text_of(members: object, name: str) -> str:
    value = member_of(members, name)
    if not (isinstance(value, str) and value):
        raise EventError(f"the event's `{name}` is not text")
    return value
