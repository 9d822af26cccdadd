"""Inspect's logs, in which each sample is a conversation."""

from collections.abc import Iterable, Iterator
from typing import Any

from correctover_ibex._transcripts.events import Conversation
from correctover_ibex._transcripts.logs import Line
from correctover_ibex._transcripts.pairing import conversation_of
from counterfoil_core import InputError

_ATTACHED = "attachment://"


def is_eval_log(value: Any) -> bool:
    return isinstance(value, dict) and "eval" in value and isinstance(value.get("samples"), list)


def conversations_in_samples(samples: Iterable[dict[str, Any]]) -> Iterator[Conversation]:
    for sample in samples:
        place = f"sample {sample['id']}, epoch {sample['epoch']}"
        messages = _resolved(sample["messages"], sample.get("attachments") or {})
        lines = (Line(f"{place}, message {n}", m) for n, m in enumerate(messages, 1))
        yield conversation_of(lines, sample.get("uuid"))


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    """Inspect may keep a long text apart, under its hash."""
    if isinstance(value, dict):
        return {name: _resolved(member, attachments) for name, member in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if isinstance(value, str) and value.startswith(_ATTACHED):
        return attachments.get(value.removeprefix(_ATTACHED), value)
    return value


def conversations_in_eval_file(path: str) -> Iterator[Conversation]:
    """The samples of a `.eval` file, which only Inspect can open."""
    try:
        from inspect_ai.log import read_eval_log_samples
    except ImportError:
        raise InputError("a .eval log needs the extra correctover-ibex[inspect]") from None
    try:
        samples = read_eval_log_samples(path, all_samples_required=False)
        kept = {"id", "epoch", "uuid", "messages", "attachments"}
        yield from conversations_in_samples(
            s.model_dump(mode="json", include=kept) for s in samples
        )
    except Exception as error:  # Inspect raises whatever its zip and JSON readers do
        raise InputError(f"Inspect could not read {path}: {type(error).__name__}") from None
