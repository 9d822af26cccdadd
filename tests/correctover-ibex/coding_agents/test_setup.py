import json
import re
import stat
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from coding_agents.setting_up import put, setup
from correctover_ibex import CorrectoverIbexConfig, CorrectoverIbexVerifier
from counterfoil_core import InputError, verify_ledger

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
USUAL = {"model": "größer", "hooks": {"PreToolUse": [THEIRS], "BeforeTool": [THEIRS]}, "n": 1.50}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("host", FILES)
def test_one_command_makes_a_key_a_ledger_a_policy_and_the_hooks(home, host):
    said = setup(host).output
    own = home / ".counterfoil"
    assert verify_ledger(own / "receipts.jsonl", own / "signing.pub").ok
    assert stat.S_IMODE((own / "signing.key").stat().st_mode) == 0o600
    assert (own / "signing.key").read_text().strip() not in said
    for event, groups in json.loads((home / FILES[host]).read_text())["hooks"].items():
        assert f"+ hooks.{event}" in said
        assert groups[0]["hooks"][0]["command"] in said


@pytest.mark.parametrize("host", FILES)
def test_a_second_run_and_a_dry_run_change_nothing(home, host):
    assert "Would change" in setup(host, "--dry-run").output
    assert list(home.iterdir()) == []
    setup(host)
    before = snapshot(home)
    assert "Nothing to change" in setup(host).output
    assert snapshot(home) == before


@pytest.mark.parametrize("host", FILES)
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(USUAL),
        json.dumps(USUAL, indent=4, ensure_ascii=False) + "\n",
        json.dumps(USUAL, indent="\t").replace("\n", "\r\n"),
        '{\n  "n": 1.50,\n  "big": 12345678901234567890123, "url": "http://x/*y*/"\n}\n',
    ],
)
def test_all_else_is_kept_and_undo_gives_the_same_bytes(home, host, text):
    path = put(home / FILES[host], text)
    setup(host)
    setup(host, "--observe-only")
    now, then = json.loads(path.read_text()), json.loads(text)
    assert now | {"hooks": 0} == then | {"hooks": 0}
    assert all(now["hooks"][event][0] == THEIRS for event in then.get("hooks", ()))
    assert path.read_text().count(" hook ") == path.read_text().count("--observe-only") >= 3
    setup(host, "--undo")
    assert path.read_bytes() == text.encode()


values = st.recursive(
    st.none() | st.integers() | st.text('a"\\/*,]}\n', max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("a/*"), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.text("ab/"), values, min_size=1), st.sampled_from([None, 0, 2, "\t"]))
def test_any_settings_survive_setup_and_undo(home, data, indent):
    path = put(home / FILES["gemini"], text := json.dumps(data, indent=indent))
    setup("gemini")
    assert json.loads(path.read_text()) | {"hooks": 0} == data | {"hooks": 0}
    setup("gemini", "--undo")
    assert path.read_text() == text


def test_comments_stay_where_the_host_reads_them(home):
    text = '// mine\n{\n  /* a } */ "hooks": {\n    "BeforeTool": [{}] // why,\n  } // end\n}\n'
    path = put(home / FILES["gemini"], text)
    setup("gemini")
    assert all(comment in path.read_text() for comment in ("// mine", "a }", "// why,", "// end"))
    setup("gemini", "--undo")
    assert path.read_text() == text


@pytest.mark.parametrize("host", FILES)
def test_undo_removes_the_files_that_setup_made_but_keeps_the_evidence(home, host):
    setup(host)
    setup(host, "--undo")
    assert {path.parent.name for path in snapshot(home)} == {".counterfoil"}
    assert not (home / ".gemini/extensions/counterfoil").exists()
    assert "taken out" in (home / ".counterfoil/receipts.jsonl").read_text()


