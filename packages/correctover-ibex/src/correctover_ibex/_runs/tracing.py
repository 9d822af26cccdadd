"""Decisions as OpenTelemetry spans on the application's own trace. They carry no content."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_ATTRIBUTES = {
    "tool": "gen_ai.tool.name",
    "tool_call_id": "gen_ai.tool.call.id",
    "run_id": "gen_ai.conversation.id",
    "step": "counterfoil.step",
    "decision": "counterfoil.decision",
    "rules": "counterfoil.rules",
    "summary": "counterfoil.summary",
}


def is_traced() -> bool:
    """Only an application that has loaded the SDK can have anywhere to send spans."""
    return "opentelemetry.sdk.trace" in sys.modules


@contextmanager
def span_of(
    metadata: dict[str, Any], agent: str, started_ns: int | None
) -> Iterator[dict[str, Any]]:
    """Put the trace's IDs in a receipt's metadata. Gives the span's attributes, to add to."""
    from opentelemetry import trace

    step, tool = metadata["step"], metadata.get("tool")
    name = f"{'execute_tool' if step == 'outcome' else step} {tool or 'run'}"
    attributes = _attributes(metadata, agent)
    span = trace.get_tracer("correctover-ibex").start_span(name, start_time=started_ns)
    if (context := span.get_span_context()).is_valid:
        metadata["trace_id"] = trace.format_trace_id(context.trace_id)
        metadata["span_id"] = trace.format_span_id(context.span_id)
    try:
        yield attributes
    finally:
        if not span.is_recording():  # the application's provider is not the global one
            trace.get_current_span().add_event(name, attributes)
        span.set_attributes(attributes)
        if "error.type" in attributes:
            span.set_status(trace.StatusCode.ERROR)
        span.end()


def _attributes(metadata: Mapping[str, Any], agent: str) -> dict[str, Any]:
    attributes = {ours: metadata[key] for key, ours in _ATTRIBUTES.items() if metadata.get(key)}
    attributes["gen_ai.agent.id"] = agent
    if "run_id" in metadata:
        attributes["counterfoil.run.id"] = metadata["run_id"]
    if "tool" in metadata:
        attributes["gen_ai.operation.name"] = "execute_tool"
    if metadata.get("decision") == "BLOCK" and metadata.get("rules"):
        attributes["error.type"] = metadata["rules"][0]
    return attributes
