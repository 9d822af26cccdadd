"""Runs as OpenTelemetry traces in OTLP JSON, under the GenAI conventions, with no content.

A run is a span, each of its tool calls is a span inside it, and each receipt is an event.
"""

import re
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from importlib.metadata import version
from itertools import groupby
from typing import Any, BinaryIO

import msgspec
import orjson

from .runs import Run, Runs
from .steps import Outcome
from .summary import Summary, summarize
from .text import name

_INTERNAL, _ERROR = 1, 2
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TRACE_ID = re.compile(r"(?!0+\Z)[0-9a-f]{32}")
_SPAN_ID = re.compile(r"(?!0+\Z)[0-9a-f]{16}")
# No other metadata leaves: it may hold a claim's text or a person's reason.
_CARRIED = ("decision", "tool_call_id", "trace_id", "span_id", "task", "eval_id")
_FIGURES = ("status", "counts", "figures")

_Json = dict[str, Any]
_Step = tuple[int, Summary, _Json]
_decode = msgspec.json.Decoder(_Step).decode


class Traces:
    """Sorts records into runs on disk, so that memory holds one run at a time."""

    def __init__(self) -> None:
        self._spool = sqlite3.connect("")
        self._spool.execute("create table steps (trace blob, step blob)")

    def close(self) -> None:
        self._spool.close()

    def add(self, line: int, record: _Json) -> None:
        summary, metadata = summarize(record), record.get("metadata", {})
        carried = {key: metadata[key] for key in _CARRIED + _FIGURES if key in metadata}
        # Outside a run, a call or a lone record is a trace of its own.
        about = ["run", summary.run] if summary.run else ["call", summary.call or summary.id]
        trace = _derived(record.get("ledger", {}).get("id"), *about)
        step = msgspec.json.encode((line, summary, carried))
        self._spool.execute("insert into steps values (?, ?)", (trace, step))

    def write(self, file: BinaryIO, about_ledger: _Json) -> None:
        resource = {"attributes": _attributes({"service.name": "counterfoil", **about_ledger})}
        scope = {"name": "counterfoil", "version": version("counterfoil-core")}
        head = b'{"resourceSpans":[{"resource":%b,"scopeSpans":[{"scope":%b,"spans":['
        file.write(head % (orjson.dumps(resource), orjson.dumps(scope)))
        rows, comma = self._spool.execute("select * from steps order by trace, rowid"), b""
        for trace, steps in groupby(rows, lambda row: row[0]):
            for span in _spans(trace, [_decode(step) for _, step in steps]):
                file.write(comma + orjson.dumps(span))
                comma = b","
        file.write(b"]}]}]}\n")


def _spans(derived: str, steps: list[_Step]) -> Iterator[_Json]:
    runs, by_call = Runs(), dict[str, list[_Step]]()
    for step in steps:
        run = runs.add(*step)
        by_call.setdefault(step[1].call, []).append(step)
    # The run joins the trace on which it was first seen live, if there was one.
    live = (name(metadata.get("trace_id")) for *_, metadata in steps)
    trace = next(filter(_TRACE_ID.fullmatch, live), derived)
    own, parent = by_call.pop("", []), {}
    if run.id or own:
        yield {"traceId": trace, "spanId": derived[:16], **_run_span(run, own, steps)}
        parent = {"parentSpanId": derived[:16]}
    for call, told in by_call.items():
        links = {(trace, _derived(derived, s.from_call)[:16]) for _, s, _ in told if s.from_call}
        links |= {(name(m.get("trace_id")), name(m.get("span_id"))) for *_, m in told}
        yield {
            "traceId": trace,
            "spanId": _derived(derived, call)[:16],
            **parent,
            **_call_span(run, told),
            "links": [
                {"traceId": linked, "spanId": span}
                for linked, span in sorted(links)
                if _TRACE_ID.fullmatch(linked) and _SPAN_ID.fullmatch(span)
            ],
        }


def _run_span(run: Run, own: list[_Step], steps: list[_Step]) -> _Json:
    agent = next(iter(run.agents))
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        "counterfoil.outcome": run.outcome.value,
    }
    events = [_event(*step) for step in own]
    for attempt in run.attempts:
        for figure, value in attempt.last.figures if attempt.last else ():
            result = {
                "gen_ai.evaluation.name": figure,
                "gen_ai.evaluation.score.value": float(value) if type(value) is int else value,
                "gen_ai.request.model": attempt.model,
                "counterfoil.eval.id": attempt.id,
                "counterfoil.eval.task": attempt.task,
                "counterfoil.eval.cautions": attempt.cautions,
            }
            if type(value) in (int, float):
                events.append(_timed("gen_ai.evaluation.result", run.ended, result))
    return _span(f"invoke_agent {agent}", run, steps, attributes, events)


def _call_span(run: Run, steps: list[_Step]) -> _Json:
    call = run.calls[steps[0][1].call]
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.id": max(name(m.get("tool_call_id")) for *_, m in steps),
        "counterfoil.outcome": min((s.outcome for _, s, _ in steps), key=list(Outcome).index).value,
        "counterfoil.without_outcome": bool(call.authorized and not call.ended) or None,
    }
    status = {}
    if failure := next((s for _, s, _ in steps if s.outcome is Outcome.FAILED), None):
        attributes["error.type"] = failure.rules[0] if failure.rules else "_OTHER"
        status = {"status": {"code": _ERROR, "message": failure.sentence}}
    events = [_event(*step) for step in steps]
    return _span(f"execute_tool {call.tool}", run, steps, attributes, events) | status


def _span(title: str, run: Run, steps: list[_Step], own: _Json, events: list[_Json]) -> _Json:
    first, times = steps[0][1], [summary.time for _, summary, _ in steps]
    shared = {
        "gen_ai.agent.id": first.agent,
        "gen_ai.conversation.id": run.id,
        "counterfoil.run.id": run.id,
        "counterfoil.principal": first.principal,
    }
    return {
        "name": title,
        "kind": _INTERNAL,
        "startTimeUnixNano": _nanoseconds(min(times)),
        "endTimeUnixNano": _nanoseconds(max(times)),
        "attributes": _attributes(own | shared),
        "events": events,
    }


def _event(line: int, summary: Summary, metadata: _Json) -> _Json:
    attributes = {
        "counterfoil.receipt.id": summary.id,
        "counterfoil.line": line,
        "counterfoil.step": summary.step,
        "counterfoil.outcome": summary.outcome.value,
        "counterfoil.decision": name(metadata.get("decision")),
        "counterfoil.rules": list(summary.rules),
        "counterfoil.summary": summary.sentence,
        "counterfoil.by": summary.by,
        "counterfoil.replayed": summary.replayed or None,
    }
    return _timed(f"counterfoil.{summary.step or 'record'}", summary.time, attributes)


def _timed(title: str, moment: datetime, attributes: _Json) -> _Json:
    time = _nanoseconds(moment)
    return {"name": title, "timeUnixNano": time, "attributes": _attributes(attributes)}


def _attributes(values: _Json) -> list[_Json]:
    return [{"key": k, "value": _value(v)} for k, v in values.items() if v not in (None, "", [])]


def _value(value: object) -> _Json:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": name(value)}


def _nanoseconds(moment: datetime) -> str:
    """The field is an unsigned 64-bit number, which holds the years 1970 to 2554."""
    return str(min(max((moment - _EPOCH) // timedelta(microseconds=1) * 1000, 0), 2**64 - 1))


def _derived(*parts: object) -> str:
    """The same IDs in every export, so that importing one twice adds nothing."""
    return sha256(orjson.dumps(parts)).hexdigest()[:32]
