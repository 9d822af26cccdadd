"""Values from a result's free text on which a coding agent may act without being held."""

import json
import re
from typing import Any

from correctover_ibex._actions.action import leaves_of
from correctover_ibex._actions.state import MAX_MARKS, RunState
from correctover_ibex._hooks.events import Event

_FETCHERS = ("WebFetch", "web_fetch")
# These act on the host's own tasks and subagents, whose IDs can only come from its own results.
_TAKE_HANDLES = {"TaskStop", "TaskGet", "TaskUpdate", "TaskOutput", "CronDelete", "SendMessage"}
_TAKE_HANDLES |= {"send_input", "wait_agent", "close_agent", "resume_agent"}
_LINK = r"""https?://[^\s"'<>)\]\\`]+"""
_MOST_PER_RESULT = 1000


def note_links(state: RunState, output: Any) -> None:
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    if "://" in text:
        links = {link.rstrip(".,;:!?") for link in re.findall(_LINK, text)[:_MOST_PER_RESULT]}
        with state:
            if state.marks() < MAX_MARKS // 2:  # the rest is for where values came from
                state.mark("link", links, "")


def vouched_for(state: RunState, event: Event) -> list[str]:
    """A link that is fetched just as a result gave it carries no data away."""
    if event.tool in _TAKE_HANDLES:
        return [str(value) for _, _, value in leaves_of(event.arguments)]
    if event.tool not in _FETCHERS:
        return []
    links = [event.arguments.get("url"), *event.arguments.get("urls", ())]
    with state:
        return [link for link in links if link and state.source("link", link) is not None]
