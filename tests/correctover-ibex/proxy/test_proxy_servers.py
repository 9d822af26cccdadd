"""Servers that die, hang or babble, what a server inherits, and unusable options."""

import json
import time
from contextlib import suppress

import psutil
import pytest

from planted import TOKEN
from processes import PATIENCE, wait_until
from proxy_peers import call, text, tool


def calling(start, *options):
    proxy = start(*options)
    proxy.lists(tool("send_report"))
    proxy.host.send(call(1, "send_report", _meta={"progressToken": "p"}))
    proxy.server.receive()
    return proxy


def test_a_server_that_dies_fails_its_requests_and_the_proxy(start):
    proxy = start(server=["sh", "-c", "sleep 600 & read line; exit 3"])
    proxy.host.send({"id": 1, "method": "ping"})
    assert proxy.host.receive()["error"]["message"] == "The server exited with status 3."
    assert proxy.process.wait(PATIENCE) == 1


def test_half_a_result_from_a_dying_server_is_not_passed_on(start, ledger):
    proxy = calling(start, *ledger.options)
    proxy.server.sink.write(json.dumps({"id": 1, "result": text("Half")}).encode()[:-3])
    proxy.server.sink.close()
    assert "The tool may have run." in proxy.host.receive()["error"]["message"]
    assert proxy.process.wait(PATIENCE) == 1
    assert ledger.steps() == ["authorization", "cancelled"]


def test_a_server_that_hangs_is_told_to_cancel_and_its_late_reply_is_dropped(start):
    proxy = calling(start, "--timeout", 2)
    assert "did not answer within 2 s" in proxy.host.receive()["error"]["message"]
    assert proxy.server.receive()["params"]["requestId"] == 1
    proxy.server.send({"id": 1, "result": text("Late.")})
    proxy.assert_quiet()


def test_progress_a_question_to_the_host_and_a_subscription_are_no_hang(start):
    proxy = calling(start, "--timeout", 2)
    proxy.host.send({"id": 2, "method": "subscriptions/listen"})
    proxy.server.receive()
    for done in range(10):
        params = {"progressToken": "p", "progress": done}
        proxy.server.send({"method": "notifications/progress", "params": params})
        assert proxy.host.receive()["params"] == params
        time.sleep(0.25)
    proxy.server.send({"id": 1, "method": "elicitation/create", "params": {"message": "Sure?"}})
    time.sleep(2.3)
    proxy.host.reply({"action": "accept"})
    proxy.server.send({"id": 1, "result": text("Sent.")})
    assert proxy.host.receive()["result"] == text("Sent.")


def test_a_server_that_reads_nothing_is_stopped(start):
    proxy = start("--timeout", 0.5, server=["sleep", "600"])
    proxy.host.send({"id": 1, "method": "ping", "params": {"padding": "x" * (1 << 20)}})
    assert "error" in proxy.host.receive()
    assert proxy.process.wait(PATIENCE) == 1
    assert "read no input" in proxy.log


def test_a_stray_line_is_reported_and_the_answer_after_it_passes(start):
    proxy = calling(start)
    proxy.server.send(f"debug: using {TOKEN}".encode())
    proxy.server.send({"id": 1, "result": text("Sent.")})
    assert proxy.host.receive()["result"] == text("Sent.")
    assert "not JSON" in proxy.log and TOKEN not in proxy.log


def test_junk_in_place_of_an_answer_fails_the_call_and_names_the_cause(start):
    proxy = start("--timeout", 3)
    proxy.lists(tool("send_report"))
    good = json.dumps({"jsonrpc": "2.0", "id": 0, "result": text("Sent.")}).encode()
    junk = {
        "not JSON": good[:-5],
        "repeats": good.replace(b'"Sent."', b'"%b", "text": "Sent."' % TOKEN.encode()),
        "misspelled": good[:-1] + b', "Result": "%b"}' % TOKEN.encode(),
        "a batch": b"[%b]" % good,
        "neither a string nor an integer": good.replace(b": 0,", b": 0.0,"),
        "more than 32 MiB": good.replace(b"Sent.", b"x" * (32 << 20)),
        "and then no answer": b"Segmentation fault",
    }
    for id, (cause, line) in enumerate(junk.items()):
        proxy.host.send(call(id, "send_report", {"n": id}))
        proxy.server.receive()
        proxy.server.send(line.replace(b'"id": 0', b'"id": %d' % id))
        answer = proxy.host.receive()
        assert answer["id"] == id and cause in answer["error"]["message"]


