import pytest

from view_samples import mixed, write


@pytest.fixture
def ledger(tmp_path):
    """A sealed file of the receipts of `mixed()`."""
    path = tmp_path / "receipts.jsonl"
    write(path, mixed())
    return path
