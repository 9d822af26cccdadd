"""The hosts run a call when its hook fails in the usual way, so each failure has to be a denial."""

import json
import os
import resource
import subprocess
import sys
from functools import partial

import pytest

from coding_agents.events import HOSTS, Hooked, in_a_process


@pytest.mark.parametrize("host", HOSTS)
def test_a_bad_policy_denies_the_call_withholds_the_result_and_is_named(work, host):
    (work / "policy.toml").write_text("colour = 1")
    agent = Hooked(host, work, "--policy", work / "policy.toml")
    assert agent.shell("ls") == "deny"
    assert "policy.toml" in agent.said and "colour" in agent.said
    assert "unread text" not in agent.printed("unread text")
    assert agent.prompt("Hello")[0] == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--policy", "gone.toml"], "gone.toml"),
        (["--policy", ""], "--policy"),
        (["--ledger", "receipts.jsonl"], "key"),
        (["--key-file", "agent.key"], "--ledger"),
        (["--state", "/dev/null/state"], "state"),
        (["--colour"], "--colour"),
    ],
)
def test_a_bad_option_denies(work, monkeypatch, options, cause):
    monkeypatch.chdir(work)
    agent = Hooked("codex", work, *options)
    assert agent.shell("ls") == "deny"
    assert cause in agent.said


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b'{"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_inp',
        b'{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}}',
        b'{"hook_event_name": "BeforeTool", "session_id": "s", "tool_name": "x"}',
        b"[" * 100_000,
    ],
    ids=range(6),
)
def test_input_that_is_no_event_exits_2_with_a_reason(home, data):
    status, answer, complaint = in_a_process(["claude-code"], data)
    assert (status, answer) == (2, {})
    assert "Counterfoil" in complaint and "Traceback" not in complaint


def test_an_event_that_is_no_business_of_ours_passes(work):
    assert Hooked("claude-code", work).event("Stop") == (0, {}, "")


@pytest.mark.parametrize("module", ["orjson", "msgspec", "tree_sitter", "sqlite3"])
def test_a_dependency_that_cannot_be_imported_denies(work, module):
    (work / f"{module}.py").write_text("print('noise'); raise ImportError('broken')")
    send = partial(in_a_process, env={**os.environ, "PYTHONPATH": str(work)})
    assert Hooked("claude-code", work, send=send).shell("rm -r build && ls") == "deny"


def test_a_disk_that_takes_no_more_denies(work, signed):
    agent = Hooked("claude-code", work, *signed)
    assert agent.shell("touch a") == "pass"
    agent.send = partial(
        in_a_process, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert "unread text" not in agent.printed("unread text")
    assert agent.shell("touch b") == "deny"


def test_a_ledger_that_cannot_be_written_denies(work, signed):
    signed[1].mkdir()
    agent = Hooked("gemini", work, *signed)
    assert agent.shell("touch a") == "deny"
    assert "receipts.jsonl" in agent.said


def test_a_ledger_that_does_not_answer_denies_before_the_host_gives_up(work, signed):
    os.mkfifo(work / "slow.key")
    agent = Hooked("codex", work, *signed[:3], work / "slow.key", "--timeout", 0.3)
    assert agent.shell("touch a") == "deny"
    assert "within 0.3 seconds" in agent.said


def test_the_command_that_setup_writes_denies_when_python_is_gone(home):
    start = [sys.executable, "-m", "correctover_ibex"]
    subprocess.run([*start, "setup", "codex"], check=True, capture_output=True)
    hooks = json.loads((home / ".codex/hooks.json").read_text())["hooks"]
    command = hooks["PreToolUse"][0]["hooks"][0]["command"].replace(sys.executable, f"{home}/gone")
    done = subprocess.run(command, shell=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 2 and b"Counterfoil" in done.stderr


def test_a_hook_that_only_observes_reports_its_failure_and_stops_nothing(work):
    agent = Hooked("codex", work, "--policy", work / "gone.toml", "--observe-only")
    status, answer, _ = agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "ls"})
    assert (status, [*answer]) == (0, ["systemMessage"]) and "gone.toml" in answer["systemMessage"]
