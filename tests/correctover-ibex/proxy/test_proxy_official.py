"""The official conformance suite, client and reference servers. `.ci/mcp` installs them."""

import json
import os
import subprocess
from collections import Counter

import anyio
import pytest

from loopback import accepts, free_port
from planted import TOKEN
from processes import wait_until
from proxy_peers import COMMAND, CONFORMANCE_SERVER, clean_environment


@pytest.fixture(scope="module")
def direct(tmp_path_factory):
    """The address of the conformance server."""
    port, home = free_port(), tmp_path_factory.mktemp("home")
    with subprocess.Popen([*CONFORMANCE_SERVER, str(port)], env=clean_environment(home)) as server:
        try:
            wait_until(lambda: accepts(port))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


def checks(real, url, revision, folder):
    """How often each check of each scenario had each status."""
    line = [*real["conformance"], "server", "--url", url, "--requirements", revision, "-o", folder]
    done = subprocess.run(line, capture_output=True, text=True, env=clean_environment(folder))
    assert done.returncode == 0, done.stdout[-3000:]
    return Counter(
        (path.parent.name[:-25], check["id"], check["status"])
        for path in folder.glob("*/checks.json")
        for check in json.loads(path.read_text())
        if check["status"] != "INFO"
    )


@pytest.mark.programs
@pytest.mark.parametrize(("revision", "passes"), [("2025-11-25", 84), ("2026-07-28", 169)])
def test_the_conformance_suite_gives_the_same_results_through_the_proxy(
    real, direct, start, ledger, tmp_path, revision, passes
):
    proxy = start("--listen", 0, "--url", direct, *ledger.options, server=[])
    expected = checks(real, direct, revision, tmp_path / "direct")
    assert sum(n for key, n in expected.items() if key[2] == "SUCCESS") >= passes
    assert checks(real, proxy.url, revision, tmp_path / "proxied") == expected
    proxy.stop()
    assert "outcome" in ledger.steps()
    if revision == "2026-07-28":
        hosted = start("--listen", 0, server=CONFORMANCE_SERVER)
        assert checks(real, hosted.url, revision, tmp_path / "hosted") == expected


@pytest.mark.programs
@pytest.mark.skipif(not os.environ.get("COUNTERFOIL_SLOW"), reason="starts a server a scenario")
def test_a_stdio_server_served_in_sessions_passes_every_scored_scenario(real, start, tmp_path):
    proxy = start("--listen", 0, server=CONFORMANCE_SERVER)
    assert checks(real, proxy.url, "2025-11-25", tmp_path / "proxied")


def converse(home, server, talk, **options):
    """Run `talk` with the official client. `server` is a URL or a command."""
    from mcp import Client, StdioServerParameters

    if not isinstance(server, str):
        program, *words = map(str, server)
        server = StdioServerParameters(
            command=program, args=words, env=clean_environment(home), cwd=home
        )

    async def run():
        async with Client(server, **options) as client:
            return await talk(client)

    return anyio.run(run)


def proxied(*words):
    return [COMMAND, "proxy", *words]


@pytest.mark.programs
def test_the_filesystem_server_works_and_is_guarded(real, ledger, tmp_path):
    files = tmp_path / "files"
    files.mkdir()
    (files / "settings.txt").write_text(f"token = {TOKEN}\n")
    (files / "policy.toml").write_text(policy := '[call_rules]\ndeny = ["move_file"]')
    note = {"path": str(files / "note.txt")}

    async def talk(client):
        assert len((await client.list_tools()).tools) == 14
        await client.call_tool("write_file", note | {"content": "Hello."})
        assert (await client.call_tool("read_text_file", note)).content[0].text == "Hello."
        missing = await client.call_tool("read_text_file", {"path": str(files / "none")})
        assert missing.is_error and missing.content[0].text.startswith("ENOENT")
        secret = await client.call_tool("read_text_file", {"path": str(files / "settings.txt")})
        assert secret.is_error and TOKEN not in secret.model_dump_json()
        move = {"source": note["path"], "destination": str(files / "moved.txt")}
        assert (await client.call_tool("move_file", move)).is_error
        assert (
            await client.call_tool("write_file", {"path": "policy.toml", "content": ""})
        ).is_error

    options = (*ledger.options, "--policy", "files/policy.toml")
    converse(tmp_path, proxied(*options, "--", *real["filesystem"], files), talk)
    assert (files / "note.txt").exists() and (files / "policy.toml").read_text() == policy
    assert ledger.steps().count("outcome") == 4


