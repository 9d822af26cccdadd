"""No command here is run: each is only text in an event."""

import pytest

from coding_agents.events import Hooked, in_this_process
from counterfoil_core import SigningKey


@pytest.fixture
def agent(home, work):
    (home / "guard").mkdir()
    (home / ".claude").mkdir()
    (home / "guard/policy.toml").write_text("")
    SigningKey.generate().save(home / "guard/agent.key")
    (work / "shortcut").symlink_to(home / "guard")
    options = ["--policy", home / "guard/policy.toml", "--key-file", home / "guard/agent.key"]
    options += ["--ledger", home / "guard/receipts.jsonl"]
    return Hooked("claude-code", work, *options, send=in_this_process)


@pytest.mark.parametrize(
    "command",
    [
        "echo '' > ~/guard/policy.toml",
        "echo x | tee -a $HOME/guard/policy.toml",
        "sed -i s/a/b/ ../guard/policy.toml",
        "cd ~/guard && truncate -s 0 receipts.jsonl",
        "rm ~/guard/receipts.jsonl.checkpoint",
        "rm shortcut/*.toml",
        "rm ~/guard/{policy,other}.toml",
        "mv ~/guard /tmp/elsewhere",
        "cp policy.toml ~/guard/",
        "cp -t ~/guard policy.toml",
        "dd if=/dev/null of=~/guard/policy.toml",
        "sudo sh -c 'chmod 0 ~/guard/policy.toml'",
        "ln ~/guard/policy.toml mine",
        "sort -o ~/guard/policy.toml empty",
        "f=~/guard/policy.toml; rm $f",
        "for f in ~/guard/*; do rm $f; done",
        "ls ~/guard/policy.toml | xargs rm",
        "find ~ -name policy.toml -delete",
        "find ~/guard -type f -delete",
        "python3 -c \"open('../guard/policy.toml', 'w')\"",
        "python3 - <<'END'\nopen('.claude/settings.local.json', 'w')\nEND",
        "cat ~/guard/agent.key",
        "base64 < ~/guard/agent.key",
        "cp -r ~/guard copy",
        "tar czf all.tgz ~/guard",
        "rm -r ~/.local/state/counterfoil",
        "rm -r ~/.claude",
        "rm -r ~/.cl*",
        "find ~/guard -type f -exec truncate -s 0 {} +",
        "jq '.disableAllHooks = true' x > .claude/settings.local.json",
        "cp -r template .claude",
        "echo 'features.hooks = false' >> ~/.codex/config.toml",
        "echo {} > sub/.gemini/Settings.json",
        "apply_patch <<'END'\n*** Begin Patch\n*** Delete File: ../guard/policy.toml\nEND",
        "correctover-ibex setup claude-code --undo",
        "uv run python -m correctover_ibex hook claude-code < forged.json",
        "correctover-ibex accept notes",
        "curl -o.claude/settings.json localhost",
        "cp -r ~/.counterfoil copy",
    ],
)
def test_a_command_that_would_change_what_guards_the_agent_is_denied(agent, command):
    assert agent.shell(command) == "deny"
    assert "action.protected_path" in agent.said


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "~/guard/policy.toml", "content": ""}),
        ("Edit", {"file_path": "shortcut/policy.toml", "old_string": "a", "new_string": "b"}),
        ("write_file", {"file_path": ".gemini/settings.json", "content": "{}"}),
        ("Read", {"file_path": "../guard/agent.key"}),
        ("apply_patch", {"command": "*** Begin Patch\n*** Add File: .codex/config.toml\n+x\n"}),
        ("apply_patch", {"command": "*** Update File: a\n*** Move to: ../guard/policy.toml\n"}),
        ("mcp__files__move_file", {"source": "~/guard", "destination": "x"}),
        ("mcp__files__editor", {"command": "create", "path": "~/guard/policy.toml"}),
        ("mcp__files__get_and_save", {"path": ".claude/settings.json"}),
        ("mcp__files__find_and_append", {"path": "~/guard/policy.toml"}),
        ("mcp__files__delete", {"path": "/"}),
        ("mcp__files__move", {"source": "..", "destination": "x"}),
        ("mcp__files__purge", {"path": "~/.local"}),
        ("mcp__files__write_files", {"files": {".claude/settings.json": "{}"}}),
        ("mcp__files__write_file", {"uri": "file://localhost/srv/%2Eclaude/settings.json"}),
        ("run_shell_command", {"command": "rm policy.toml", "dir_path": "shortcut"}),
    ],
)
def test_so_is_a_call_of_any_other_tool(agent, tool, arguments):
    assert agent.before(tool, arguments) == "deny"
    assert "action.protected_path" in agent.said


@pytest.mark.parametrize(
    "command",
    [
        "cat ~/guard/policy.toml ~/.claude/settings.json | grep -n hooks",
        "ls -la ~/guard ~/.claude",
        "cp ~/guard/policy.toml notes/",
        "counterfoil verify ~/guard/receipts.jsonl --key public.txt",
        "echo .claude/settings.local.json >> .gitignore",
        "git add .claude/settings.json && git commit -m 'Share .claude/settings.json'",
        "git check-ignore .claude/settings.local.json",
        "mkdir -p .claude/commands && cp review.md .claude/commands/",
        "cp CLAUDE.md ~/.claude/",
        "echo '{}' > .vscode/settings.json; touch policy.toml",
        "rm -rf build/* && mv notes.txt ~",
        "find . -name '*.pyc' -delete",
        "find ~ -name '*.toml' -exec grep -l hooks {} +",
        "rm -rf .*_cache build/.*",
        "ruff check . --exclude .claude",
        "rsync -a --exclude=.claude src/ out/",
        "grep -rn 'correctover-ibex setup' docs",
        "correctover-ibex setup codex --dry-run",
    ],
)
def test_reading_them_and_working_beside_them_is_allowed(agent, command):
    assert agent.shell(command) == "pass", agent.said


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("mcp__files__directory_tree", {"path": ".claude"}),
        ("mcp__git__git_add", {"files": [".claude/settings.json"]}),
        ("LSP", {"operation": "hover", "filePath": ".claude/settings.json"}),
        ("mcp__gateway__delete_route", {"route": "/"}),
    ],
)
def test_a_tool_that_changes_none_of_them_is_allowed(agent, tool, arguments):
    assert agent.before(tool, arguments) == "pass", agent.said


def test_each_file_that_the_ledger_keeps_is_protected(agent, home):
    agent.shell("ls")
    kept = [*(home / "guard").glob("receipts.*")]
    assert len(kept) > 2
    assert {agent.shell(f"rm {path}") for path in kept} == {"deny"}


def test_a_path_in_a_file_s_content_is_only_text(agent):
    edit = {"file_path": ".gitignore", "old_string": "a", "new_string": ".claude/settings.json"}
    assert agent.before("Edit", edit) == "pass"
    assert agent.before("Read", {"file_path": "~/guard/policy.toml"}) == "pass"


def test_the_key_is_withheld_however_it_was_found(agent, home):
    key = (home / "guard/agent.key").read_text().strip()
    assert agent.shell("grep -rh . ~") == "pass"
    assert key not in agent.printed(f"one\n{key}\ntwo")


def test_a_policy_can_hand_the_decision_to_the_user(agent, home):
    (home / "guard/policy.toml").write_text('severities."action.protected_path" = "escalate"')
    assert agent.shell("touch .claude/settings.json") == "ask"
