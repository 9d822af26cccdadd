"""A file that one call of a run fetches, and a later one runs."""

from msgspec.structs import replace

from correctover_ibex._actions.action import Action, finding
from correctover_ibex._actions.commands.effects import downloads_of, files_run_by
from correctover_ibex._actions.state import RunState
from correctover_ibex._model.verdict import Finding
from correctover_ibex._rules import calls


def note(state: RunState, action: Action) -> None:
    """Of a call that is allowed. A file that it runs has been approved, and is not held again."""
    for name in _run(action):
        state.drop(f"download:{name}")
    for script in action.scripts:
        for name in downloads_of(script):
            state.put(f"download:{name}", True)


def run_by(state: RunState, action: Action) -> list[Finding]:
    """Held and not denied, since the file may have been read in between."""
    if not any(state.get(f"download:{name}") for name in _run(action)):
        return []
    return [replace(finding(calls.NETWORK_CODE, "command"), severity="escalate")]


def _run(action: Action) -> set[str]:
    return {name for step in action.steps() for name in files_run_by(step)}
