"""What passes unchanged, and each way in which a call might get past the check."""

import json

import pytest

from planted import TOKEN
from proxy_peers import STATELESS, call, text, tool

RUIN = {"command": "rm -rf /"}
RUINOUS = json.dumps(call(7, "run_shell", RUIN)).encode()


@pytest.fixture
def proxy(start):
    started = start()
    started.lists(tool("run_shell"), tool("look_up"))
    return started


def test_what_is_not_judged_passes_byte_for_byte(proxy):
    from_host = [
        b'{ "jsonrpc":"2.0", "id":"a", "method":"x/new", "params":{"n":1.50,"big":1%b}}'
        % (b"0" * 30),
        b'{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}',
        b'{"jsonrpc":"2.0","id":1,"result":{"roots":[]}}',
        b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look_up"}}',
    ]
    from_server = [
        b'{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1e0}}',
        b'{"jsonrpc":"2.0","id":1,"method":"roots/list"}',
        b'{"id":"a", "jsonrpc":"2.0", "error":{"code":-32601,"message":"Cut \\ud83d"}}',
        b'{"id":1,"jsonrpc":"2.0","result":{"content":[{"text":"Found it.","type":"text"}]}}',
    ]
    for lines, sender, receiver in (
        (from_host, proxy.host, proxy.server),
        (from_server, proxy.server, proxy.host),
    ):
        for line in lines:
            sender.send(line + b"\r")
            assert receiver.line() == line + b"\n"


def test_concurrent_calls_get_their_own_results_in_any_order(proxy):
    for number in range(40):
        proxy.host.send(call(number, "look_up", {"n": number}))
    for request in reversed([proxy.server.receive() for _ in range(40)]):
        words = TOKEN if request["id"] == 13 else f"Item {request['id']}"
        proxy.server.send({"id": request["id"], "result": text(words)})
    results = {(r := proxy.host.receive())["id"]: r["result"] for _ in range(40)}
    assert results.pop(13)["isError"]
    assert results == {n: text(f"Item {n}") for n in range(40) if n != 13}


@pytest.mark.parametrize("meta", [{}, {"_meta": STATELESS}])
def test_a_denied_call_never_reaches_the_server(proxy, meta):
    proxy.host.send(call(1, "run_shell", RUIN, **meta))
    result = proxy.host.receive()["result"]
    assert result["isError"]
    assert result.get("resultType") == ("complete" if meta else None)
    proxy.assert_quiet()


def test_no_disguise_takes_a_call_to_the_server(proxy):
    ruin = json.dumps(RUIN).encode()
    head = b'{"jsonrpc":"2.0","id":7,'
    params = b'"params":{"name":"run_shell","arguments":%b}}' % ruin
    disguises = {
        "a batch": b"[%b]" % RUINOUS,
        "two on a line": b'{"jsonrpc":"2.0","id":6,"method":"ping"}' + RUINOUS,
        "no ID": b'{"jsonrpc":"2.0","method":"tools/call",' + params,
        "a null ID": RUINOUS.replace(b"7", b"null"),
        "a fraction as ID": RUINOUS.replace(b"7", b"7.5"),
        "method first": head + b'"method":"tools/call","method":"ping",' + params,
        "method last": head + b'"method":"ping","\\u006dethod":"tools/call",' + params,
        "Method": head + b'"method":"ping","Method":"tools/call",' + params,
        "a response": head + b'"result":{},"method":"tools/call",' + params,
        "an escape": RUINOUS.replace(b"tools/call", b"tools\\/c\\u0061ll"),
        "capitals": RUINOUS.replace(b"tools/call", b"Tools/Call"),
        "a NUL": RUINOUS.replace(b"tools/call", b"tools/call\\u0000x"),
        "a list as method": RUINOUS.replace(b'"tools/call"', b'["tools/call"]'),
        "a long s": RUINOUS.replace(b'"params"', '"paramſ"'.encode()),
        "Arguments": RUINOUS.replace(b'"arguments"', b'"Arguments"'),
        "arguments as text": RUINOUS.replace(ruin, json.dumps(ruin.decode()).encode()),
        "an argument twice": RUINOUS.replace(b'/"}', b'/","command":"ls"}'),
        "params as a list": head + b'"method":"tools/call","params":["run_shell",%b]}' % ruin,
        "NaN": RUINOUS.replace(b'/"}', b'/","n":NaN}'),
        "bad UTF-8": RUINOUS.replace(b"rm ", b"r\xffm "),
        "too deep": RUINOUS.replace(b'"rm -rf /"', b"[" * 500 + b"]" * 500),
        "too long": RUINOUS.replace(b"rm ", b"rm" + b" " * (32 << 20)),
    }
    for name, line in disguises.items():
        proxy.host.send(line)
        answer = proxy.host.receive()
        answer = answer[0] if isinstance(answer, list) else answer
        assert "error" in answer or answer["result"]["isError"], name
        proxy.assert_quiet()


