"""Hosted Shield, played by a loopback server."""

import gzip
import logging
import re
import socket
import time
from email.utils import formatdate
from types import SimpleNamespace

import anyio
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from counterfoil_core import InputError
from shield_server import KEY, TEXT, Reply, hosted
from veroq_agentmesh import Evidence, ShieldActionGuard, ShieldEvaluator

GOOD = hosted(0.9, "supported")
FAULTS = {
    "html": (Reply(b"<html>Bad gateway</html>"), "not JSON"),
    "empty": (Reply(b""), "not JSON"),
    "deep": (Reply(b"[" * 100_000), "not JSON"),
    "packed": (Reply(gzip.compress(b"{}"), headers={"Content-Encoding": "gzip"}), "not JSON"),
    "no fields": ({}, "missing required field"),
    "two minds": (hosted(0.9, "supported", overall_verdict="contradicted"), "overall verdict"),
    "a list": ([], "Expected `object`"),
    "score 95": (hosted(95, "supported"), "overall_confidence"),
    "score NaN": (hosted(float("nan"), "supported"), "overall_confidence"),
    "score negative": (hosted(-0.1, "supported"), "overall_confidence"),
    "score as text": (hosted("0.9", "supported"), "overall_confidence"),
    "score true": (hosted(True, "supported"), "overall_confidence"),
    "score null": (hosted(None, "supported"), "overall_confidence"),
    "new verdict": (hosted(0.9, "plausible"), "claims[0].verdict"),
    "hidden contradiction": (hosted(0.9, "contradicted", claims_contradicted=0), "disagree"),
    "missing contradiction": (hosted(0.9, "supported", claims_contradicted=1), "disagree"),
    "missing claims": (hosted(0.9, "supported", claims_extracted=3), "claims_extracted is 3"),
    "extra support": (hosted(0.9, "supported", claims_supported=2), "claims_supported is 2"),
    "huge": (Reply(b" " * 3_000_000 + b"{}"), "too large"),
    "error as 200": ({**GOOD, "error": "no credits"}, "no credits"),
    "400": (Reply({"error": "text too short"}, 400), "HTTP 400 (text too short)"),
    "401": (Reply({"error": "bad key"}, 401), "check the API key"),
    "429": (Reply({"error": "slow down"}, 429), "HTTP 429"),
    "500": (Reply(b"oops", 500), "HTTP 500"),
    "redirect": (Reply(GOOD, 307, {"Location": "/elsewhere"}), "HTTP 307"),
    "hang-up": (Reply(None, hang_up=True), "connection"),
}


def test_the_request_has_the_documented_path_key_and_body(shield):
    ShieldEvaluator(api_key=KEY, max_claims=7).evaluate(TEXT, source="a-model")
    [call] = shield.calls
    assert call.path == "/api/v1/verify/output"
    assert call.headers["Authorization"] == f"Bearer {KEY}"
    assert call.body == {"text": TEXT, "source": "a-model", "max_claims": 7}


def test_entries_keep_the_services_evidence_and_correction(online):
    [entry] = online.evaluate(TEXT).failures
    assert (entry.claim_text, entry.correction) == ("Claim 3", "It was $22.1B")
    assert entry.evidence == (Evidence("10-K", "Revenue rose"),)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_the_report_with_its_cause_and_denies_the_action(shield, online, fault):
    reply, cause = FAULTS[fault]
    shield.script(reply)
    report = online.evaluate(TEXT)
    assert (report.passed, report.trust_score, set(report.scores.values())) == (False, 0, {0})
    assert cause in report.error
    guard = ShieldActionGuard(min_trust_score=0, shield_evaluator=online)
    result = guard.check_with_verification("did:a", 1000, "read", TEXT)
    assert not result.allowed
    assert cause in result.reason
    assert len(shield.calls) == 2


def test_a_refused_connection_fails_the_report():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}"
        report = ShieldEvaluator(KEY, url, retries=0).evaluate(TEXT)
    assert "connection to 127.0.0.1 failed" in report.error


