"""Latency and cost: budgets for what was measured."""

from typing import Any

from correctover_ibex._engine.call import Call
from correctover_ibex._model.rule import Rule
from correctover_ibex._policy.tables import Cost
from correctover_ibex._reading.usage import REPLY_KEYS, Usage, is_amount, stop_reasons, usage_of
from counterfoil_core import InputError, lossless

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

_UNLIMITED = (float("inf"), lossless(float("inf")))  # the second is how a proof spells it
_TOKEN_LIMITS = "length max_tokens max_output_tokens model_length model_context_window_exceeded"
_FILTERS = "content_filter content_filtered guardrail_intervened refusal safety recitation "
_FILTERS += "blocklist prohibited_content spii error_toxic"
_STOPS = dict.fromkeys(_TOKEN_LIMITS.split(), CUT_OFF) | dict.fromkeys(_FILTERS.split(), FILTERED)


def _tightest(default: float, policy: float | None, request: Any, name: str) -> float:
    if request is None:
        return default if policy is None else policy
    if request in _UNLIMITED:
        request = float("inf")
    elif not is_amount(request):
        raise InputError(f"{name} must be a number of zero or more")
    limit: float = request
    return limit if policy is None else min(policy, limit)


def _exceeded(call: Call, rule: Rule, where: str, used: float, limit: float) -> None:
    call.flag(rule, where, f"{used:,.10g} against {limit:,.10g}")


def check(call: Call) -> None:
    request, usage = call.request, None
    if request.latency_ms is not None:
        _check_time(call, request.latency_ms)
    if request.finish_reason is not None:
        _check_stops(call, [("finish_reason", str(request.finish_reason))])

    if type(call.data) is dict and not REPLY_KEYS.isdisjoint(call.data):  # a model's response
        _check_stops(call, stops := stop_reasons(call.data))
        usage = usage_of(call.data) if stops or "incomplete_details" in call.data else None
    if report := request.token_usage:
        if not (usage := usage_of(report)):
            call.flag(BAD_USAGE, "token_usage")
        if type(report) is dict and not REPLY_KEYS.isdisjoint(report):
            _check_stops(call, [("token_usage", reason) for _, reason in stop_reasons(report)])
    if usage or request.cost_usd is not None:
        _check_cost(call, usage)


def _check_time(call: Call, latency: float) -> None:
    call.checked.add("latency")
    if not is_amount(latency):
        call.flag(BAD_TIME, "latency_ms")
        return
    call.elapsed_ns = int(latency * 1e6)
    wanted, own = call.policy.settings.latency_rules, call.request.max_allowed_latency_ms
    limit = _tightest(DEFAULT_MAX_MS, wanted.max_ms, own, "max_allowed_latency_ms")
    if latency > limit:
        _exceeded(call, OVER_TIME, "latency_ms", latency, limit)
    elif wanted.warn_ms is not None and latency > wanted.warn_ms:
        _exceeded(call, SLOW, "latency_ms", latency, wanted.warn_ms)


def _check_stops(call: Call, stops: list[tuple[str, str]]) -> None:
    for where, reason in stops:
        # An SDK's enum prints as `FinishReason.MAX_TOKENS`.
        if rule := _STOPS.get(reason.lower().rpartition(".")[2]):
            call.flag(rule, where)


def _check_cost(call: Call, usage: Usage | None) -> None:
    wanted, own = call.policy.settings.cost_rules, call.request.max_allowed_tokens
    read, written, total = usage or (None, None, None)
    most = _tightest(DEFAULT_MAX_TOKENS, wanted.max_tokens, own, "max_allowed_tokens")
    cost = call.request.cost_usd
    if cost is not None and not is_amount(cost):
        call.flag(BAD_USAGE, "cost_usd")
        cost = None
    if total is not None and total > most:
        _exceeded(call, OVER_TOKENS, "token_usage", total, most)

    # The dimension passes only if each budget that the policy sets had its measurement.
    measured = total is not None or (wanted.max_tokens is None and wanted.max_usd is not None)
    for rule, limit in call.policy.budgets:
        if rule is OVER_MONEY:
            where, used = "cost_usd", _price(wanted, read, written) if cost is None else cost
        else:
            where, used = "token_usage", read if rule is OVER_INPUT else written
        if used is None:
            measured = False
        elif used > limit:
            _exceeded(call, rule, where, used, limit)
    if measured:
        call.checked.add("cost")


def budgets_of(wanted: Cost) -> list[tuple[Rule, float]]:
    """The budgets that have no default, where a policy sets them."""
    limits = [
        (OVER_INPUT, wanted.max_input_tokens),
        (OVER_OUTPUT, wanted.max_output_tokens),
        (OVER_MONEY, wanted.max_usd),
    ]
    return [(rule, limit) for rule, limit in limits if limit is not None]


def _price(wanted: Cost, read: float | None, written: float | None) -> float | None:
    per_read, per_written = wanted.usd_per_million_input, wanted.usd_per_million_output
    if read is None or written is None or per_read is None or per_written is None:
        return None
    return (read * per_read + written * per_written) / 1e6
