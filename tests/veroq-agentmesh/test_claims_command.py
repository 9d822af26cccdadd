"""`veroq-agentmesh check`."""

import json
import subprocess

import pytest

from counterfoil_core import SigningKey, verify_ledger
from places import installed
from shield_server import KEY, TEXT, Reply, hosted

LOCAL = ["--source", "report.txt", "--model", "none"]


@pytest.fixture
def check(tmp_path):
    (tmp_path / "report.txt").write_bytes("\ufeffRevenue was $2.1B,\r\nup 12%.\r\n\r\n".encode())
    program = installed("veroq-agentmesh")

    def run(*arguments, text=""):
        line = [program, "check", *arguments]
        return subprocess.run(line, input=text, capture_output=True, text=True, cwd=tmp_path)

    return run


def test_each_claim_is_shown_with_its_verdict_and_evidence(check):
    done = check(*LOCAL, text="Revenue was about $2B. Revenue was down 12%.")
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "supported     Revenue was about $2B.",
        "    report.txt: Revenue was $2.1B, up 12%.",
        "contradicted  Revenue was down 12%.",
        "    report.txt: Revenue was $2.1B, up 12%.",
        "FAILED: 1 of 2 claims contradicted (trust 0.50)",
    ]


def test_a_true_file_passes_and_is_signed(check, tmp_path):
    key = SigningKey.generate()
    key.save(tmp_path / "signing.key")
    signing = ["--ledger", "receipts.jsonl", "--key-file", "signing.key"]
    done = check("report.txt", *LOCAL, *signing, "--json")
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, True)
    assert verify_ledger(tmp_path / "receipts.jsonl", [key.public_key]).records == 1


def test_a_key_in_the_environment_means_hosted_shield(check, shield, monkeypatch):
    monkeypatch.setenv("VEROQ_API_KEY", KEY)
    done = check(text=TEXT)
    assert (done.returncode, "correction: It was $22.1B" in done.stdout) == (1, True)
    shield.script(Reply({}, 401))
    done = check(text=TEXT)
    assert (done.returncode, "HTTP 401" in done.stderr) == (2, True)


def test_a_retry_leaves_the_json_whole(check, shield, monkeypatch):
    monkeypatch.setenv("VEROQ_API_KEY", KEY)
    shield.script(Reply({}, 503), hosted(0.9, "supported"))
    assert json.loads(check("--json", text=TEXT).stdout)["passed"]


def test_control_codes_do_not_reach_the_terminal(check):
    assert "\\x1b[2J" in check(*LOCAL, text="Revenue \x1b[2J fell.").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["report.txt"], "VEROQ_API_KEY"),
        (LOCAL, "no claim"),
        (["absent.txt", *LOCAL], "absent.txt"),
        (["--source", "-"], "standard input"),
        (["report.txt", *LOCAL, "--threshold", "70"], "from 0 to 1"),
    ],
)
def test_a_mistake_exits_2_with_one_line(check, arguments, cause):
    done = check(*arguments)
    [line] = done.stderr.splitlines()
    assert (done.returncode, cause in line) == (2, True)
