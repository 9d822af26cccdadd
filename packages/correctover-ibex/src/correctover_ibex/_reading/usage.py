"""Token counts and stop reasons, as providers report them."""

from typing import Any

# OpenAI and Mistral; OpenAI Responses, Anthropic and Cohere; Gemini twice; Bedrock; Ollama; ours.
_INPUT = "prompt_tokens input_tokens promptTokenCount prompt_token_count inputTokens "
_INPUT += "prompt_eval_count prompt"
_OUTPUT = (
    "completion_tokens output_tokens candidatesTokenCount candidates_token_count outputTokens "
)
_OUTPUT += "eval_count completion"
_TOTAL = "total_tokens totalTokenCount total_token_count totalTokens total"
# Counted apart from the input by Anthropic, Gemini and Bedrock, and from the output by Gemini.
_MORE_INPUT = "cache_creation_input_tokens cache_read_input_tokens toolUsePromptTokenCount "
_MORE_INPUT += "tool_use_prompt_token_count cacheReadInputTokens cacheWriteInputTokens"
_MORE_OUTPUT = "thoughtsTokenCount thoughts_token_count"
_SLOTS = {
    name: slot
    for slot, names in enumerate([_INPUT, _OUTPUT, _TOTAL, _MORE_INPUT, _MORE_OUTPUT])
    for name in names.split()
}
# Cohere reports both `tokens` and `billed_units`; a budget is for what is billed.
_HOLDERS = ("usage", "usageMetadata", "usage_metadata", "meta", "billed_units", "tokens")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
REPLY_KEYS = frozenset({*_STOP_KEYS, "choices", "candidates", "incomplete_details"})

Usage = tuple[float | None, float | None, float]
"""Input, output and total tokens. The first two are None if only a total is known."""


def is_amount(value: Any) -> bool:
    return isinstance(value, (int, float)) and 0 <= value < 1e15 and type(value) is not bool


def usage_of(report: Any) -> Usage | None:
    """The counts in a usage object or a whole response; None if it holds none that make sense."""
    if not isinstance(report, dict):
        return (None, None, report) if is_amount(report) else None
    counts: list[Any] = [None, None, None, 0, 0]
    for name, count in report.items():
        slot = _SLOTS.get(name)
        if slot is None or count is None or (name == "prompt" and isinstance(count, str)):
            continue
        if not is_amount(count):
            return None
        if slot > 2:
            counts[slot] += count
        elif counts[slot] is None or count > counts[slot]:
            counts[slot] = count
    read, written, total, more_read, more_written = counts
    if read is not None or written is not None:
        read, written = (read or 0) + more_read, (written or 0) + more_written
        return read, written, read + written if not total or total < read + written else total
    for holder in _HOLDERS:
        if isinstance(report.get(holder), dict) and (held := usage_of(report[holder])):
            return held
    return None if total is None else (None, None, total)


def stop_reasons(reply: dict[str, Any]) -> list[tuple[str, str]]:
    """The path and value of each stop reason in a model's response."""
    holders = [("$", reply)]
    for key in ("choices", "candidates"):
        if isinstance(items := reply.get(key), list):
            holders += [(f"$.{key}[{n}]", item) for n, item in enumerate(items[:128])]
    reasons = [
        (f"{path}.{key}", holder[key])
        for path, holder in holders
        for key in _STOP_KEYS
        if isinstance(holder, dict) and isinstance(holder.get(key), str)
    ]
    if isinstance(details := reply.get("incomplete_details"), dict):
        reasons.append(("$.incomplete_details.reason", str(details.get("reason"))))
    return reasons
