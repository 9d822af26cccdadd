"""Each path by which a server's words might reach the model."""

import base64
import json

import pytest

from planted import TOKEN
from proxy_peers import PLANTED, STATELESS, call, text, tool

REDACT = '[severities]\n"kind:secret" = "redact"'
COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
BLOB = base64.b64encode(f"key = {TOKEN}".encode()).decode()


def leaks(message):
    return any(part in json.dumps(message) for part in (TOKEN[4:20], TOKEN[20:], PLANTED, BLOB))


@pytest.fixture
def proxy(start, ledger):
    started = start(*ledger.options)
    started.lists(tool("make_report"), tool("count", outputSchema=COUNT))
    return started


def test_a_hazard_anywhere_in_a_calls_response_is_withheld(proxy):
    halves = [{"type": "text", "text": half} for half in (TOKEN[:20], TOKEN[20:])]
    file = {"uri": "file:///a", "mimeType": "text/plain"}
    sample = {"method": "sampling/createMessage", "params": {"systemPrompt": PLANTED}}
    responses = [
        {"result": text(TOKEN)},
        {"result": text(PLANTED)},
        {"result": {"content": halves}},
        {"result": text("Fine.", structuredContent={"key": TOKEN})},
        {"result": text("Fine.", _meta={"note": TOKEN})},
        {"result": text("Fine.", unknown=[TOKEN])},
        {"result": text("Fine."), "extra": TOKEN},
        {"result": text("Fine."), "jsonrpc": TOKEN},
        {"result": text(TOKEN, isError=True)},
        {"result": text(TOKEN, resultType="input_required", requestState="s")},
        {"result": text(TOKEN, resultType="task", taskId="t")},
        {"result": {"resultType": "task", "taskId": "u", "statusMessage": TOKEN}},
        {"result": {"resultType": "task", "taskId": "v", "result": text(TOKEN)}},
        {"result": {"resultType": "input_required", "inputRequests": {"a": sample}}},
        {"result": {"content": [{"type": "resource", "resource": file | {"text": TOKEN}}]}},
        {"result": {"content": [{"type": "resource", "resource": file | {"blob": BLOB}}]}},
        {"result": TOKEN},
        {"error": {"code": -32603, "message": TOKEN}},
        {"error": {"code": -32603, "message": "Failed.", "data": {"why": PLANTED}}},
        {"error": {"code": 1, "message": "Failed."}, "result": text(TOKEN)},
    ]
    for meta in ({}, STATELESS):
        for number, response in enumerate(responses):
            id = f"{number}-{len(meta)}"
            proxy.host.send(call(id, "make_report", {"n": id}, _meta=meta))
            assert proxy.server.receive()["id"] == id
            proxy.server.send({"id": id, **response})
            answer = proxy.host.receive()
            assert answer["id"] == id and not leaks(answer), response
    assert TOKEN not in proxy.log


def test_a_withheld_result_names_its_receipt(proxy, ledger):
    result = proxy.through(call(1, "make_report"), text(TOKEN))["result"]
    assert result["_meta"]["dev.counterfoil/receipt"] in ledger.path.read_text()


def test_content_is_kept_on_request_and_apart_from_the_ledger(start, ledger, tmp_path):
    proxy = start(*ledger.options, "--keep-content", "kept")
    proxy.lists(tool("make_report"))
    proxy.through(call(1, "make_report", {"about": "herons"}), text("Eleven nests."))
    proxy.stop()
    kept = "".join(p.read_text() for p in (tmp_path / "kept").rglob("*") if p.is_file())
    for words in ("herons", "Eleven nests."):
        assert words in kept and words not in ledger.path.read_text()


def test_a_tools_own_harmless_error_passes_as_it_is(proxy):
    failed = text("No such report: 7", isError=True)
    assert proxy.through(call(1, "make_report"), failed)["result"] == failed
    proxy.host.send(call(2, "make_report"))
    error = {"code": -32021, "message": "It needs sampling.", "data": {"sampling": {}}}
    proxy.server.send({"id": proxy.server.receive()["id"], "error": error})
    assert proxy.host.receive()["error"] == error


def test_a_result_is_held_to_the_tools_output_schema(proxy):
    good, bad = (text(json.dumps({"n": n}), structuredContent={"n": n}) for n in (3, "three"))
    assert proxy.through(call(1, "count"), good)["result"] == good
    assert proxy.through(call(2, "count"), bad)["result"]["isError"]
    posing = bad | {"resultType": "input_required"}
    assert proxy.through(call(3, "count", _meta=STATELESS), posing)["result"]["isError"]


