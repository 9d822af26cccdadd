import json
import subprocess
import sys
from pathlib import Path

SERVER = [sys.executable, Path(__file__).with_name("notes_server.py"), "word"]
RELAY = [sys.executable, "-m", "correctover_ibex", "relay", "--"]


def run(command, *requests):
    lines = [json.dumps({"id": n, "method": m, "params": p}) for n, (m, p) in enumerate(requests)]
    return subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, timeout=60
    )


def test_all_but_a_failed_call_passes_byte_for_byte():
    requests = [("tools/list", {}), ("tools/call", {"name": "works"}), ("server/discover", {})]
    assert run([*RELAY, *SERVER], *requests).stdout == run(SERVER, *requests).stdout != ""


def test_a_failure_becomes_a_result_unless_the_host_must_act_on_its_code():
    calls = [{"name": "fails"}, {"name": "refuses"}, {"name": "refuses", "code": -32042}]
    done = run([*RELAY, *SERVER], *(("tools/call", call) for call in calls))
    *results, kept = map(json.loads, done.stdout.splitlines())
    for answer in results:
        first, second = answer["result"]["content"]
        assert first["text"] == "The call failed." and ": word" in second["text"]
        assert "isError" not in answer["result"]
    assert len(results) == 2 and kept["error"] == {"code": -32042, "message": "The call failed."}


def test_a_server_s_status_is_passed_on_and_its_junk_is_not():
    done = run([*RELAY, "sh", "-c", "echo junk; exit 7"])
    assert (done.returncode, done.stdout) == (7, "")
    assert "cannot start /no/server" in run([*RELAY, "/no/server"]).stderr
