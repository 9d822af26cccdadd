"""A model's reply as a result: why it stopped, and what it cost."""

import json

import pydantic
import pytest

from ibex_examples import Call, broken, passes
from ibex_wrappers import block, result


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100},  # OpenAI, Mistral
        {"input_tokens": 70, "output_tokens": 30, "input_tokens_details": {"cached_tokens": 9}},
        {"input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 30},  # Anthropic
        {"promptTokenCount": 70, "candidatesTokenCount": 10, "thoughtsTokenCount": 20},  # Gemini
        {"usage_metadata": {"prompt_token_count": 70, "candidates_token_count": 30}},
        {"usage": {"inputTokens": 70, "outputTokens": 30, "totalTokens": 100}},  # Bedrock
        {"meta": {"billed_units": {"input_tokens": 70.0, "output_tokens": 30.0}}},  # Cohere
        {"prompt_eval_count": 70, "eval_count": 30, "total_duration": 10**9},  # Ollama
        pydantic.create_model("Usage", input_tokens=(int, 70), output_tokens=(int, 30))(),
    ],
)
def test_usage_is_read_as_each_provider_reports_it(usage):
    def rules(slack):
        budgets = {"max_tokens": 100, "max_input_tokens": 70, "max_output_tokens": 30}
        prices = {"usd_per_million_input": 1e6, "usd_per_million_output": 2e6}
        cost = {name: n + slack for name, n in (budgets | {"max_usd": 130}).items()} | prices
        return Call("ok", config={"cost_rules": cost}, request={"token_usage": usage}).broken()

    assert rules(0) == set()
    assert rules(-1) == {
        f"cost.{n}" for n in ("total_tokens", "input_tokens", "output_tokens", "money")
    }


@pytest.mark.parametrize(
    "reply",
    [
        {"choices": [{"finish_reason": "model_length"}]},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
        {"stop_reason": "max_tokens"},
        {"candidates": [{"finishReason": "MAX_TOKENS"}]},
        {"stopReason": "max_tokens"},
        {"finish_reason": "MAX_TOKENS"},
        {"done_reason": "length"},
    ],
)
def test_a_reply_cut_off_by_a_token_limit_is_stopped(reply):
    assert Call(reply).broken() == {"cost.cut_off"}


USAGE = {"usage": {"input_tokens": 1, "output_tokens": 1}}


@pytest.mark.parametrize(
    ("reply", "rule"),
    [
        ({"candidates": [{"finishReason": "IMAGE_SAFETY"}]}, "content_filtered"),
        ({"candidates": [{"finish_reason": "OTHER"}]}, "reply_failed"),
        ({"prompt_feedback": {"block_reason": "OTHER"}}, "content_filtered"),
        ({"finish_reason": "TIMEOUT", "message": {}}, "reply_failed"),
        (
            {"choices": [{"finish_reason": "stop"}] * 200 + [{"finish_reason": "error"}]},
            "reply_failed",
        ),
        ({"stopReason": "malformed_tool_use", "output": {}}, "reply_failed"),
        ({"results": [{"completionReason": "CONTENT_FILTERED"}]}, "content_filtered"),
        ({"content": [block("Hi")], "stop_reason": "server_timeout"} | USAGE, "reply_failed"),
        (
            {"choices": [{"finish_reason": "stop", "message": {"refusal": "No."}}]},
            "content_filtered",
        ),
        ({"object": "response", "status": "cancelled"}, "reply_failed"),
        (
            {
                "object": "response",
                "status": "completed",
                "output": [{"content": [{"type": "refusal"}]}],
            },
            "content_filtered",
        ),
    ],
)
def test_each_way_in_which_a_model_fails_is_known(reply, rule):
    assert f"integrity.{rule}" in broken(reply, "ask_model", {})
    assert f"integrity.{rule}" in broken(result(json.dumps(reply)), "ask_model", {})


def test_a_job_that_has_a_stop_reason_is_no_models_reply():
    assert passes({"id": "j1", "stopReason": "timeout", "cpu": 2}, "get_job", {})


@pytest.mark.parametrize(
    "usage",
    [
        {"promptTokenCount": 1, "responseTokenCount": 10_000},
        {"total_input_tokens": 1, "total_thought_tokens": 10_000},
        {"prompt_tokens": 1, "connector_tokens": 10_000},
        {"inputTokens": 1, "cacheReadInputTokenCount": 10_000},
        {"prompt_token_count": 1, "generation_token_count": 10_000},
        {"inputTextTokenCount": 1, "results": [{"tokenCount": 10_000}]},
        {"meta": {"billedUnits": {"inputTokens": 10_001}}},
        {"input_tokens": 1, "iterations": [{"type": "compaction", "input_tokens": 10_000}]},
    ],
)
def test_each_name_for_a_token_count_is_counted(usage):
    assert broken("ok", request={"token_usage": usage}) == {"cost.total_tokens"}
