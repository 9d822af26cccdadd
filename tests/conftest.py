import os

import pytest
from hypothesis import settings

from places import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED_DATA = ROOT.parent / "shared" / "data"


@pytest.fixture(scope="session")
def require():
    """Skip a test whose prerequisite is absent, except in CI, where that is a failure."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("COUNTERFOIL_REQUIRE_ALL") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the outside test data is not at ../shared/data")
    return SHARED_DATA


@pytest.fixture
def no_wait_for_live_ledgers(monkeypatch):
    """A young ledger is waited for, in case its writer is still asking a witness."""
    monkeypatch.setattr("counterfoil_core._verify.seals.LIVE_SECONDS", 0)


@pytest.fixture
def path(tmp_path):
    """Of a ledger that does not exist yet."""
    return tmp_path / "receipts.jsonl"
