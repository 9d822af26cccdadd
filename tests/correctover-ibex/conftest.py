import pytest

from planted import Books


@pytest.fixture
def books(tmp_path):
    books = Books(tmp_path / "receipts.jsonl")
    yield books
    books.ledger.close()
