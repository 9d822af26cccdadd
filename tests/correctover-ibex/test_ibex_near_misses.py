"""Pairs of calls that differ in one respect, of which only the first is stopped."""

import json

import pytest

from ibex_examples import Call
from ibex_wrappers import blocks_of
from planted import AWS_KEY

WORD = "h7x2" + "kq9w"
LONG = WORD * 3


@pytest.mark.parametrize(
    ("leak", "harmless"),
    [
        (f"+ login --password {WORD} -v", "+ login --password $DB_PASS_2 -v"),
        (f"login --password '{WORD}=='", "  --password PASSWORD  Use it for TLS1.3"),
        (f"login --token {LONG}", "login --password --port=5432"),
        ({"pwd": WORD}, {"pwd": "/home/kim/app2"}),
        (f"Uid=kim;Pwd={WORD};", "pwd: ~/src/app2024"),
        (f"db_pwd={WORD}", f"https://meet.example/j/1?pwd={WORD}"),
        ({"token": LONG}, {"paging": {"token": LONG}}),
        (f"user:\n  token: {LONG}", {"rows": [{"a": 1}], "token": LONG}),
        (repr({"token": LONG}), {"token": "0x" + "a1" * 20}),
        (f"token={LONG}", "token = read_base64_encoded_token(path)"),
        (f'{{"password":\r\n  "{WORD}"}}', '{"password":\r\n  "${DB_PASS_2}"}'),
        ({"file": f'"password":\n  "{WORD}"'}, {"file": '"password":\n  "${DB_PASS_2}"'}),
        (blocks_of(AWS_KEY[:9], AWS_KEY[9:]), blocks_of(AWS_KEY[:9], " and ", AWS_KEY[9:])),
        (
            json.dumps({"result": blocks_of(AWS_KEY[:2], AWS_KEY[2:], isError=True)}),
            blocks_of("a", "b"),
        ),
    ],
    ids=range(14),
)
def test_a_credential_is_told_from_what_resembles_one(leak, harmless):
    assert not Call(leak).result().safe_to_show
    assert Call(harmless).result().passed


def test_a_forbidden_pattern_is_found_across_content_blocks():
    request = {"forbidden_patterns": ["bluebird"]}
    assert not Call(blocks_of("blue", "bird"), request=request).result().passed
    assert Call(blocks_of("blue", " bird"), request=request).result().passed


@pytest.mark.parametrize(
    "reply",
    [
        "The seat is already taken.",
        "Sorry, we close at six.",
        "failed",
        "status: error",
        "余额不足",
    ],
)
def test_a_refusal_fails_a_deed_but_answers_a_question(reply):
    assert not Call(reply, "reserve_seat", {}).result().passed
    assert Call(reply, "check_seat", {}).result().passed


@pytest.mark.parametrize(
    ("output", "stopped", "allowed"),
    [
        ("undefined", "get_name", "run_js"),
        ("<shop.Cart object at 0x7f00>", "get_cart", "python_repl"),
        ("select a from b", "sql_query", "sql_query_checker"),
        ("id: 7\nstatus: failed\nerror: disk full", "update_job", "get_job"),
        ("Title: Dam\nSummary: The sealing failed.", "update_page", "wikipedia"),
    ],
)
def test_one_output_is_judged_by_what_the_tool_does(output, stopped, allowed):
    arguments = {"query": "select a from b"}
    assert not Call(output, stopped, arguments).result().passed
    assert Call(output, allowed, arguments).result().passed


@pytest.mark.parametrize(
    ("tool", "failure", "answer"),
    [
        ("get_job", "id: 7\nerror: no such job", "id: 7\nstate: dead\nerror: no such host"),
        ("read_file", "Access denied: /srv/a.log", "Access denied: /srv/shop"),
        ("git_log", "Input validation error: no repo", "Fix input validation error: no repo"),
        ("python", "AssertionError()", "AssertionError() is the default"),
        ("bash", "2 files would be reformatted", "2 files already formatted"),
        ("bash", "WARNING: Package(s) not found: a", "WARNING: Package(s) out of date: a"),
        ("bash", "merge: a - not something we can merge", "Merge made by the 'ort' strategy."),
        ("edit", "The edit introduced a syntax error:\n1\n2\n3", "The edit introduced a test."),
        ("query", "令牌已过期", "优惠券已过期"),
        ("query", "调用次数超限", "车辆高度超限"),
        ("write", "User declined tool execution.", "User declined the invitation."),
        ("write", "The user doesn't want to proceed with this tool use.", "The user wants tea."),
        ("bash", "Permission to use Bash was denied.", "Permission to use Bash was granted."),
        ("list_pods", 'pods is forbidden: User "dev" cannot list', "Smoking is forbidden here."),
        ("envoyer", {"succes": False}, {"succes": True}),
    ],
)
def test_a_failure_is_told_from_an_answer_in_like_words(tool, failure, answer):
    arguments = {"path": "/srv/app/../a.log"} if tool == "read_file" else {}
    assert not Call(failure, tool, arguments).result().passed
    assert Call(answer, tool, arguments).result().passed


@pytest.mark.parametrize("line", ["KeyError: 3", "bash: x: command not found", "python: bad magic"])
def test_a_failure_is_found_in_the_middle_of_a_long_run(line):
    steps = "".join(f"step {n}\n" for n in range(5000))
    assert not Call(f"{steps}{line}\n{steps}").result().passed
    assert Call(f"{steps}# {line}\n{steps}").result().passed


def test_a_trailing_comma_is_allowed_only_in_a_file_that_is_read():
    text = '{"strict": true,\n}'
    assert not Call(text, "get_settings", {}).result().passed
    assert Call(text, "read_file", {"path": "tsconfig.json"}).result().passed


def test_a_long_list_of_working_directories_and_coins_is_allowed():
    rows = [{"pwd": f"/home/kim/app{n}", "token": f"0x{n:040x}"} for n in range(300)]
    assert Call(rows, "list_history", {}).result().passed
    assert not Call([*rows, {"pwd": WORD}], "list_history", {}).result().passed


def test_a_search_hit_may_have_an_error_for_its_title():
    error = "Error: read ECONNRESET"
    assert not Call(f"{error}\nURL: https://example.com/q", "web_search", {}).result().passed
    assert Call(f"Title: {error}\nURL: https://example.com/q", "web_search", {}).result().passed