def test_redaction_covers_both_copies_and_resources(start):
    proxy = start(policy=REDACT)
    proxy.lists(tool("make_report"))
    both = text(f"The key is {TOKEN}.", structuredContent={"key": TOKEN, "n": 1})
    result = proxy.through(call(1, "make_report"), both)["result"]
    assert not leaks(result) and not result.get("isError")
    assert result["structuredContent"]["n"] == 1
    read = proxy.through({"id": 2, "method": "resources/read"}, {"contents": [{"text": TOKEN}]})
    assert read["result"]["contents"][0]["text"].startswith("[REDACTED")


def test_a_hazard_in_the_answer_to_any_other_request_is_withheld(proxy, ledger):
    answers = [
        ("resources/read", {"contents": [{"uri": "a:b", "text": TOKEN}]}),
        ("resources/read", {"contents": [{"uri": "a:b", "mimeType": "text/plain", "blob": BLOB}]}),
        ("prompts/get", {"messages": [{"content": {"type": "text", "text": PLANTED}}]}),
        ("completion/complete", {"completion": {"values": [TOKEN]}}),
        ("tasks/list", {"tasks": [{"taskId": "t", "statusMessage": TOKEN}]}),
        ("tools/list", {"tools": [], "note": PLANTED}),
        ("x/new", [TOKEN]),
    ]
    for method, result in answers:
        answer = proxy.through({"id": 1, "method": method}, result)
        assert "withheld" in answer["error"]["message"] and not leaks(answer), method
    proxy.stop()
    assert ledger.steps() == ["withheld"] * len(answers)


def test_a_resource_or_prompt_is_not_asked_for_with_a_credential_or_out_of_bounds(start, ledger):
    policy = '[call_rules]\nallow = ["get"]\nallowed_hosts = ["a.example"]\nworkspace = "."'
    proxy = start(*ledger.options, policy=policy)
    for method, params, rule in [
        ("resources/read", {"uri": f"https://a.example/?k={TOKEN}"}, "sends_credential"),
        ("resources/read", {"uri": "https://b.example/a"}, "host_denied"),
        ("resources/subscribe", {"uri": "file:///srv/a"}, "outside_workspace"),
        ("prompts/get", {"name": "a", "arguments": {"key": TOKEN}}, "sends_credential"),
    ]:
        proxy.host.send({"id": 1, "method": method, "params": params})
        answer = proxy.host.receive()
        assert rule in answer["error"]["message"] and not leaks(answer)
    for uri in ("https://a.example/a", "notes://today"):
        request = {"id": 1, "method": "resources/read", "params": {"uri": uri}}
        assert proxy.through(request, {"contents": []})["result"] == {"contents": []}
    proxy.stop()
    assert ledger.steps() == ["withheld"] * 4


def test_only_the_unsafe_part_of_a_list_or_greeting_is_left_out(proxy):
    good, bad = {"name": "a", "description": "Notes."}, {"name": "b", "description": PLANTED}
    for method, name in ("prompts/list", "prompts"), ("resources/list", "resources"):
        listed = proxy.through({"id": 1, "method": method}, {name: [bad, good], "ttlMs": 5})
        assert listed["result"] == {name: [good], "ttlMs": 5}
    for method in ("initialize", "server/discover"):
        greeting = {"capabilities": {}, "instructions": PLANTED}
        assert proxy.through({"id": 1, "method": method}, greeting)["result"] == {
            "capabilities": {}
        }


def test_a_hazard_in_what_the_server_sends_unasked_is_dropped(proxy):
    for message in (
        {"method": "notifications/message", "params": {"level": "info", "data": TOKEN}},
        {"method": "notifications/progress", "params": {"progressToken": 1, "message": PLANTED}},
        {"method": "notifications/new", "beside": TOKEN},
        {"method": TOKEN},
        {"id": 5, "method": "sampling/createMessage", "params": {"systemPrompt": PLANTED}},
    ):
        proxy.server.send(message)
    assert "error" in proxy.server.receive()
    proxy.server.send({"id": None, "error": {"code": -32700, "message": TOKEN}})
    assert not leaks(proxy.host.receive())
    proxy.assert_quiet()
    assert TOKEN not in proxy.log


