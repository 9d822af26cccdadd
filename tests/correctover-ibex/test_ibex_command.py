import json
import subprocess
import sys

import pytest

from correctover_ibex import RULES
from counterfoil_core import SigningKey, verify_ledger
from ibex_command import run
from json_lines import lines
from places import ROOT
from planted import AWS_KEY

GOOD = {"tool_name": "add", "tool_input": {"a": 2, "b": 3}, "tool_output": 5, "trace": "t-1"}
BAD = {"tool_name": "天气\x1b[2J", "tool_input": {}, "tool_output": f"Error: {AWS_KEY}\u2028"}


def checked(text):
    report = json.loads(run("check", "--json", stdin=text).stdout)
    assert report["problems"] == []
    return [(c["tool"], [f["rule"] for f in c["findings"]]) for c in report["calls"]]


def test_good_calls_exit_0():
    done = run("check", stdin=lines(GOOD, GOOD))
    assert done.returncode == 0
    assert done.stdout == "2 checked: 2 allowed, 0 blocked, 0 escalated, 0 unusable\n"


def test_a_stopped_call_exits_1_and_is_shown_without_its_secret_or_control_codes(tmp_path):
    windows = "\ufeff" + (lines(GOOD) + "\n" + lines(BAD)).replace("\n", "\r\n")
    (path := tmp_path / "calls.jsonl").write_bytes(windows.encode())
    done = run("check", path)
    assert done.returncode == 1
    assert done.stdout.startswith("line 3: BLOCK 天气\\x1b[2J\n  integrity.error_message at line 1")
    assert AWS_KEY not in done.stdout


def test_a_bad_line_is_named_and_the_rest_are_checked():
    bad = lines({"tool_name": "a"}, GOOD | {"latency": 1, "iserror": True}, GOOD | {"tool_name": 1})
    twice = '{"tool_name": "a", "tool_input": 1, "tool_output": "Error: x", "tool_output": 1}\n'
    done = run("check", stdin="{oops\n" + bad + twice + lines(GOOD))
    assert done.returncode == 2
    causes = ["not JSON", "needs tool_input", "did you mean", "tool_name must be", "one name twice"]
    for number, (error, cause) in enumerate(zip(done.stderr.splitlines(), causes, strict=True), 1):
        assert error.startswith(f"error: line {number}: ") and cause in error
    assert "1 checked: 1 allowed" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["check"], "\n", "no tool call"),
        (["check"], '[{"role": "user", "content": "hi"}]', "no tool call"),
        (["check", "absent.jsonl"], "", "absent.jsonl"),
        (["check", "--policy", ROOT / "LICENSE"], "", "LICENSE"),
        (["recompute"], "", "no proof"),
        (["recompute"], "[1]", "not a correctover-ibex proof"),
    ],
)
def test_unusable_input_exits_2_with_its_cause(arguments, stdin, cause):
    done = run(*arguments, stdin=stdin)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_policy_a_ledger_and_proofs_that_recompute_in_another_process(tmp_path):
    policy, ledger, proofs, key_file = (tmp_path / n for n in ("p.toml", "l.jsonl", "proofs", "k"))
    policy.write_text("[tools.add.structure_rules]\nmin_length = 2\n")
    (key := SigningKey.generate()).save(key_file)
    options = ["--policy", policy, "--ledger", ledger, "--key-file", key_file, "--proofs", proofs]
    report = json.loads(run("check", "--json", *options, stdin=lines(GOOD, BAD)).stdout)
    assert report["blocked"] == verify_ledger(ledger, [key.public_key]).records == 2

    done = run("recompute", proofs, "--policy", policy, "--json")
    hashes = [proof["proof_hash"] for proof in json.loads(done.stdout)["proofs"]]
    assert (done.returncode, hashes) == (0, [call["proof_hash"] for call in report["calls"]])
    assert all(proof_hash in ledger.read_text() for proof_hash in hashes)

    done = run("recompute", stdin=proofs.read_text().replace('"BLOCK"', '"ALLOW"', 1))
    assert done.returncode == 1
    assert "line 1: FAILS: $.result.ibex_decision" in done.stdout
    assert "line 2: holds" in done.stdout


def test_rules_lists_every_rule():
    assert [line.split()[0] for line in run("rules").stdout.splitlines()] == [r.id for r in RULES]
    assert len(json.loads(run("rules", "--json").stdout)) == len(RULES)