def test_a_linked_file_stays_a_link_with_its_mode(home):
    real = put(home / "dotfiles/claude.json", "\ufeff{}")
    real.chmod(0o640)
    (home / ".claude").mkdir()
    (home / FILES["claude-code"]).symlink_to(real)
    setup("claude-code")
    assert "hooks" in json.loads(real.read_text())
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude-code", None, '{\n"a": 1,}', "line 2"),
        ("claude-code", None, "{} // Claude Code reads no comments", "not JSON"),
        ("claude-code", None, '{"hooks": {}, "hooks": {}}', "twice"),
        ("claude-code", None, '{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse` is not a list"),
        ("claude-code", None, "[]", "object"),
        ("claude-code", None, "{}".encode("utf-16"), "UTF-8"),
        ("claude-code", None, '{"disableAllHooks": true}', "switches all hooks off"),
        ("gemini", None, '{"hooksConfig": {"enabled": false}}', "switches all hooks off"),
        ("gemini", None, '{"hooksConfig": {"disabled": ["correctover_ibex hook x"]}}', "our hook"),
        ("codex", ".codex/config.toml", "features.hooks = false", "switches all hooks off"),
        ("codex", ".codex/config.toml", "model = ", "config.toml"),
        ("codex", ".counterfoil/policy.toml", "colour = 1", "colour"),
        ("cursor", ".cursor/mcp.json", "{}", "no MCP server"),
        ("emacs", ".emacs", "", "claude-code"),
    ],
)
def test_settings_that_would_not_guard_are_refused_and_left_alone(home, host, name, text, cause):
    put(home / (name or FILES[host]), text)
    before = snapshot(home)
    with pytest.raises(InputError, match=cause):
        setup(host)
    assert snapshot(home) == before


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "x" # why\n',
        'model = "x"\r\n\r\n[features]\r\napps = false\r\n\r\n[tui]\r\na = 1\r\n',
        'features.apps = false\n[hooks.state."other:stop:0:0"]\ntrusted_hash = "sha256:1"\n',
        "features = { apps = false }\nhooks = { state = { other = { enabled = false } } }\n",
        "[hooks.state.a]\nenabled = true\n\n[tui]\na = 1\n\n[hooks.state.b]\nenabled = true\n",
        '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ncommand = "x"\n\n[features.code_mode]\na = 1\n',
    ],
)
def test_codex_settings_gain_the_trust_and_lose_it_again(home, text):
    path = put(home / ".codex/config.toml", text)
    setup("codex")
    config = tomllib.loads(path.read_text())
    assert config["features"]["unified_exec_tty"] is False
    assert sum("hooks.json" in key for key in config["hooks"]["state"]) == 3
    setup("codex", "--undo")
    assert tomllib.loads(path.read_text()) == tomllib.loads(text)
    assert set(text.split()) <= set(path.read_text().split())


def test_a_codex_hook_added_after_ours_keeps_its_trust_when_ours_goes(home):
    setup("codex")
    hooks, config = home / FILES["codex"], home / ".codex/config.toml"
    data = json.loads(hooks.read_text())
    data["hooks"]["PreToolUse"].append(THEIRS)
    hooks.write_text(json.dumps(data))
    put(config, config.read_text() + f'[hooks.state."{hooks}:pre_tool_use:1:0"]\nenabled = false\n')
    setup("codex", "--undo")
    state = tomllib.loads(config.read_text())["hooks"]["state"]
    assert state == {f"{hooks}:pre_tool_use:0:0": {"enabled": False}}


def test_codex_s_servers_are_relayed_for_as_long_as_any_of_our_hooks_stay(home):
    text = (
        '[mcp_servers.a]\ncommand = "a" # mine\n\n[mcp_servers.far]\nurl = "http://localhost/mcp"\n\n'
        '[mcp_servers.b]\ncommand = "b"\nargs = ["--", "x"]\n\n[mcp_servers.b.env]\nT = "1"\n'
    )
    path, project = put(home / ".codex/config.toml", text), home / "work/.codex/hooks.json"
    assert "far runs elsewhere" in setup("codex").output
    setup("codex", "--settings", project)
    setup("codex", "--undo")
    config = tomllib.loads(path.read_text())
    assert config["mcp_servers"]["b"]["args"][4:] == ["relay", "--", "b", "--", "x"]
    assert config["features"]["unified_exec_tty"] is False
    setup("codex", "--settings", project, "--undo")
    assert path.read_text() == text


def test_each_example_in_the_starter_policy_loads(home):
    setup("codex")
    policy = home / ".counterfoil/policy.toml"
    policy.write_text(re.sub(r'(?m)^# (?=\[|[\w".:]+ = )', "", policy.read_text()))
    config = CorrectoverIbexConfig.from_toml(policy)
    run = CorrectoverIbexVerifier(config).run()
    assert run.authorize("Bash", {"command": "git push"}).ibex_decision == "ESCALATE"
    assert run.authorize("Write", {"file_path": f"{home}/code/a.py"}).passed
    assert not run.authorize("Write", {"file_path": f"{home}/a.py"}).passed
    assert not run.authorize("mcp__db__delete_row", {}).passed


def test_setup_says_guarded_only_if_it_is_so(home):
    assert "are guarded" not in setup("codex", "--observe-only").output
    assert "exit 2" not in (home / FILES["codex"]).read_text()
    put(home / ".cursor/mcp.json", '{"mcpServers": {"a": {"url": "https://example.com"}}}')
    with pytest.raises(InputError, match="reached by URL"):
        setup("cursor")
    put(home / FILES["claude-code"], '{"disableAllHooks": true}')
    with pytest.raises(InputError, match="switches all hooks off"):
        setup("claude-code", "--settings", home / "project/settings.json")
    project = put(home / "project/settings.json", '{"disableAllHooks": false}')
    assert "are guarded" in setup("claude-code", "--settings", project).output
