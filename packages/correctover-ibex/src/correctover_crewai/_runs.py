"""The run that a CrewAI tool call belongs to."""

from typing import Any

from correctover_ibex import Run
from correctover_ibex.integrations._conversations import Conversations
from correctover_ibex.integrations._history import hear_once


def run_of(conversations: Conversations, context: Any) -> Run:
    """One kickoff of a crew is one run, and the user's words are its tasks and its agents."""
    agent = context.agent
    crew = context.crew or getattr(agent, "crew", None)
    # A delegated task is a model's words, and is none of the crew's own.
    tasks = getattr(crew, "tasks", None) or ([context.task] if context.task else [])
    owner = getattr(crew, "id", None) or getattr(agent, "id", None)
    kickoff = (tasks[0].id, tasks[0].start_time) if tasks else None
    run = conversations.run_of(None if owner is None else (owner, kickoff), turn=turn_of(context))
    if run.id is not None:
        said = [text for task in tasks for text in (task.description, task.expected_output)]
        said += [getattr(agent, name, None) for name in ("role", "goal", "backstory")]
        with conversations.lock:
            for text in said if tasks else (*said, _request_to(agent)):
                hear_once(run, text, turn_of(context))
    return run


def turn_of(context: Any) -> int:
    """The same for two adapters around one call, and another for an agent inside its tool."""
    return id(context.agent)


def _request_to(agent: Any) -> Any:
    """What an agent that works without a task was asked."""
    messages = getattr(getattr(agent, "agent_executor", None), "messages", None) or ()
    return next((message.get("content") for message in messages if message["role"] == "user"), None)
