"""`setup` on a host's list of MCP servers."""

import json
import os
import re
from subprocess import PIPE, Popen

import pytest

from coding_agents.setting_up import put, setup
from loopback import HttpServer, QuietHandler
from planted import TOKEN

ANSWER = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"%s"}]}}'


SERVERS = {
    "mcpServers": {
        "git": {"command": "uvx", "args": ["mcp-server-git", "--", "x"], "env": {"T": "hunter2"}},
        "bare": {"command": "notes-server"},
        "remote": {"url": "https://example.com/mcp"},
    }
}


def reply_of(server):
    command = [server["command"], *server["args"]]
    call = {"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": "a:b"}}
    environment = os.environ | server.get("env", {})
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment) as proxy:
        print(json.dumps(call), file=proxy.stdin, flush=True)
        return proxy.stdout.readline()


def test_a_wrapped_server_is_started_and_guarded(home):
    server = {"command": "sh", "args": ["-c", 'read line; echo "$0"; read line', ANSWER % TOKEN]}
    path = put(home / "mcp.json", json.dumps({"servers": {"notes": server}}))
    setup("mcp", "--settings", path)
    reply = reply_of(json.loads(path.read_text())["servers"]["notes"])
    assert "secret_code_host" in reply and TOKEN not in reply
    assert '"run_id":"mcp"' in (home / ".counterfoil/receipts.jsonl").read_text()


def test_servers_are_wrapped_once_and_unwrapped(home):
    path = put(home / ".cursor/mcp.json", json.dumps(SERVERS, indent=2))
    result = setup("cursor")
    assert "remote is reached by URL" in result.output and "hunter2" not in result.output
    assert "Nothing to change" in setup("cursor").output
    git = json.loads(path.read_text())["mcpServers"]["git"]
    assert git["args"][-7:] == ["--name", "git", "--", "uvx", "mcp-server-git", "--", "x"]
    assert git["args"].count("proxy") == 1 and git["env"] == {"T": "hunter2"}
    setup("mcp", "--settings", path, "--undo")
    assert path.read_text() == json.dumps(SERVERS, indent=2)


def test_a_server_at_a_url_is_guarded_and_gets_its_header_by_the_environment(home):
    class Server(QuietHandler):
        def do_POST(self):
            self.read_body()
            seen.append(self.headers["Authorization"])
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write((ANSWER % TOKEN).encode())

    seen = []
    with HttpServer(Server) as server:
        entry = {"type": "http", "url": f"{server.url}/mcp"}
        entry |= {"headers": {"Authorization": "Bearer hunter2"}, "env": {"LANG": "C"}}
        path = put(home / "mcp.json", json.dumps({"servers": {"notes": entry}}, indent=2))
        assert "hunter2" not in setup("mcp", "--settings", path).output
        assert "Nothing to change" in setup("mcp", "--settings", path).output
        wrapped = json.loads(path.read_text())["servers"]["notes"]
        assert wrapped["type"] == "stdio" and "hunter2" not in str(wrapped["args"])
        assert "secret_code_host" in reply_of(wrapped) and seen == ["Bearer hunter2"]
    setup("mcp", "--settings", path, "--undo")
    assert json.loads(path.read_text()) == {"servers": {"notes": entry}}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"url": "https://example.com/mcp", "headers": {"X-Team": "a"}}, "log in"),
        ({"url": "http://localhost/mcp", "auth": {"CLIENT_ID": "a"}}, "log in"),
        ({"url": "http://localhost/sse"}, "Streamable"),
        ({"url": "http://localhost/mcp?key=hunter2"}, "secret"),
        ({"serverUrl": "http://localhost/mcp"}, "unknown"),
    ],
)
def test_a_server_that_might_not_work_behind_the_proxy_is_named_and_left(home, entry, cause):
    path = put(home / "mcp.json", json.dumps({"servers": {"a": {"command": "a"}, "b": entry}}))
    assert re.search(f"b is reached by URL.*{cause}", setup("mcp", "--settings", path).output)
    assert json.loads(path.read_text())["servers"]["b"] == entry


@pytest.mark.parametrize("options", [["--policy", "strict.toml", "--", "x"], ["--url", "http://a"]])
def test_a_proxy_that_the_user_added_keeps_its_options(home, options):
    theirs = {"command": "correctover-ibex", "args": ["proxy", *options]}
    path = put(home / ".cursor/mcp.json", text := json.dumps({"mcpServers": {"pay": theirs}}))
    for words in ([], ["--undo"]):
        assert "pay has a proxy" in setup("cursor", *words).output
        assert path.read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        '{"servers": {"a": {"command": "x", "args": ["y,]",],},},}',
        '{\n  "servers": {\n    "a": {\n      "command": "x", // mine,\n    },\n  },\n}\n',
    ],
)
def test_a_list_of_servers_may_have_last_commas(home, text):
    path = put(home / "mcp.json", text)
    assert "starts through the proxy" in setup("mcp", "--settings", path).output
    assert "Nothing to change" in setup("mcp", "--settings", path).output
    setup("mcp", "--settings", path, "--undo")
    assert path.read_text() == text.replace('",]', '"]')