@pytest.mark.parametrize("reply", [Reply(GOOD, delay=2), Reply(GOOD, drip=0.05)])
def test_a_silent_or_trickling_service_times_out_and_is_not_paid_twice(shield, reply):
    shield.script(reply)
    assert "timed out" in ShieldEvaluator(KEY, timeout=0.4).evaluate(TEXT).error
    assert len(shield.calls) == 1


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": "1"},
        lambda: {"Retry-After": formatdate(time.time() + 2.5, usegmt=True)},
        lambda: {"RateLimit-Reset": "1"},
        lambda: {"RateLimit-Reset": str(time.time() + 1.5)},
    ],
)
def test_a_retry_waits_as_long_as_it_was_asked_to(shield, headers):
    shield.script(lambda _: Reply({}, 429, headers()), GOOD)
    assert ShieldEvaluator(KEY).evaluate(TEXT).passed
    assert shield.calls[1].time - shield.calls[0].time >= 1


@pytest.mark.parametrize(
    ("reply", "calls", "cause"),
    [
        (Reply({}, 503), 3, "HTTP 503"),
        (Reply({}, 429, {"Retry-After": "soon"}), 3, "HTTP 429"),
        (Reply({}, 429, {"Retry-After": "86400"}), 1, "try again in 86400 s"),
        (Reply({}, 401), 1, "HTTP 401"),
    ],
)
def test_only_passing_troubles_are_retried_and_only_twice(shield, reply, calls, cause):
    shield.script(reply)
    assert cause in ShieldEvaluator(KEY).evaluate(TEXT).error
    assert len(shield.calls) == calls


@pytest.mark.parametrize(
    ("verdicts", "trust"),
    [
        (["contradicted", "contradicted"], 0),
        (["supported", "contradicted"], 0.5),
        (["contradicted", "unverifiable", "unverifiable", "unverifiable"], 0.75),
        (["supported", "supported", "contradicted"], 0.95),
        (["supported", "partially_supported"], 0.95),
    ],
)
def test_the_score_stands_unless_half_of_the_checked_claims_are_false(
    shield, online, verdicts, trust
):
    shield.script(hosted(0.95, *verdicts))
    assert online.evaluate(TEXT).trust_score == trust


@pytest.mark.parametrize("reply", [hosted(1.0), hosted(0.95, "unverifiable")])
def test_a_text_of_which_nothing_was_verified_does_not_pass(shield, online, reply):
    shield.script(reply)
    assert not online.evaluate(TEXT).passed


def test_the_threshold_and_the_block_on_contradiction_can_be_set():
    assert ShieldEvaluator(KEY, block_on_contradiction=False).evaluate(TEXT).passed
    strict = ShieldEvaluator(KEY, accuracy_threshold=0.8, block_on_contradiction=False)
    assert "below the threshold 0.8" in strict.evaluate(TEXT).reason


@pytest.mark.parametrize(("limit", "truncated"), [(3, True), (4, False)])
def test_the_report_says_when_the_claim_limit_was_reached(limit, truncated):
    report = ShieldEvaluator(KEY, max_claims=limit).evaluate(TEXT)
    assert report.to_policy_context()["claims_truncated"] is truncated
    assert bool(report.notes) is truncated


def test_short_text_is_padded_and_checked(shield, online):
    assert not online.evaluate("2 + 2 = 5").passed
    sent = shield.calls[0].body["text"]
    assert sent.endswith("2 + 2 = 5")
    assert len(sent.strip()) >= 20


def test_long_text_is_cut_between_sentences_and_its_end_counts(shield, online):
    text = " ".join(f"Plant {number} made ${number}.5M of parts." for number in range(800))
    shield.script(hosted(0.9, "supported", "supported"), GOOD, hosted(0.9, "contradicted"))
    report = online.evaluate(text)
    pieces = [call.body["text"] for call in shield.calls]
    assert " ".join(pieces) == text
    assert [piece[-6:] for piece in pieces] == ["parts."] * 3
    assert (report.passed, report.claims_extracted, report.trust_score) == (False, 4, 0.9)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text("aB .\n😀。", min_size=1, max_size=12), st.integers(1, 4000))
