import math
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrlog_inspect import audit, backfill
from counterfoil_core import InputError, LedgerError
from eval_kit import (
    KEY,
    LEDGER,
    PUBLIC,
    causes,
    failed,
    model,
    quiz,
    receipts,
    run,
    scored,
)

VALUES = [
    "I",
    "C",
    "N",
    0.0,
    0.4,
    1,
    False,
    {"score": "I"},
    {"score": "C", "n": 9},
    ["I"],
    math.nan,
]


@pytest.fixture(scope="module")
def log_of_values(tmp_path_factory):
    folder = tmp_path_factory.mktemp("values")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CORRLOG_SIGNING_KEY", raising=False)
        patch.delenv("CORRLOG_SIGNING_KEY_FILE", raising=False)
        return run(scored(*VALUES), log_dir=str(folder))[0].location


@pytest.mark.parametrize(
    ("rules", "also_failing"),
    [
        ("", []),
        ("given=N", [3]),
        ('*="N"', [3]),
        ("other=N", []),
        ("given=0.0", [4, 7]),
        ("given=False", [4, 7]),
        ("given < .5", [4, 5, 7]),
        ("given>=1", [6]),
        ("given[score]=I", [8]),
        ("given[*]=I", [8]),
        ("*[*]>3", [9]),
        ("given['score']=I,\r\n*[n]>3,", [8, 9]),
    ],
)
def test_a_top_level_i_fails_and_rules_add_to_it(log_of_values, rules, also_failing):
    backfill(log_of_values, LEDGER, KEY, failures=rules)

    assert failed() == [1, *also_failing]


@pytest.mark.parametrize("rule", ["f1", "=I", "f1<low", "f1==0", "f1!=1", '{"f1": 0}', "a[]=I"])
def test_a_malformed_rule_is_refused_by_name(rule):
    with pytest.raises(InputError, match="failure rule") as refusal:
        audit("logs", LEDGER, PUBLIC, failures=rule)
    assert rule in str(refusal.value)


@settings(max_examples=200)
@given(st.text("a[]<>=,.'1e* \n\x1b\udc80"))
def test_any_text_is_read_as_rules_or_refused(text):
    with pytest.raises((InputError, LedgerError)) as stop:
        audit("logs", "absent.jsonl", PUBLIC, failures=text)
    assert "failure rule" in str(stop.value) or "absent.jsonl" in str(stop.value)


def test_audit_applies_the_rules_that_the_receipts_were_signed_under(configured):
    os.environ["CORRLOG_FAILURES"] = "given<0.5"
    run(scored(0.0, 1.0, "C"))
    del os.environ["CORRLOG_FAILURES"]
    result = audit("logs", LEDGER, PUBLIC)
    assert (result.ok, result.rules, failed()) == (True, ["given<0.5"], [1])

    assert causes(audit("logs", LEDGER, PUBLIC, failures="given=C").faults) == ["no_receipt"]


def test_bad_rules_in_a_task_leave_its_receipts_counted_as_missing(configured, capsys):
    run(scored("I", metadata={"corrlog_failures": {"given": 0}}))

    said = capsys.readouterr().err
    assert "'corrlog_failures' of the task quiz must be text" in said
    assert "1 missing" in said


@pytest.mark.parametrize("option", [{"partial": "false"}, {"failures": {"f1": 0}}, {"on_log": 1}])
def test_an_option_of_the_wrong_type_is_refused_by_name(option):
    with pytest.raises(InputError, match=f"^{next(iter(option))}: "):
        audit("logs", LEDGER, PUBLIC, **option)


def test_a_rule_that_names_no_scorer_is_reported_before_the_first_sample(configured, capsys):
    os.environ.update(CORRLOG_FAILURES="mach=N,match=N,*=P", CORRLOG_FAILURE="match=C")
    said = []

    async def listen(state):
        said.append(capsys.readouterr().err)

    run(quiz(listen), model=[model("a"), model("b")], limit=1)

    assert said[0].splitlines() == [
        "corrlog-inspect: CORRLOG_FAILURE is not a setting; did you mean CORRLOG_FAILURES?",
        "corrlog-inspect: the failure rule mach=N names no scorer of quiz, which has match",
    ]


def test_a_wildcard_records_the_keys_that_are_names_and_no_others(configured):
    value = {"tone": "I", "facts": "C", "Ana earns 90,000": "I"}
    run(scored(value, metadata={"corrlog_failures": "given[*]=I"}))

    assert receipts()[0]["metadata"]["failing_scorers"] == {"given": {"tone": "I"}}
    assert audit("logs", LEDGER, PUBLIC).matched == 1
