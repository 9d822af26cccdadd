"""Latency and cost: budgets for what was measured."""

from correctover_ibex._model.rule import Rule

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
    REPLY_FAILED := Rule(
        "integrity.reply_failed", "A model could not finish its reply.", kind="error"
    ),
]