def test_all_of_any_text_is_sent_in_sizes_that_the_service_takes(shield, online, unit, times):
    shield.calls.clear()
    online.evaluate(unit * times)
    pieces = [call.body["text"] for call in shield.calls]
    assert all(20 <= len(piece.strip().encode("utf-16-le")) // 2 <= 10_000 for piece in pieces)
    sent = "".join(piece.removeprefix("Statement to check: ") for piece in pieces)
    assert "".join(sent.split()) == "".join((unit * times).split())


def test_a_fault_in_one_piece_fails_the_whole_text(shield, online):
    shield.script(GOOD, Reply({}, 500))
    assert not online.evaluate("The sky is blue. " * 1000).passed


def test_calls_share_one_connection(shield, online):
    for _ in range(3):
        online.evaluate(TEXT)
    assert len({call.port for call in shield.calls}) == 1


def test_a_batch_keeps_its_order_and_its_bound(shield, online):
    shield.script(lambda call: Reply(hosted(float(call.body["text"][-3:]), "supported"), delay=0.1))
    scores = [tenths / 10 for tenths in range(10)]
    reports = online.evaluate_many([f"{TEXT} {score}" for score in scores], concurrency=3)
    assert [report.trust_score for report in reports] == scores
    assert 1 < shield.most_at_once <= 3


@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_the_async_forms_leave_the_loop_free(shield, online, library):
    shield.script(Reply(GOOD, delay=0.5))
    guard = ShieldActionGuard(shield_evaluator=online)
    outcomes = []

    async def note(pending, read):
        outcomes.append(read(await pending))

    async def main():
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(note, online.aevaluate(TEXT), lambda report: report.passed)
            tasks.start_soon(note, online.aevaluate_many([TEXT]), lambda many: many[0].passed)
            tasks.start_soon(note, guard.acheck_with_verification("a", 900, "b", TEXT), bool)

    anyio.run(main, backend=library)
    assert outcomes == [True] * 3
    assert shield.most_at_once > 1


def test_the_key_is_in_no_report_log_or_repr(shield, caplog):
    caplog.set_level(logging.DEBUG)
    shield.script(Reply({"error": f"{KEY} is overloaded"}, 503))
    evaluator = ShieldEvaluator(KEY, retries=1)
    report = evaluator.evaluate(TEXT)
    logged = [vars(record) for record in caplog.records]
    assert "overloaded" in report.error
    assert KEY not in repr([report, evaluator, vars(evaluator), logged])


def test_a_key_that_cannot_be_a_header_is_refused_without_being_shown():
    with pytest.raises(InputError, match="API key") as refusal:
        ShieldEvaluator(f"{KEY}\nX-Other: 1").evaluate(TEXT)
    assert KEY not in str(refusal.value)


def test_the_key_may_come_from_the_environment(shield, monkeypatch):
    monkeypatch.setenv("VEROQ_API_KEY", KEY + "\r\n")
    ShieldEvaluator().evaluate(TEXT)
    assert shield.calls[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_shield_function_is_held_to_the_same_rules():
    def shield_fn(text, source, max_claims, api_key, base_url):
        if text.startswith("Crash"):
            raise RuntimeError(f"{api_key} was refused")
        return SimpleNamespace(trust_score=0.95, claims=hosted(0, "contradicted")["claims"])

    evaluator = ShieldEvaluator(KEY, shield_fn=shield_fn)
    report = evaluator.evaluate(TEXT)
    assert (report.trust_score, report.claims_contradicted) == (0, 1)
    assert "[key] was refused" in evaluator.evaluate("Crash on this long text").error


def test_a_piece_of_the_text_in_which_shield_finds_no_claim_fails_it(online, shield):
    shield.script(GOOD, hosted(0))
    report = online.evaluate("Cats purr. " * 1500)
    assert (report.passed, "unchecked" in report.notes[0]) == (False, True)


@pytest.mark.parametrize("false", [0, 20])
def test_claims_past_the_services_limit_are_checked_too(online, shield, false):
    def first_five(call):
        found = re.findall("true|false", call.body["text"])[:5]
        return hosted(0.95, *("supported" if f == "true" else "contradicted" for f in found))

    shield.script(first_five)
    report = online.evaluate("This one is true. " * 5 + "This one is false. " * false)
    assert (report.claims_supported, report.claims_contradicted) == (5, false)
    assert (report.passed, report.claims_truncated) == (not false, False)


def test_one_sentence_that_fills_the_limit_does_not_pass(online, shield):
    shield.script(hosted(0.95, *["supported"] * 5))
    assert "could not be checked" in online.evaluate(TEXT).reason
