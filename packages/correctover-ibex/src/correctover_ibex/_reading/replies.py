"""Token counts and stop reasons in a model's reply, as the providers' SDKs name them."""

from collections.abc import Iterator
from typing import Any

_COUNTS = [
    # Input, output and total.
    "prompt prompt_tokens input_tokens prompt_token_count prompt_eval_count total_input_tokens "
    "request_tokens input_text_token_count input_token_count",
    "completion completion_tokens output_tokens candidates_token_count response_token_count "
    "eval_count total_output_tokens response_tokens generation_token_count output_token_count",
    "total total_tokens total_token_count",
    # Counted apart from the input, and apart from the output.
    "cache_creation_input_tokens cache_read_input_tokens cache_write_input_tokens "
    "cache_read_input_token_count cache_write_input_token_count tool_use_prompt_token_count "
    "total_tool_use_tokens connector_tokens",
    "thoughts_token_count total_thought_tokens",
]


def _both(names: str) -> list[str]:
    """Each name as Python and as JSON spells it."""
    snakes = names.split()
    camels = [name[0] + name.title().replace("_", "")[1:] for name in snakes]
    return list(dict.fromkeys(snakes + camels))


_SLOTS = {name: slot for slot, names in enumerate(_COUNTS) for name in _both(names)}
# Cohere reports both `tokens` and `billed_units`; a budget is for what is billed.
_USAGE = _both("usage usage_metadata token_usage meta billed_units tokens response_metadata")
_REASONS = _both("finish_reason stop_reason done_reason block_reason completion_reason")
_GUARDRAIL = "amazon-bedrock-guardrailAction"
_HOLDERS = _both("prompt_feedback response_metadata")
_LISTS = ("choices", "candidates", "generations", "results", "outputs")
REPLY_KEYS = frozenset({*_REASONS, *_HOLDERS, *_LISTS, "incomplete_details", "usage", "object"})
REPLY_KEYS |= {_GUARDRAIL}
_OF_A_MODEL = frozenset({*_USAGE, *_HOLDERS, *_LISTS, "model", "message", "content", "text"})

_NUMBERS = (int, float)

Usage = tuple[float | None, float | None, float]
"""Input, output and total tokens. The first two are None if only a total is known."""


def is_amount(value: Any) -> bool:
    return isinstance(value, _NUMBERS) and 0 <= value < 1e15 and type(value) is not bool


def usage_of(report: Any) -> Usage | None:
    """The counts in a usage object or a whole response; None if it holds none that make sense."""
    if not isinstance(report, dict):
        return (None, None, report) if is_amount(report) else None
    counts: list[Any] = [None, None, None, 0, 0]
    for name, count in report.items():
        slot = _SLOTS.get(name)
        if slot is None or count is None:
            continue
        if not is_amount(count):
            if name in ("prompt", "completion") and isinstance(count, str):
                continue
            return None
        if slot > 2:
            counts[slot] += count
        elif counts[slot] is None or count > counts[slot]:
            counts[slot] = count
    read, written, total, more_read, more_written = counts
    if read is not None or written is not None:
        read, written = (read or 0) + more_read, (written or 0) + more_written
        if "iterations" in report or "results" in report:
            read, written = _with_further_steps(report, read, written)
        return read, written, read + written if not total or total < read + written else total
    for holder in _USAGE:
        if isinstance(report.get(holder), dict) and (held := usage_of(report[holder])):
            return held
    return None if total is None else (None, None, total)


def _with_further_steps(report: dict[str, Any], read: float, written: float) -> tuple[float, float]:
    """Anthropic counts a compaction apart, and Amazon's Titan each result."""
    for step in _items(report, "iterations"):
        if step.get("type") == "compaction" and (more := usage_of(step)):
            read, written = read + (more[0] or 0), written + (more[1] or 0)
    counts = (step.get("tokenCount") for step in _items(report, "results"))
    return read, written + sum(count or 0 for count in counts if is_amount(count))


def _items(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    items = holder.get(name)
    return [i if isinstance(i, dict) else {} for i in items] if isinstance(items, list) else []


def is_from_a_model(reply: dict[str, Any]) -> bool:
    """A job or a container has a stop reason too, but nothing else of a model's reply."""
    return (
        not _OF_A_MODEL.isdisjoint(reply)
        or reply.keys() <= REPLY_KEYS
        or not reply.keys().isdisjoint(("output", "object"))
    )


def stop_reasons(reply: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The path below the reply, and the value, of each reason why a model stopped."""
    holders = [("", reply)]
    holders += [(f".{key}", reply[key]) for key in _HOLDERS if isinstance(reply.get(key), dict)]
    for key in _LISTS:
        if (items := reply.get(key)) and isinstance(items, list) and _has_reason(items[0]):
            holders += [(f".{key}[{n}]", item) for n, item in enumerate(_items(reply, key))]
    for path, holder in holders:
        for key in _REASONS:
            if isinstance(reason := holder.get(key), str):
                is_block = key.startswith("block") and not reason.endswith("UNSPECIFIED")
                is_prompt = path.startswith(".prompt")
                yield f"{path}.{key}", "safety" if is_block and is_prompt else reason
        if isinstance(message := holder.get("message"), dict) and message.get("refusal"):
            yield f"{path}.message.refusal", "refusal"
    if reply.get(_GUARDRAIL) == "INTERVENED":
        yield "", "guardrail_intervened"
    yield from _response_reasons(reply)


def _has_reason(item: Any) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint([*_REASONS, "message"])


def _response_reasons(reply: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """OpenAI's responses and Gemini's interactions have a status in place of a reason."""
    details = reply.get("incomplete_details")
    if isinstance(details, dict) and details.get("reason"):
        yield ".incomplete_details.reason", str(details["reason"])
    is_response = reply.get("object") in ("response", "interaction") or (
        "model" in reply and usage_of(reply.get("usage")) is not None
    )
    if is_response and isinstance(status := reply.get("status"), str):
        yield ".status", "completed" if status == "incomplete" and details else status
        for number, item in enumerate(_items(reply, "output")):
            if any(block.get("type") == "refusal" for block in _items(item, "content")):
                yield f".output[{number}].content", "refusal"
