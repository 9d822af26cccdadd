"""Latency and cost: budgets for what was measured, and why a model stopped."""

from collections.abc import Iterable
from typing import Any

from correctover_ibex._engine.call import Call, Hit
from correctover_ibex._model.rule import Rule
from correctover_ibex._policy.tables import Cost
from correctover_ibex._reading.replies import (
    REPLY_KEYS,
    Usage,
    is_amount,
    is_from_a_model,
    stop_reasons,
    usage_of,
)
from correctover_ibex._rules import budgets as rules
from counterfoil_core import InputError, lossless

DEFAULT_MAX_MS = 30_000
DEFAULT_MAX_TOKENS = 10_000
_UNLIMITED = (float("inf"), lossless(float("inf")))  # the second is how a proof spells it
_REASONS = {
    rules.CUT_OFF: "length max_tokens max_output_tokens model_length model_context_window_exceeded "
    "error_limit continuation max_messages budget_exceeded",
    rules.FILTERED: "content_filter content_filtered guardrail_intervened refusal safety "
    "recitation blocklist prohibited_content spii error_toxic image_safety "
    "image_prohibited_content image_recitation model_armor jailbreak escalation "
    "pup_limited_disabled language",
    rules.REPLY_FAILED: "error failed timeout server_timeout cancelled user_cancel incomplete "
    "other image_other no_image malformed_function_call malformed_response malformed_model_output "
    "malformed_tool_use unexpected_tool_call too_many_tool_calls missing_thought_signature "
    "schema_enforcement_failed reasoning_deadline_exceeded steered",
}
_STOPS = {reason: rule for rule, reasons in _REASONS.items() for reason in reasons.split()}

Measured = tuple[list[Hit], bool]
"""The hits, and whether each budget had its measurement."""


def _tightest(default: float, policy: float | None, request: Any, name: str) -> float:
    if request is None:
        return default if policy is None else policy
    if request in _UNLIMITED:
        request = float("inf")
    elif not is_amount(request):
        raise InputError(f"{name} must be a number of zero or more")
    limit: float = request
    return limit if policy is None else min(policy, limit)


def _exceeded(rule: Rule, where: str, used: float, limit: float) -> Hit:
    return Hit(rule, where, f"{used:,.10g} against {limit:,.10g}")


def check_time(call: Call, latency: float) -> list[Hit]:
    if not is_amount(latency):
        return [Hit(rules.BAD_TIME, "latency_ms")]
    wanted, own = call.policy.settings.latency_rules, call.request.max_allowed_latency_ms
    limit = _tightest(DEFAULT_MAX_MS, wanted.max_ms, own, "max_allowed_latency_ms")
    if latency > limit:
        return [_exceeded(rules.OVER_TIME, "latency_ms", latency, limit)]
    if wanted.warn_ms is not None and latency > wanted.warn_ms:
        return [_exceeded(rules.SLOW, "latency_ms", latency, wanted.warn_ms)]
    return []


def _stopped(stops: Iterable[tuple[str, str]]) -> list[Hit]:
    # An SDK's enum prints as `FinishReason.MAX_TOKENS`.
    named = ((_STOPS.get(reason.lower().rpartition(".")[2]), where) for where, reason in stops)
    return [Hit(rule, where) for rule, where in named if rule]


def check_cost(call: Call, replies: Iterable[tuple[str, dict[str, Any]]]) -> Measured:
    """`replies` are the objects in the output that may be a model's response, with their paths."""
    request, usage, hits = call.request, None, []
    if request.finish_reason is not None:
        hits += _stopped([("finish_reason", str(request.finish_reason))])
    for path, reply in replies:
        if stops := [(path + where, reason) for where, reason in stop_reasons(reply)]:
            is_certain = is_from_a_model(reply)
            hits += [h for h in _stopped(stops) if is_certain or h.rule is not rules.REPLY_FAILED]
        if stops or "incomplete_details" in reply:
            usage = usage_of(reply) or usage
    if report := request.token_usage:
        if not (usage := usage_of(report)):
            hits.append(Hit(rules.BAD_USAGE, "token_usage"))
        if type(report) is dict and not REPLY_KEYS.isdisjoint(report):
            hits += _stopped(("token_usage", reason) for _, reason in stop_reasons(report))
    if not usage and request.cost_usd is None:
        return hits, False
    over, is_measured = _over_budget(call, usage)
    return hits + over, is_measured


def _over_budget(call: Call, usage: Usage | None) -> Measured:
    wanted, own = call.policy.settings.cost_rules, call.request.max_allowed_tokens
    read, written, total = usage or (None, None, None)
    most = _tightest(DEFAULT_MAX_TOKENS, wanted.max_tokens, own, "max_allowed_tokens")
    cost, hits = call.request.cost_usd, []
    if cost is not None and not is_amount(cost):
        cost, hits = None, [Hit(rules.BAD_USAGE, "cost_usd")]
    if total is not None and total > most:
        hits.append(_exceeded(rules.OVER_TOKENS, "token_usage", total, most))
    is_measured = total is not None or (wanted.max_tokens is None and wanted.max_usd is not None)
    if wanted.max_input_tokens is wanted.max_output_tokens is wanted.max_usd is None:
        return hits, is_measured
    cost = _price(wanted, read, written) if cost is None else cost
    for rule, where, used, limit in (
        (rules.OVER_INPUT, "token_usage", read, wanted.max_input_tokens),
        (rules.OVER_OUTPUT, "token_usage", written, wanted.max_output_tokens),
        (rules.OVER_MONEY, "cost_usd", cost, wanted.max_usd),
    ):
        if limit is not None and used is None:
            is_measured = False
        elif limit is not None and used is not None and used > limit:
            hits.append(_exceeded(rule, where, used, limit))
    return hits, is_measured


def _price(wanted: Cost, read: float | None, written: float | None) -> float | None:
    per_read, per_written = wanted.usd_per_million_input, wanted.usd_per_million_output
    if read is None or written is None or per_read is None or per_written is None:
        return None
    return (read * per_read + written * per_written) / 1e6
