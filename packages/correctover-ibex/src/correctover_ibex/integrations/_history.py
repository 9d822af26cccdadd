"""What a run must learn from a conversation's messages, each of them once."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from correctover_ibex._runs.authority import new_id
from correctover_ibex._runs.permit import NOT_RUN
from correctover_ibex._runs.run import Run
from correctover_ibex._transcripts.provider_tools import read_unseen
from correctover_ibex.integrations._delegation import callers

_T = TypeVar("_T")


def is_new(run: Run, mark: str) -> bool:
    """True the first time that a run is shown a mark, such as a message's ID."""
    return not run.note(mark, True)


def unseen(run: Run, messages: Sequence[_T], mark_of: Callable[[_T], object]) -> Sequence[_T]:
    """The messages after the last that a run has seen, which are all of them after a restart."""
    if run.id is None:
        return ()
    start = len(messages)
    while start and is_new(run, f"message:{mark_of(messages[start - 1]) or new_id()}"):
        start -= 1
    return messages[start:]


def hear_once(run: Run, text: object, turn: object) -> None:
    """Give a run the application's prompt, which comes again with every call.

    That of an agent inside a tool is left out, since it may be made of the tool's arguments.
    """
    if isinstance(text, str) and text and not callers(turn) and is_new(run, f"prompt:{hash(text)}"):
        run.user_said(text)


def note_asked(run: Run, call_id: object) -> None:
    """The run authorizes this call itself, and so does not count it again."""
    run.note(f"asked:{call_id}", True)


def was_asked(run: Run, call_id: object) -> bool:
    return bool(run.noted(f"asked:{call_id}"))


def note_checked(run: Run, call_id: object) -> None:
    """The run has dealt with the next message that answers this call."""
    run.note(f"checked:{call_id}", True)


def recall_once(
    run: Run,
    message: object,
    call_id: object,
    tool: str,
    arguments: Any,
    output: Any,
    failed: bool = False,
) -> None:
    """Give a run a result from a conversation's history, unless it checked that result itself.

    `message` tells apart the results under one ID: a call may be answered again later, and some
    servers number their calls anew in each turn.
    """
    if not is_new(run, f"result:{call_id}:{message or new_id()}"):
        return
    if run.note(f"checked:{call_id}", False):
        return
    said = output.get("error") if isinstance(output, dict) else output
    if isinstance(said, str) and said.startswith(NOT_RUN):
        run.heard(tool, output)  # it does not count, but anyone can write those words
    else:
        run.recall(tool, arguments, output, failed=failed, is_counted=was_asked(run, call_id))


def provider_ran(run: Run, tool: str, output: Any, is_partial: bool = False) -> None:
    """Give a run what the model read from a tool that ran at its provider."""
    if output:
        run.heard(tool, output)
    if is_partial or read_unseen(tool, output):
        run.missed(tool)
