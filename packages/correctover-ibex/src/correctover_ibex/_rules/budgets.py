"""Latency and cost: budgets for what was measured."""

from typing import Any

from correctover_ibex._rules.call import Call
from correctover_ibex._rules.rule import Rule
from correctover_ibex._rules.usage import REPLY_KEYS, Usage, is_amount, stop_reasons, usage_of
from counterfoil_core import InputError

DEFAULT_MAX_MS = 30_000
DEFAULT_MAX_TOKENS = 10_000
RULES = [
    OVER_TIME := Rule("latency.over_budget", "The call took longer than its budget."),
    SLOW := Rule("latency.slow", "The call took longer than `warn_ms`.", "warn"),
    BAD_TIME := Rule(
        "latency.bad_measurement", "`latency_ms` is not a number of zero or more.", "escalate"
    ),
    DEADLINE_EXPIRED := Rule(
        "latency.deadline_expired", "The action's authorization has expired.", kind="authority"
    ),
    OVER_TOKENS := Rule("cost.total_tokens", "The call used more tokens than its budget."),
    OVER_INPUT := Rule("cost.input_tokens", "The prompt is over `max_input_tokens`."),
    OVER_OUTPUT := Rule("cost.output_tokens", "The reply is over `max_output_tokens`."),
    OVER_MONEY := Rule("cost.money", "The call cost more than `max_usd`."),
    BAD_USAGE := Rule(
        "cost.bad_measurement", "The usage or cost is negative or in no known form.", "escalate"
    ),
    CUT_OFF := Rule("cost.cut_off", "A model's reply was cut off by a token limit."),
    FILTERED := Rule(
        "integrity.content_filtered", "A provider's filter stopped a model's reply.", kind="error"
    ),
]

_TOKEN_LIMITS = "length max_tokens max_output_tokens model_length model_context_window_exceeded"
_FILTERS = "content_filter content_filtered guardrail_intervened refusal safety recitation "
_FILTERS += "blocklist prohibited_content spii error_toxic"
_STOPS = dict.fromkeys(_TOKEN_LIMITS.split(), CUT_OFF) | dict.fromkeys(_FILTERS.split(), FILTERED)


def _tightest(default: float, policy: float | None, request: Any, name: str) -> float:
    if request is None:
        return default if policy is None else policy
    if not (is_amount(request) or request == float("inf")):
        raise InputError(f"{name} must be a number of zero or more")
    limit: float = request
    return limit if policy is None else min(policy, limit)


def _hold(call: Call, rule: Rule, where: str, used: float | None, limit: float | None) -> None:
    if used is not None and limit is not None and used > limit:
        call.flag(rule, where, f"{used:,.10g} against {limit:,.10g}")


def check(call: Call) -> None:
    request = call.request
    if request.latency_ms is not None:
        _check_time(call, request.latency_ms)
    reply = call.data if type(call.data) is dict and not REPLY_KEYS.isdisjoint(call.data) else None
    if reply or request.token_usage is not None or request.cost_usd is not None:
        _check_cost(call, reply)
    if request.finish_reason is not None:
        _check_stop(call, "finish_reason", str(request.finish_reason).lower().rpartition(".")[2])


def _check_time(call: Call, latency: float) -> None:
    call.checked.add("latency")
    if not is_amount(latency):
        call.flag(BAD_TIME, "latency_ms")
        return
    call.elapsed_ns = int(latency * 1e6)
    wanted, own = call.policy.settings.latency_rules, call.request.max_allowed_latency_ms
    limit = _tightest(DEFAULT_MAX_MS, wanted.max_ms, own, "max_allowed_latency_ms")
    if latency > limit:
        _hold(call, OVER_TIME, "latency_ms", latency, limit)
    elif wanted.warn_ms is not None:
        _hold(call, SLOW, "latency_ms", latency, wanted.warn_ms)


def _check_stop(call: Call, where: str, reason: str) -> None:
    if reason in _STOPS:
        call.flag(_STOPS[reason], where)


def _check_cost(call: Call, reply: dict[str, Any] | None) -> None:
    request, wanted = call.request, call.policy.settings.cost_rules
    given = request.token_usage not in (None, {})
    usage, where = (
        (usage_of(request.token_usage), "token_usage") if given else (usage_of(reply), "$")
    )
    if reply:
        for path, reason in stop_reasons(reply):
            _check_stop(call, path, reason)
    if isinstance(request.token_usage, dict) and not REPLY_KEYS.isdisjoint(request.token_usage):
        for _, reason in stop_reasons(request.token_usage):
            _check_stop(call, "token_usage", reason)

    if usage:
        own = request.max_allowed_tokens
        limit = _tightest(DEFAULT_MAX_TOKENS, wanted.max_tokens, own, "max_allowed_tokens")
        _hold(call, OVER_TOKENS, where, usage.total, limit)
        _hold(call, OVER_INPUT, where, usage.input, wanted.max_input_tokens)
        _hold(call, OVER_OUTPUT, where, usage.output, wanted.max_output_tokens)
    elif given:
        call.flag(BAD_USAGE, where)

    cost = _price(call, usage) if request.cost_usd is None else request.cost_usd
    if cost is not None and not is_amount(cost):
        call.flag(BAD_USAGE, "cost_usd")
    else:
        _hold(call, OVER_MONEY, "cost_usd", cost, wanted.max_usd)

    # The dimension passes only if every budget that the policy sets had a measurement.
    read, written, total = usage or (None, None, None)
    budgets = [
        (wanted.max_tokens, total),
        (wanted.max_input_tokens, read),
        (wanted.max_output_tokens, written),
        (wanted.max_usd, cost),
    ]
    measured = [used is not None for limit, used in budgets if limit is not None]
    if all(measured) and (usage or measured):
        call.checked.add("cost")


def _price(call: Call, usage: Usage | None) -> float | None:
    wanted = call.policy.settings.cost_rules
    read, written = wanted.usd_per_million_input, wanted.usd_per_million_output
    if read is None or written is None or not usage or usage.input is usage.output is None:
        return None
    return ((usage.input or 0) * read + (usage.output or 0) * written) / 1e6
