"""Token counts and stop reasons, as providers report them."""

from typing import Any, NamedTuple

# Input, output and total. The names in one place are added up.
_SHAPES = [
    # OpenAI Chat Completions, Mistral
    (["prompt_tokens"], ["completion_tokens"], "total_tokens"),
    # OpenAI Responses, Anthropic, Cohere
    (
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"],
        ["output_tokens"],
        "total_tokens",
    ),
    # Gemini, over REST and through its Python SDK
    (
        ["promptTokenCount", "toolUsePromptTokenCount"],
        ["candidatesTokenCount", "thoughtsTokenCount"],
        "totalTokenCount",
    ),
    (
        ["prompt_token_count", "tool_use_prompt_token_count"],
        ["candidates_token_count", "thoughts_token_count"],
        "total_token_count",
    ),
    # Bedrock Converse
    (
        ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"],
        ["outputTokens"],
        "totalTokens",
    ),
    # Ollama
    (["prompt_eval_count"], ["eval_count"], "total"),
    (["prompt"], ["completion"], "total"),
]
# Cohere reports both `tokens` and `billed_units`; a budget is for what is billed.
_HOLDERS = ("usage", "usageMetadata", "usage_metadata", "meta", "billed_units", "tokens")
_STOP_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
REPLY_KEYS = frozenset({*_STOP_KEYS, "choices", "candidates", "incomplete_details"})


class Usage(NamedTuple):
    input: float | None
    output: float | None
    total: float


def is_amount(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53


def _sum(usage: dict[str, Any], names: list[str]) -> float | None:
    counts = [usage[name] for name in names if usage.get(name) is not None]
    if not all(map(is_amount, counts)):
        raise ValueError
    return sum(counts) if counts else None


def usage_of(report: Any) -> Usage | None:
    """The counts in a usage object or a whole response; None if it holds none that make sense."""
    if is_amount(report):
        return Usage(None, None, report)
    if not isinstance(report, dict):
        return None
    for holder in _HOLDERS:
        if isinstance(report.get(holder), dict) and (held := usage_of(report[holder])):
            return held
    total_only = None
    for inputs, outputs, total_name in _SHAPES:
        try:
            read, written, total = (_sum(report, n) for n in (inputs, outputs, [total_name]))
        except ValueError:
            return None
        if read is not None or written is not None:
            return Usage(read, written, max(total or 0, (read or 0) + (written or 0)))
        if total is not None:
            total_only = Usage(None, None, total)
    return total_only


def stop_reasons(reply: dict[str, Any]) -> list[tuple[str, str]]:
    """The path and lower-case value of each stop reason in a model's response."""
    holders = [("$", reply)]
    for key in ("choices", "candidates"):
        if isinstance(items := reply.get(key), list):
            holders += [(f"$.{key}[{n}]", item) for n, item in enumerate(items[:128])]
    reasons = [
        (f"{path}.{key}", holder[key].lower())
        for path, holder in holders
        for key in _STOP_KEYS
        if isinstance(holder, dict) and isinstance(holder.get(key), str)
    ]
    if isinstance(details := reply.get("incomplete_details"), dict):
        reasons.append(("$.incomplete_details.reason", str(details.get("reason"))))
    return reasons
