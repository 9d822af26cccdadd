"""OpenTelemetry's GenAI spans, as OTLP JSON or as the Python SDK prints them."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from correctover_ibex._reading.json_text import parse_json
from correctover_ibex._transcripts.events import Conversation, NotUnderstood, Reply, Step, Use
from correctover_ibex._transcripts.logs import Line
from correctover_ibex._transcripts.messages import steps_in
from correctover_ibex._transcripts.pairing import Pairing

_NO_CONTENT = "the span does not hold its tool's result: turn on the capture of content"
_FAILED = (2, "STATUS_CODE_ERROR", "ERROR")


class Span(Struct):
    place: str
    trace: str
    start: str
    end: str
    attributes: dict[str, Any]
    failed: bool


def holds_spans(value: Any) -> bool:
    return isinstance(value, dict) and (
        "resourceSpans" in value or value.keys() >= {"context", "start_time", "attributes"}
    )


def spans_in(place: str, value: dict[str, Any]) -> Iterator[Span]:
    """Raises LookupError, TypeError or ValueError for a span that lacks a part."""
    if "resourceSpans" not in value:
        failed = value["status"]["status_code"] in _FAILED
        trace = value["context"]["trace_id"].removeprefix("0x")
        yield Span(
            place, trace, value["start_time"], value["end_time"], value["attributes"], failed
        )
        return
    scopes = (scope for source in value["resourceSpans"] for scope in source.get("scopeSpans", ()))
    for span in (span for scope in scopes for span in scope.get("spans", ())):
        start, end = (_time(span[f"{edge}TimeUnixNano"]) for edge in ("start", "end"))
        attributes = _plain({"kvlistValue": {"values": span.get("attributes", ())}})
        failed = span.get("status", {}).get("code") in _FAILED
        yield Span(
            f"{place}, span {span['spanId']}", span["traceId"], start, end, attributes, failed
        )


def _time(nanoseconds: str | int) -> str:
    return f"{datetime.fromtimestamp(int(nanoseconds) / 1e9, UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def _plain(value: dict[str, Any]) -> Any:
    match value:
        case {"kvlistValue": held}:
            return {pair["key"]: _plain(pair["value"]) for pair in held.get("values", ())}
        case {"arrayValue": held}:
            return [_plain(item) for item in held.get("values", ())]
        case {"intValue": number}:
            return int(number)
    return next(iter(value.values()), None)


def conversations_in_spans(spans: list[Span]) -> Iterator[Conversation]:
    """One for each trace. Each request to a model repeats the history, which counts once."""
    traces = defaultdict(list)
    for span in sorted(spans, key=lambda span: str(span.start)):
        traces[span.trace].append(span)
    for trace, members in traces.items():
        pairing, seen, name = Pairing(), set[Any](), None
        silent: dict[Any, Span] = {}
        for span in members:
            name = name or span.attributes.get("gen_ai.conversation.id")
            try:
                for step in _steps(span, silent):
                    key = (type(step), step.id) if isinstance(step, Use | Reply) else str(step)
                    if key not in seen:
                        seen.add(key)
                        time = span.end if isinstance(step, Reply) else span.start
                        pairing.add(Line(span.place, None, time), step)
            except (NotUnderstood, LookupError, TypeError, AttributeError):
                pairing.refuse(span.place, NotUnderstood("its messages are in no known format"))
        for key, span in silent.items():
            if (Reply, key) not in seen:
                pairing.refuse(span.place, NotUnderstood(_NO_CONTENT))
        yield Conversation(str(name or trace), pairing.events(), trace)


def _steps(span: Span, silent: dict[Any, Span]) -> Iterator[Step]:
    given = span.attributes.get
    if given("gen_ai.operation.name") == "execute_tool" or given("gen_ai.tool.name"):
        key = given("gen_ai.tool.call.id") or span.place
        failed, output = span.failed or bool(given("error.type")), given("gen_ai.tool.call.result")
        if output is None and not failed:
            silent[key] = span
            return
        yield Use(key, span.attributes["gen_ai.tool.name"], given("gen_ai.tool.call.arguments"))
        yield Reply(key, given("error.type") if output is None else output, failed)
    for side in ("input", "output"):
        messages = given(f"gen_ai.{side}.messages", ())
        if isinstance(messages, str):
            messages = parse_json(messages.encode())[0]
        for message in messages:
            yield from steps_in(message)
