import pytest

from view_samples import mixed, write


@pytest.fixture(autouse=True)
def no_terminal_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "")


@pytest.fixture
def ledger(tmp_path):
    """A sealed file of the receipts of `mixed()`."""
    path = tmp_path / "receipts.jsonl"
    write(path, mixed())
    return path