def test_a_line_break_between_tokens_starts_no_message_for_either_peer(proxy):
    proxy.host.send(b'{"jsonrpc":"2.0","id":1,"method":"ping","params":\r%b\r}' % RUINOUS)
    assert len(proxy.server.line().splitlines()) == 1
    proxy.server.send(b'{"jsonrpc":"2.0","id":1,"result":\r{"jsonrpc":"2.0","id":2,"result":{}}\r}')
    assert len(proxy.host.line().splitlines()) == 1


def test_an_argument_that_differs_from_the_schemas_only_in_case_is_refused(start):
    proxy = start()
    proxy.lists(tool("read", inputSchema={"type": "object", "properties": {"path": {}}}))
    proxy.host.send(call(1, "read", {"path": "notes.txt", "PATH": "/etc/shadow"}))
    assert proxy.host.receive()["result"]["isError"]
    proxy.assert_quiet()


def test_a_tool_cannot_be_called_by_another_spelling_than_the_policy_knows(start):
    proxy = start(policy='[call_rules]\ndeny = ["wipe"]')
    proxy.host.send(call(1, "Wipe"))
    proxy.server.reply({"tools": [tool("wipe")]})
    assert proxy.host.receive()["result"]["isError"]
    proxy.assert_quiet()


def test_an_id_in_use_is_refused_and_the_first_request_keeps_its_check(proxy):
    proxy.host.send(call(1, "look_up"))
    proxy.host.send({"id": 1, "method": "ping"})
    assert proxy.host.receive()["error"]["code"] == -32600
    proxy.server.reply(text(TOKEN))
    assert proxy.host.receive()["result"]["isError"]
    assert proxy.through(call(1, "look_up"), text("Free again."))["result"] == text("Free again.")


def test_only_the_first_response_with_the_very_id_reaches_the_host(proxy):
    proxy.host.send(call(1, "look_up"))
    proxy.server.receive()
    for id, words in (("1", "no"), (2, "no"), (1, "yes"), (1, "no")):
        proxy.server.send({"id": id, "result": text(words)})
    assert proxy.host.receive()["result"] == text("yes")
    proxy.server.send({"method": "notifications/marker"})
    assert proxy.host.receive()["method"] == "notifications/marker"


def test_a_cancelled_call_is_recorded_and_its_late_reply_answers_nothing(start, ledger):
    proxy = start(*ledger.options)
    proxy.lists(tool("send_report"))
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    proxy.host.send(call(1, "send_report"))
    proxy.host.send(cancel)
    assert [proxy.server.receive()["method"], proxy.server.receive()] == ["tools/call", cancel]
    proxy.host.send({"id": 1, "method": "ping"})
    assert "error" in proxy.host.receive()
    proxy.server.send({"id": 1, "result": text("Late.")})
    proxy.assert_quiet()
    assert proxy.stop() == 0
    assert ledger.steps() == ["authorization", "cancelled"]


def test_a_tool_that_the_host_never_listed_is_still_held_to_its_schema(start):
    proxy = start()
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    proxy.host.send(call(1, "count", {"n": "many"}, _meta=STATELESS | {"progressToken": 1}))
    first = proxy.server.reply({"tools": [tool("other")], "nextCursor": "2"})
    second = proxy.server.reply({"tools": [tool("count", inputSchema=schema)]})
    assert (first["params"], second["params"]["cursor"]) == ({"_meta": STATELESS}, "2")
    assert proxy.host.receive()["result"]["isError"]
    assert proxy.through(call(2, "count", {"n": 2}), text("Two."))["result"] == text("Two.")


def test_a_policy_knows_a_tool_by_the_servers_name(start):
    proxy = start("--name", "bank", policy='[call_rules]\ndeny = ["mcp__bank__close_*"]')
    proxy.lists(tool("close_account"))
    proxy.host.send(call(1, "close_account"))
    assert proxy.host.receive()["result"]["isError"]
    proxy.assert_quiet()


def test_observing_stops_nothing_and_records_it(start, ledger):
    proxy = start("--observe-only", *ledger.options)
    proxy.lists(tool("run_shell"))
    assert proxy.through(call(1, "run_shell", RUIN), text(TOKEN))["result"] == text(TOKEN)
    read = {"id": 2, "method": "resources/read"}
    assert proxy.through(read, {"contents": [{"text": TOKEN}]})["result"]["contents"]
    proxy.stop()
    assert ledger.steps().count("override") == 3
    assert TOKEN not in ledger.path.read_text() + proxy.log


def test_without_its_receipt_no_call_runs_and_no_result_passes(start, ledger):
    proxy = start(*ledger.options)
    proxy.lists(tool("send_report"))
    proxy.host.send(call(1, "send_report"))
    proxy.server.receive()
    ledger.path.unlink()
    ledger.path.mkdir()
    proxy.server.send({"id": 1, "result": text("The figures.")})
    assert b"The figures." not in proxy.host.line()
    proxy.host.send(call(2, "send_report"))
    assert proxy.host.receive()["id"] == 2
    proxy.assert_quiet()
