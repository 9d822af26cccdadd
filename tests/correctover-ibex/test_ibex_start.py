"""A process may start for each call, and then pays for every module that it loads."""

import json
import re
import subprocess
import sys

import pytest

HEAVY = {
    *("asyncio", "cel_expr_python", "cryptography", "httpx", "importlib.metadata"),
    *("importlib.resources", "jsonschema_rs", "logging", "nacl", "pathlib", "pydantic", "rich"),
    *("sqlparse", "subprocess", "tempfile", "tomlkit", "tomllib", "typer", "urllib", "yaml"),
    *("counterfoil_core._format.shape", "correctover_ibex.integrations._decorator"),
}
CALL = {"tool_name": "Bash", "tool_input": {"command": "ls src | head"}, "tool_use_id": "1"}
ONE_CHECK = """
from correctover_ibex import CorrectoverIbexVerifier, VerificationRequest
assert CorrectoverIbexVerifier().verify(VerificationRequest("search", {}, "Oslo is cold.")).passed
"""


def loaded_by(*arguments, stdin=""):
    def modules(*words):
        command = [sys.executable, "-v", *words]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
        assert done.stdout.strip() in ("", "{}")
        return set(re.findall(r"(?m)^import '([\w.]+)'", done.stderr))

    return modules(*arguments) - modules("-c", "pass")


def test_one_check_loads_no_heavy_module_and_nothing_of_runs():
    loaded = loaded_by("-c", ONE_CHECK)
    assert "correctover_ibex._engine.evaluate" in loaded
    assert not loaded & {*HEAVY, "ahocorasick_rs", "correctover_ibex._actions", "sqlite3"}


@pytest.mark.parametrize(
    ("name", "members", "also_not"),
    [
        ("PreToolUse", CALL, set()),
        ("PostToolUse", {**CALL, "tool_response": {"stdout": "a.py"}}, set()),
        ("PostToolBatch", {"tool_calls": []}, {"msgspec", "re2", "tree_sitter"}),
    ],
    ids=["before", "after", "batch"],
)
def test_a_hook_loads_no_heavy_module(tmp_path, name, members, also_not):
    event = json.dumps({"hook_event_name": name, "session_id": "s", **members})
    hook = ["-m", "correctover_ibex", "hook", "claude-code", "--state", tmp_path]
    loaded = loaded_by(*hook, stdin=event)
    assert "sqlite3" in loaded
    assert not loaded & (HEAVY | also_not)
