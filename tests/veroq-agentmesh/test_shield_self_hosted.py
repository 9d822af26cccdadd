"""The self-hosted Shield server, played by a loopback server."""

import pytest

from shield_server import KEY, TEXT, Reply, self_hosted
from veroq_agentmesh import ShieldEvaluator


def check(sources=("A report.",), **settings):
    evaluator = ShieldEvaluator(backend="self-hosted", retries=0, **settings)
    return evaluator.evaluate(TEXT, sources=sources)


def test_sources_go_as_context_with_no_key_and_no_outside_lookup(shield, monkeypatch):
    monkeypatch.setenv("VEROQ_API_KEY", KEY)
    shield.script(self_hosted("supported"))
    report = check(["One.", "Two."], max_claims=20)
    [call] = shield.calls
    assert (call.path, call.headers["Authorization"]) == ("/shield", None)
    assert (call.body["context"], call.body["mode"]) == ("One.\n\nTwo.", "groundedness")
    assert (report.passed, report.backend) == (True, "self-hosted")
    assert report.audit_entries[0].evidence[0].snippet == "Revenue rose"
    assert report.audit_entries[0].receipt_id


def test_without_sources_the_mode_is_factual(shield):
    shield.script(self_hosted("supported"))
    assert check(None).passed
    assert shield.calls[0].body["mode"] == "factual"


@pytest.mark.parametrize(
    ("verdicts", "trust"),
    [
        (["contradicted", "contradicted"], 0),
        (["unverifiable"], 0),
        (["supported", "unverifiable"], 0.5),
        (["partially_supported"], 0.5),
        (["supported", "supported"], 1),
    ],
)
def test_trust_comes_from_the_verdicts_and_not_from_the_servers_confidence(shield, verdicts, trust):
    shield.script(self_hosted(*verdicts))
    report = check()
    assert (report.trust_score, report.passed) == (trust, trust == 1)


@pytest.mark.parametrize(
    ("both", "verdict"),
    [
        (["supported", "contradicted"], "contradicted"),
        (["contradicted", "supported"], "contradicted"),
        (["supported", "unverifiable"], "supported"),
    ],
)
def test_a_claim_that_is_checked_in_both_modes_counts_once(shield, both, verdict):
    reply = self_hosted(*both, claims_extracted=1)
    reply["claims"][1]["text"] = reply["claims"][0]["text"]
    shield.script(reply)
    assert [entry.verdict for entry in check(mode="both").audit_entries] == [verdict]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (self_hosted(status="error", summary="needs a key"), "needs a key"),
        (Reply({"status": "error", "message": "it broke"}, 500), "it broke"),
        (self_hosted(claims_extracted=2), "claims_extracted is 2"),
        (self_hosted(claims_extracted=5), "claims_extracted is 5"),
        (self_hosted(trust_score=1.0), "no claim"),
        (self_hosted("supported", trust_score=95), "trust_score"),
    ],
)
def test_a_failure_in_any_disguise_fails_the_report(shield, reply, cause):
    shield.script(reply)
    report = check(None, mode="groundedness")
    assert (report.passed, report.trust_score) == (False, 0)
    assert cause in report.reason


def test_a_body_over_the_servers_limit_is_not_sent(shield):
    assert "limit" in check(["word " * 300_000]).error
    assert not shield.calls


def test_the_report_says_when_the_server_cannot_read_all_of_the_sources(shield):
    shield.script(self_hosted("supported"))
    assert not check(["x" * 8000]).notes
    assert "8,000 characters" in check(["x" * 8001]).notes[0]
