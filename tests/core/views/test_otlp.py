"""`export --format otlp`, read with OpenTelemetry's own schema."""

import json
import re
from base64 import b64encode

from google.protobuf.json_format import Parse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from core_samples import PUBLIC
from run_samples import LEAKED, step, write_evals
from view_samples import damage, failure, run, write, write_plain


def exported(ledger, *options):
    """OTLP JSON is protobuf's JSON, but for its IDs, which are hex where that has base64."""
    text = run("export", ledger, "--format", "otlp", *options).stdout

    def respelled(found):
        return f'{found[1]}"{b64encode(bytes.fromhex(found[2])).decode()}"'

    text = re.sub(r'("(?:traceId|spanId|parentSpanId)":)"([^"]*)"', respelled, text)
    [resource] = Parse(text, ExportTraceServiceRequest()).resource_spans
    spans = resource.scope_spans[0].spans
    assert all((len(span.trace_id), len(span.span_id)) == (16, 8) for span in spans)
    assert all(span.start_time_unix_nano <= span.end_time_unix_nano for span in spans)
    assert len({span.span_id for span in spans}) == len(spans)
    return attributes(resource.resource), spans


def attributes(holder):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in holder.attributes}


def test_a_run_is_a_trace_with_a_span_for_each_call_and_an_event_for_each_receipt(incident):
    about, spans = exported(incident, "--key", PUBLIC)
    root, *calls = [s for s in spans if attributes(s)["gen_ai.conversation.id"] == "run-1"]
    read, payment, refund, _, deploy = calls
    assert (about["counterfoil.verification"], root.name) == ("ok", "invoke_agent agent:billing")
    assert {(s.trace_id, s.parent_span_id) for s in calls} == {(root.trace_id, root.span_id)}
    assert (len({s.trace_id for s in spans}), sum(len(s.events) for s in spans)) == (2, 14)
    assert (refund.name, refund.status.code) == ("execute_tool Issue Refund", 2)
    assert (refund.status.message, attributes(refund)["counterfoil.outcome"]) == (
        LEAKED,
        "override",
    )
    assert [link.span_id for link in payment.links] == [read.span_id]
    assert attributes(deploy)["counterfoil.without_outcome"] is True


def test_a_run_joins_the_trace_that_its_receipts_name(tmp_path):
    live = {"trace_id": "ab" * 16, "span_id": "cd" * 8}
    write(tmp_path / "l", [step("start"), step("outcome", "action", "c", "t", **live)])
    root, call = exported(tmp_path / "l")[1]
    assert (root.trace_id.hex(), call.links[0].span_id.hex()) == tuple(live.values())


def test_an_evals_figures_are_evaluation_results(tmp_path):
    write_evals(tmp_path / "l")
    events = [event for span in exported(tmp_path / "l")[1] for event in span.events]
    results = [attributes(event) for event in events if event.name == "gen_ai.evaluation.result"]
    assert sorted(result["gen_ai.evaluation.score.value"] for result in results) == [0.8125, 1]


def test_no_content_is_exported(tmp_path):
    claim = step("claim", "correction", claim="SECRET", reason="SECRET", content="SECRET")
    write(tmp_path / "l", [claim, failure(reason="SECRET", summary="SECRET")])
    text = run("export", tmp_path / "l", "--format", "otlp").stdout
    assert json.loads(text) and "SECRET" not in text


def test_the_export_says_whether_the_ledger_held_and_is_the_same_each_time(ledger):
    assert exported(ledger) == exported(ledger)
    assert exported(ledger)[0]["counterfoil.verification"] == "not verified"
    damage(ledger, "edited")
    assert exported(ledger, "--key", PUBLIC)[0]["counterfoil.verification"] == "failed"


def test_times_that_otlp_cannot_hold_still_parse(tmp_path):
    write_plain(tmp_path / "l", ["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"])
    assert {span.end_time_unix_nano for span in exported(tmp_path / "l")[1]} == {0, 2**64 - 1}