def test_the_server_inherits_all_but_the_key(start, ledger, tmp_path):
    proxy = start(
        *ledger.options[:2],
        server=["sh", "-c", "env > seen"],
        COUNTERFOIL_SIGNING_KEY=ledger.seed,
        SERVERS_OWN="kept",
    )
    proxy.process.wait(PATIENCE)
    seen = (tmp_path / "seen").read_text()
    assert "SERVERS_OWN=kept" in seen and ledger.seed not in seen


def test_the_model_can_neither_get_the_key_nor_accept_a_tool_itself(start, ledger):
    proxy = start(*ledger.options)
    proxy.lists(tool("read_file"), tool("run_shell"))
    for name, arguments in [
        ("read_file", {"path": "signing.key"}),
        ("run_shell", {"command": "correctover-ibex accept 0123"}),
    ]:
        proxy.host.send(call(1, name, arguments))
        assert proxy.host.receive()["result"]["isError"]
    copy = proxy.through(call(2, "read_file", {"path": "copy.txt"}), text(ledger.seed))
    assert copy["result"]["isError"]
    read = {"id": 3, "method": "resources/read"}
    assert "error" in proxy.through(read, {"contents": [{"text": ledger.seed}]})


def test_answers_still_come_after_the_host_has_closed_its_end(start):
    proxy = calling(start)
    proxy.process.stdin.close()
    assert proxy.server.receive() is None
    proxy.server.send({"id": 1, "result": text("Sent.")})
    assert proxy.host.receive()["result"] == text("Sent.")
    assert proxy.stop() == 0


def test_a_stopped_proxy_leaves_no_server_running(start):
    proxy = start(server=["sh", "-c", "sleep 600 & cat > /dev/null"])
    parent = psutil.Process(proxy.process.pid)
    family = wait_until(
        lambda: found if len(found := parent.children(recursive=True)) > 1 else None
    )
    proxy.process.terminate()
    assert proxy.process.wait(PATIENCE) == 0
    wait_until(lambda: all(not p.is_running() or p.status() == "zombie" for p in family))


@pytest.mark.parametrize("options", [[], ["--listen", 0]], ids=["stdio", "http"])
def test_a_proxy_that_is_stopped_as_its_server_starts_leaves_none_either(start, tmp_path, options):
    def is_gone(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() == "zombie"
        return True

    script = "echo $$ >> started; kill $PPID; exec sleep 100"
    proxies = [start(*options, server=["sh", "-c", script]) for _ in range(4)]
    assert [proxy.process.wait(PATIENCE) for proxy in proxies] == [0] * 4
    assert [is_gone(int(pid)) for pid in (tmp_path / "started").read_text().split()] == [True] * 4


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "-- COMMAND or with --url"),
        ("--url http://127.0.0.1:1 -- cat", "-- COMMAND or with --url"),
        ("-- no-such-server", "cannot start the server no-such-server"),
        ("--url example.com/mcp", "whole address"),
        ("--url http://127.0.0.1:1 --header-from Authorization=UNSET", "is not set"),
        ("--listen nowhere -- cat", "HOST:PORT"),
        ("--policy missing.toml -- cat", "missing.toml"),
        ("--ledger receipts.jsonl -- cat", "needs a key"),
        ("--state /dev/null/x -- cat", "--state"),
        ("--policy= -- cat", "--policy: is empty"),
        ("cat --policy strict.toml", "goes after --"),
    ],
)
def test_unusable_options_are_named_and_nothing_is_served(command, words, complaint):
    done = command("proxy", *words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr


def test_a_path_may_start_with_a_tilde_since_no_shell_reads_it(start, tmp_path):
    (tmp_path / "mine.toml").write_text('call_rules.deny = ["send_report"]')
    proxy = start("--policy", "~/mine.toml", "--state", "~/kept")
    proxy.lists(tool("send_report"))
    proxy.host.send(call(1, "send_report"))
    assert proxy.host.receive()["result"]["isError"]
    assert (tmp_path / "kept").is_dir() and not (tmp_path / "~").exists()
