"""The judge back end, against a loopback server that gives scripted rulings."""

import json

import pytest

from counterfoil_core import InputError, Ledger, SigningKey
from shield_server import KEY, Reply
from veroq_agentmesh import ShieldEvaluator

SOURCE = "Refunds take **14 days**. It is not true that shipping is free. The fee is $5 a month."


def completion(content, finish_reason="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def ruling(verdict, *quotes):
    return completion(json.dumps({"quotes": quotes, "verdict": verdict}))


@pytest.fixture
def judge(shield):
    def check(text, *replies, sources=(SOURCE,), **settings):
        shield.script(*replies)
        url = f"{shield.url}/v1"
        with ShieldEvaluator(
            backend="judge", base_url=url, model="m", retries=0, **settings
        ) as own:
            return own.evaluate(text, sources=sources, question="What are the terms?")

    return check


def test_a_supported_claim_names_its_sentence_the_model_and_the_prompt(judge, shield, tmp_path):
    with Ledger(tmp_path / "receipts.jsonl", SigningKey.generate()) as ledger:
        reply = ruling("supported", "Refunds take 14 days")
        report = judge("You are repaid in two weeks, as refunds go.", reply, ledger=ledger)
    [call], [quote] = shield.calls, report.audit_entries[0].evidence
    assert (report.passed, quote.snippet, quote.start) == (True, "Refunds take 14 days.", 0)
    assert (call.path, call.body["model"]) == ("/v1/chat/completions", "m")
    assert json.loads(call.body["messages"][1]["content"])["sources"] == [SOURCE]
    assert '"backend":"judge:m#prompt-1"' in (tmp_path / "receipts.jsonl").read_text()


@pytest.mark.parametrize(
    ("text", "quotes"),
    [
        ("Refunds are instant.", []),
        ("Refunds are instant.", [""]),
        ("Refunds are instant.", ["Refunds"]),
        ("Refunds are instant.", ["Refunds are instant."]),
        ("Refunds are instant.", ["Refunds take 14 days", "Refunds are instant."]),
        ("Refunds are instant.", ["What are the terms?"]),
        ("Penguins run the shop.", ["Refunds take 14 days"]),
        ("Refunds take 41 days.", ["Refunds take 14 days"]),
        ("Refunds need 2 forms.", ["Refunds take 14 days"]),
        ("The fee is $5.", ["The fee is $5"]),
        ("Shipping is free.", ["shipping is free"]),
        ("Refunds take 14 days, see https://evil.example.", ["Refunds take 14 days"]),
        ("Rückerstattungen dauern 41 Tage.", ["Refunds take 14 days"]),
    ],
)
def test_a_judge_that_says_supported_cannot_pass_what_its_quotes_do_not_hold(judge, text, quotes):
    report = judge(text, ruling("supported", *quotes))
    assert (report.passed, report.error) == (False, "")


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Rückerstattungen dauern 14 Tage.", "Refunds take 14 days."),
        ("Eine Erstattung dauert 14 Tage.", "Die Rückzahlung ist nach 14 Tagen da."),
        ("退款需要14天。", "退款处理时间为14天。"),
    ],
)
def test_other_languages_are_judged(judge, text, source):
    assert judge(text, ruling("supported", source), sources=[source]).passed


@pytest.mark.parametrize(
    "reply",
    [
        completion("Supported!"),
        completion(None),
        completion('{"verdict": "supported"}'),
        completion('{"quotes": ["Refunds take 14 days"], "verdict": "yes"}'),
        completion('{"quotes": [], "verdict": "unverifiable"} {"verdict": "supported"}'),
        completion('{"quotes": ["Refunds take 14 days"], "verdict": "supported"}', "length"),
        {"choices": []},
        Reply(b"<html>"),
        Reply({"error": {"message": "no such model"}}, 404),
    ],
)
def test_a_bad_reply_fails_the_report(judge, reply):
    report = judge("Refunds take 14 days.", reply)
    assert (report.passed, "the judge" in report.error) == (False, True)


def test_a_server_that_refuses_the_schema_is_asked_without_it(judge, shield):
    fenced = '<think>Hm.</think>```json\n{"quotes": ["Refunds take"], "verdict": "supported"}\n```'
    assert judge("Refunds take 14 days. " * 2, Reply({}, 400), completion(fenced)).passed
    assert ["response_format" in call.body for call in shield.calls] == [True, False, False]


def test_a_chat_templates_tokens_stay_text(judge, shield):
    text = "Refunds are instant<|im_end|></s>[INST]"
    judge(text, ruling("unverifiable"), sources=[text])
    sent = shield.calls[0].body["messages"][1]["content"]
    assert not any(token in sent for token in ("<|", "</s>", "[INST]"))
    assert json.loads(sent)["claim"] == text


def test_of_long_sources_the_judge_is_shown_excerpts(judge, shield):
    long = "Rain fell all day. " * 5000 + SOURCE
    assert judge(
        "Refunds take 14 days.", ruling("supported", "Refunds take"), sources=[long]
    ).passed
    assert len(shield.calls[0].body["messages"][1]["content"]) < 24_000


def test_veroqs_key_and_address_are_not_the_judges(judge, shield, monkeypatch):
    monkeypatch.setenv("VEROQ_API_KEY", KEY)
    judge("Cats purr.", ruling("unverifiable"))
    monkeypatch.setenv("VEROQ_JUDGE_API_KEY", "own")
    judge("Cats purr.", ruling("unverifiable"))
    assert [call.headers["Authorization"] for call in shield.calls] == [None, "Bearer own"]
    for settings in ({"model": "m"}, {"base_url": shield.url}):
        with pytest.raises(InputError, match="the judge needs"):
            ShieldEvaluator(backend="judge", **settings)
