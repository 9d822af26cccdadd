"""Approval by a line in the user's next prompt, for when the host cannot ask."""

import re

from correctover_ibex._actions.state import RunState

_REPLY = r"(?im)^\W*approve\s+([0-9a-f]{8})[^\w?]*$"


def reply_for(state: RunState, subject: str) -> str:
    """The line that approves `subject`, which is no content. Call it with the state held."""
    code = state.digest(f"reply:{subject}")[:8]
    state.put(f"reply:{code}", subject)
    return f"approve {code}"


def approved_in(state: RunState, words: str) -> list[str]:
    """The subjects that the user's words approve."""
    if "approve" not in words.lower():
        return []
    with state:
        subjects = [state.get(f"reply:{code.lower()}") for code in re.findall(_REPLY, words)]
    return [subject for subject in subjects if subject is not None]