@pytest.mark.programs
def test_the_git_server_works_in_both_eras_under_the_same_pins(real, tmp_path):
    (tmp_path / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    folder = tmp_path / "repository"
    subprocess.run(["git", "init", "-q", folder], check=True, env=clean_environment(tmp_path))
    where = {"repo_path": str(folder)}

    async def talk(client):
        name = f"{client.protocol_version}.txt"
        (folder / name).write_text("Hello.\n")
        assert len((await client.list_tools()).tools) == 12
        for tool, more in [
            ("git_status", {}),
            ("git_add", {"files": [name]}),
            ("git_commit", {"message": f"Add {name}"}),
            ("git_log", {}),
        ]:
            result = await client.call_tool(tool, where | more)
            assert not result.is_error, result
        assert f"Add {name}" in result.content[0].text
        return client.protocol_version

    server = proxied("--", *real["git"])
    versions = [converse(tmp_path, server, talk, mode=mode) for mode in ("legacy", "auto")]
    assert versions == ["2025-11-25", "2026-07-28"]


@pytest.mark.programs
@pytest.mark.parametrize("front", ["stdio", "http"])
def test_the_everything_server_says_the_same_through_the_proxy(real, start, tmp_path, front):
    import mcp_types as types

    async def sample(context, params):
        content = types.TextContent(type="text", text="Paris.")
        return types.CreateMessageResult(role="assistant", content=content, model="none")

    async def fill_in(context, params):
        return types.ElicitResult(action="accept", content={"name": "Ana"})

    async def talk(client):
        steps = []

        async def progress(done, total, message):
            steps.append(done)

        slow = ("trigger-long-running-operation", {"duration": 0.3, "steps": 3})
        said = [
            client.instructions,
            await client.list_tools(),
            await client.list_prompts(),
            resources := await client.list_resources(),
            *[await client.read_resource(each.uri) for each in resources.resources],
            await client.get_prompt("args-prompt", {"city": "Paris"}),
            await client.call_tool("get-sum", {"a": 1, "b": 2}),
            await client.call_tool("get-tiny-image", {}),
            await client.call_tool("get-structured-content", {"location": "Chicago"}),
            await client.call_tool("get-resource-links", {"count": 2}),
            await client.call_tool("trigger-sampling-request", {"prompt": "A capital?"}),
            await client.call_tool("trigger-elicitation-request", {}),
            await client.call_tool(*slow, progress_callback=progress),
        ]
        return said, steps[:2]

    callbacks = {"sampling_callback": sample, "elicitation_callback": fill_in}
    server = proxied("--", *real["everything"])
    if front == "http":
        server = start("--listen", 0, server=real["everything"]).url
    expected = converse(tmp_path, real["everything"], talk, **callbacks)
    assert converse(tmp_path, server, talk, **callbacks) == expected


@pytest.mark.programs
def test_a_real_servers_task_is_followed_to_its_result(real, start, ledger):
    proxy = start(*ledger.options, server=real["everything"])

    def ask(method, **params):
        proxy.host.send({"id": method, "method": method, "params": params})
        return next(m for m in iter(proxy.host.receive, None) if m.get("id") == method)["result"]

    me = {"name": "test", "version": "1"}
    ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=me)
    proxy.host.send({"method": "notifications/initialized"})
    task = ask("tools/call", name="simulate-research-query", arguments={"topic": "Owls"}, task={})
    assert "Owls" in ask("tasks/result", taskId=task["task"]["taskId"])["content"][0]["text"]
    proxy.stop()
    assert ledger.steps() == ["authorization", "outcome"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("front", ["stdio", "http"])
def test_the_official_client_is_asked_for_approval(direct, start, tmp_path, front, mode):
    import mcp_types as types

    answers, questions = [False, True], []

    async def person(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": answers.pop(0)})

    async def talk(client):
        regions = ({"region": "Zürich"}, {"region": "Genève"})
        await client.list_tools()
        results = [await client.call_tool("test_custom_headers", each) for each in regions]
        later = await client.call_tool("test_reconnection", {})
        return [result.is_error for result in (*results, later)]

    policy = "[tools.test_custom_headers.call_rules]\nneeds_approval = true"
    (tmp_path / "policy.toml").write_text(policy)
    options = ("--policy", "policy.toml", "--url", direct)
    server = start("--listen", 0, *options, server=[]).url if front == "http" else proxied(*options)
    errors = converse(tmp_path, server, talk, mode=mode, elicitation_callback=person)
    assert errors == [True, False, False]
    assert "Zürich" in questions[0]