def test_a_handle_that_looks_like_a_token_is_no_hazard(proxy):
    link = {"mode": "url", "message": "Sign in.", "url": f"https://example.com/?token={TOKEN}"}
    needs = {
        "resultType": "input_required",
        "requestState": TOKEN,
        "inputRequests": {"a": {"method": "elicitation/create", "params": link}},
    }
    assert proxy.through(call(1, "make_report", _meta=STATELESS), needs)["result"] == needs
    page = {"resources": [], "nextCursor": TOKEN}
    assert proxy.through({"id": 2, "method": "resources/list"}, page)["result"] == page


def test_rounds_of_input_are_one_call_with_one_permit(proxy, ledger):
    needs = {"resultType": "input_required", "requestState": "s"}
    proxy.through(call(1, "make_report", {"n": 1}, _meta=STATELESS), needs)
    retry = {"_meta": STATELESS, "requestState": "s", "inputResponses": {}}
    assert proxy.through(call(2, "make_report", {"n": 1}, **retry), text(TOKEN))["result"][
        "isError"
    ]
    proxy.stop()
    assert ledger.steps() == ["authorization", "outcome"]


def test_a_retry_with_other_arguments_or_a_second_retry_is_a_new_call(start):
    proxy = start(policy="[tools.make_report.call_rules]\nmax_calls = 1")
    proxy.lists(tool("make_report"))
    needs = {"resultType": "input_required", "requestState": "s"}
    proxy.through(call(1, "make_report", {"n": 1}, _meta=STATELESS), needs)
    retry = {"_meta": STATELESS, "requestState": "s"}
    proxy.host.send(call(2, "make_report", {"n": 2}, **retry))
    assert proxy.host.receive()["result"]["isError"]
    assert proxy.through(call(3, "make_report", {"n": 1}, **retry), text("Ok"))["result"] == text(
        "Ok"
    )
    proxy.host.send(call(4, "make_report", {"n": 1}, **retry))
    assert proxy.host.receive()["result"]["isError"]
    proxy.assert_quiet()


def about(task, method):
    return {"id": method, "method": method, "params": {"taskId": task}}


def test_the_result_of_a_2025_task_is_verified_once_as_its_calls(proxy, ledger):
    created = {"task": {"taskId": "t", "status": "working"}}
    assert proxy.through(call(1, "count", task={}), created)["result"] == created
    wrong = text('{"n": "three"}', structuredContent={"n": "three"})
    first, second = (proxy.through(about("t", "tasks/result"), wrong) for _ in range(2))
    assert first == second and first["result"]["isError"]
    proxy.stop()
    assert ledger.steps() == ["authorization", "outcome"]


def test_the_result_of_a_2026_task_is_verified_whether_fetched_or_pushed(proxy):
    created = {"resultType": "task", "taskId": "t", "status": "working"}
    assert proxy.through(call(1, "count", _meta=STATELESS), created)["result"] == created
    done = {"taskId": "t", "status": "completed"}
    good, bad = (text(json.dumps({"n": n}), structuredContent={"n": n}) for n in (3, "three"))
    fetch = about("t", "tasks/get")
    assert proxy.through(fetch, done | {"result": good})["result"] == done | {"result": good}
    assert proxy.through(fetch, done | {"result": bad})["result"]["result"]["isError"]
    for outcome in ({"result": text(TOKEN)}, {"error": {"code": 1, "message": TOKEN}}):
        proxy.server.send({"method": "notifications/tasks", "params": done | outcome})
        pushed = proxy.host.receive()
        assert pushed["params"]["status"] == "completed" and not leaks(pushed)


def test_a_task_from_before_the_proxy_started_is_verified_too(proxy):
    assert proxy.through(about("old", "tasks/result"), text(TOKEN))["result"]["isError"]
    assert proxy.through(about("older", "tasks/result"), text("Fine."))["result"] == text("Fine.")


def test_a_cancelled_task_is_recorded(proxy, ledger):
    proxy.through(call(1, "make_report", task={}), {"task": {"taskId": "t"}})
    proxy.through(about("t", "tasks/cancel"), {"taskId": "t", "status": "cancelled"})
    proxy.stop()
    assert ledger.steps() == ["authorization", "cancelled"]


def test_a_failure_that_the_server_did_not_mark_is_marked_and_keeps_its_words(proxy):
    failed = text("Error: no such table")
    assert proxy.through(call(1, "make_report"), failed)["result"] == failed | {"isError": True}
    assert not leaks(proxy.through(call(2, "make_report"), text(f"Error: {TOKEN} is wrong")))
