import os

import pytest

from counterfoil_core import SigningKey


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, and no variable that leads to anyone's real settings."""
    for name in list(os.environ):
        if name.startswith(("XDG_", "CLAUDE", "CODEX", "GEMINI", "COUNTERFOIL_SIGNING")):
            monkeypatch.delenv(name)
    (folder := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def work(home):
    (folder := home / "project").mkdir()
    return folder


@pytest.fixture
def signed(home):
    """The options for a ledger. The ledger's path comes second."""
    SigningKey.generate().save(home / "agent.key")
    return "--ledger", home / "receipts.jsonl", "--key-file", home / "agent.key"