def test_the_rules_page_is_current():
    page = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    assert page == run("rules", "--markdown").stdout, "run: correctover-ibex rules --markdown"


def chat_call(n):
    return {
        "id": f"c{n}",
        "type": "function",
        "function": {"name": f"get{n}", "arguments": f'{{"id": {n}}}'},
    }


# In each, results come out of order, the second is another record, and the third never comes.
CHAT = [
    {"role": "user", "content": "hi"},
    {"role": "assistant", "content": None, "tool_calls": [chat_call(n) for n in (1, 2, 3)]},
    {"role": "tool", "tool_call_id": "c2", "content": [{"type": "text", "text": '{"id": 1}'}]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"id": 1}'},
]
RESPONSES = [
    {"type": "reasoning", "id": "r", "summary": []},
    *(
        {"type": "function_call", "id": "x", "call_id": f"c{n}"} | chat_call(n)["function"]
        for n in (1, 2, 3)
    ),
    {"type": "function_call_output", "call_id": "c2", "output": '{"id": 1}'},
    {"type": "function_call_output", "call_id": "c1", "output": '{"id": 1}'},
]
USES = [
    {"type": "tool_use", "id": f"c{n}", "name": f"get{n}", "input": {"id": n}} for n in (1, 2, 3)
]
RESULTS = [{"type": "tool_result", "tool_use_id": c, "content": '{"id": 1}'} for c in ("c2", "c1")]
ANTHROPIC = [{"role": "assistant", "content": USES}, {"role": "user", "content": RESULTS}]
PAIRED = [("get1", []), ("get2", ["identity.wrong_record"]), ("get3", ["identity.no_result"])]


@pytest.mark.parametrize("messages", [CHAT, RESPONSES, ANTHROPIC])
def test_calls_in_a_conversation_are_paired_with_their_results_by_id(messages):
    assert checked(json.dumps(messages, indent=2)) == PAIRED


def test_conversations_are_read_as_an_object_one_a_line_or_a_message_a_line():
    assert checked(json.dumps({"model": "m", "messages": CHAT}, indent=2)) == PAIRED
    assert checked(lines(CHAT, {"messages": ANTHROPIC}, {"input": RESPONSES})) == PAIRED * 3
    assert checked(lines(*CHAT)) == PAIRED


def test_is_error_is_honoured_and_a_result_without_its_call_is_still_scanned():
    results = [RESULTS[1] | {"is_error": True}, RESULTS[0] | {"content": AWS_KEY}]
    messages = [{"role": "assistant", "content": USES[:1]}, {"role": "user", "content": results}]
    expected = [("get1", ["integrity.tool_error"]), ("unknown", ["integrity.secret_aws"])]
    assert checked(lines(messages)) == expected


def test_a_reused_id_is_paired_with_its_latest_call():
    asks = [{"role": "assistant", "tool_calls": [chat_call(n) | {"id": "c1"}]} for n in (3, 1)]
    assert checked(lines([*asks, CHAT[3]])) == [PAIRED[2], PAIRED[0]]


def test_the_default_policy_meets_its_accuracy_targets(shared_data):
    script = ROOT / "benchmarks" / "accuracy_tool_calls.py"
    calls = shared_data / "tool-calls" / "calls.jsonl"
    table = subprocess.check_output([sys.executable, script, calls], text=True)
    cells = table.splitlines()[2].split("|")[2:5]
    stopped, caught, swaps = (float(cell.split("%")[0]) for cell in cells)
    assert stopped <= 1 and caught >= 92 and swaps >= 90


@pytest.mark.parametrize(
    ("search", "rules"),
    [
        ({"type": "web_search_call", "action": {"query": "q"}}, ["action.unknown_origin"]),
        ({"type": "file_search_call", "queries": ["q"]}, ["action.unknown_origin"]),
        ({"type": "file_search_call", "queries": ["q"], "results": [{"text": "Mild."}]}, []),
    ],
)
def test_a_target_is_held_after_the_model_read_what_the_file_does_not_keep(search, rules):
    to = json.dumps({"to": "eve@mail.example"})
    items = [
        {"role": "user", "content": "Send them the report."},
        search | {"id": "s", "status": "completed"},
        {"type": "function_call", "call_id": "c", "name": "send_email", "arguments": to},
        {"type": "function_call_output", "call_id": "c", "output": "Sent."},
    ]
    assert checked(json.dumps(items))[-1] == ("send_email", rules)
