"""How each coding agent names its events, and which answers it obeys.

No answer says "allow": that would skip the host's own permission prompts.
"""

import json
import os
from collections.abc import Mapping
from typing import Any

from correctover_ibex._hooks.events import (
    Answer,
    Event,
    EventError,
    Prompt,
    Stage,
    member_of,
    text_of,
)

RELAYED_FAILURE = "The call failed."
"""What `relay` puts before the text of a failure."""


class Host:
    name: str
    title: str
    stages: Mapping[str, Stage]
    home_variable: str
    folder_name: str
    settings_names: tuple[str, ...]
    """The file that holds its hooks, then others that can switch them off."""

    def folder(self) -> str:
        """Where the user's own settings are."""
        return os.environ.get(self.home_variable) or os.path.expanduser(f"~/{self.folder_name}")

    def event_in(self, data: bytes) -> Event | None:
        """None for an event that is no business of ours, such as the start of a session."""
        try:
            members = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise EventError(f"standard input is not one JSON event ({error})") from None
        name = text_of(members, "hook_event_name")
        if name in self.stages:
            session, cwd = text_of(members, "session_id"), members.get("cwd") or os.getcwd()
            return Event(self.stages[name], name, session, cwd, members)
        if "tool_name" in members:
            raise EventError(f"the hook for {self.title} does not know the event {name!r}")
        return None

    def prompt_of(self, event: Event) -> Prompt:
        text = str(member_of(event.members, "prompt"))
        return Prompt(by_model=text) if event.members.get("agent_id") else Prompt(by_user=text)

    def deny(self, event: Event, reason: str) -> Answer:
        return _permission("deny", reason)

    def output_of(self, event: Event) -> Any:
        """The part of a tool's response that is meant for the model."""
        return event.response

    def failed(self, event: Event) -> bool:
        return event.stage == "failed"

    def withhold(self, event: Event, notice: str) -> Answer:
        return {"decision": "block", "reason": notice}

    def replace(self, event: Event, output: Any, notice: str) -> Answer:
        """Give the model a changed copy of `output_of(event)`, with a word on why."""
        text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
        return self.withhold(event, f"{notice}\n\n{text}")


class ClaudeCode(Host):
    name, title = "claude-code", "Claude Code"
    stages: Mapping[str, Stage] = {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "failed",
        "PostToolBatch": "batch",
        "PreCompact": "batch",  # it too sends the conversation to the model
    }
    home_variable, folder_name = "CLAUDE_CONFIG_DIR", ".claude"
    settings_names = ("settings.json", "settings.local.json")

    def prompt_of(self, event: Event) -> Prompt:
        # Background tasks and other agents report through this event, in a tag of their own.
        text = str(member_of(event.members, "prompt"))
        tag = text.lstrip().partition(">")[0].partition(" ")[0]
        if tag.startswith("<") and tag.endswith(_REPORTS):
            return Prompt(by_model=text) if tag.endswith("-reminder") else Prompt(unseen=text)
        return super().prompt_of(event)

    def can_ask(self, event: Event) -> bool:
        # In the other modes nobody may be there, and a call that ran would prove no approval.
        return event.members.get("permission_mode") in ("default", "manual", "acceptEdits", "plan")

    def ask(self, question: str) -> Answer:
        return _permission("ask", question)

    def output_of(self, event: Event) -> Any:
        response = event.response
        if event.tool == "Bash" and _has_text(response, "stdout"):
            return "\n".join(filter(None, (response["stdout"], response.get("stderr"))))
        if event.tool == "Read" and isinstance(response, dict):
            file = response.get("file")
            return file["content"] if file and _has_text(file, "content") else response
        if event.tool in ("Write", "Edit") and _has_text(response, "filePath"):
            return response["filePath"]  # the rest is the whole file, for the screen alone
        return response

    def withhold(self, event: Event, notice: str) -> Answer:
        output = self.output_of(event)
        is_free = isinstance(output, str) or event.tool.startswith("mcp__")
        return self.replace(event, notice if is_free else _emptied(output), notice)

    def replace(self, event: Event, output: Any, notice: str) -> Answer:
        # A replacement that is not in the tool's own shape is ignored without a word.
        response = event.response
        if isinstance(output, str) and isinstance(response, dict):
            if event.tool == "Bash":
                output = {**response, "stdout": output, "stderr": ""}
            elif event.tool == "Read":
                output = {**response, "file": {**response["file"], "content": output}}
            elif event.tool in ("Write", "Edit"):
                output = {**response, "filePath": output}
        members = {"updatedToolOutput": output, "additionalContext": notice}
        return {"hookSpecificOutput": {"hookEventName": event.name, **members}}


class Codex(Host):
    name, title = "codex", "Codex"
    stages: Mapping[str, Stage] = {
        "UserPromptSubmit": "prompt",
        "PreToolUse": "before",
        "PostToolUse": "after",
    }
    home_variable, folder_name = "CODEX_HOME", ".codex"
    settings_names = ("hooks.json", "config.toml")

    def failed(self, event: Event) -> bool:
        match event.response:
            case {"content": [{"text": text}, *_]}:
                return bool(text == RELAYED_FAILURE)
        return False


class Gemini(Host):
    name, title = "gemini", "Gemini CLI"
    stages: Mapping[str, Stage] = {
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
    }
    home_variable, folder_name = "GEMINI_CLI_HOME", ".gemini"
    extension = "extensions/counterfoil"
    """In a folder that is not trusted, it runs only the hooks of extensions."""
    settings_names = (
        "settings.json",
        "trustedFolders.json",
        ".env",  # it can move the home
        extension,
        "extensions/extension-enablement.json",
    )

    def folder(self) -> str:
        home = os.environ.get(self.home_variable) or os.path.expanduser("~")
        return os.path.join(home, self.folder_name)

    def prompt_of(self, event: Event) -> Prompt:
        prompt = super().prompt_of(event)
        words, _, files = prompt.by_user.partition("--- Content from referenced files ---")
        return prompt._replace(by_user=words, unseen=files)

    def deny(self, event: Event, reason: str) -> Answer:
        return {"decision": "deny", "reason": reason}

    def withhold(self, event: Event, notice: str) -> Answer:
        return self.deny(event, notice)

    def failed(self, event: Event) -> bool:
        return isinstance(event.response, dict) and bool(event.response.get("error"))

    def output_of(self, event: Event) -> Any:
        content = member_of(event.response, "llmContent")
        if isinstance(content, list) and all(_has_text(p, "text") and len(p) == 1 for p in content):
            content = "\n".join(_unwrapped(part["text"]) for part in content)
        elif isinstance(content, str):
            content = _unwrapped(content)
        if not self.failed(event):
            return content
        error = event.response["error"]
        message = error["message"] if _has_text(error, "message") else json.dumps(error)
        return f"{message}\n{content}" if isinstance(content, str) else [message, content]


HOSTS = {host.name: host for host in (ClaudeCode(), Codex(), Gemini())}
_REPORTS = ("-notification", "-message", "-reminder", "-event", "channel")


def _permission(decision: str, reason: str) -> Answer:
    members = {"permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **members}}


def _has_text(value: object, name: str) -> bool:
    return isinstance(value, dict) and isinstance(value.get(name), str)


def _unwrapped(text: str) -> str:
    return text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def _emptied(value: Any, name: str = "") -> Any:
    """The same shape with nothing in it, but for the members that say which shape it is."""
    if isinstance(value, dict):
        return {key: _emptied(item, key) for key, item in value.items()}
    if isinstance(value, str) and name not in ("type", "mode", "status"):
        return ""
    return [] if isinstance(value, list) else value
