import os
import uuid

import pytest

from core_samples import PUBLIC
from peers import Witness
from postgres_cluster import Cluster, programs


@pytest.fixture(scope="session")
def cluster(require):
    """A PostgreSQL server that belongs to this test process alone."""
    require(programs(), "no PostgreSQL server is installed; .ci/postgres installs Debian's")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PG")]:
            patch.delenv(name)
        with Cluster() as started:
            # Even a URL that loses its host must not reach a server of the developer's.
            patch.setenv("PGHOST", "127.0.0.1")
            patch.setenv("PGPORT", str(started.port))
            yield started


@pytest.fixture
def url(cluster):
    """The URL of a ledger that does not exist yet."""
    return cluster.url(uuid.uuid4().hex)


@pytest.fixture(params=["file", pytest.param("postgres", marks=pytest.mark.postgres)])
def location(request, tmp_path):
    """Where a ledger does not exist yet, once for each store."""
    if request.param == "file":
        return str(tmp_path / "receipts.jsonl")
    return request.getfixturevalue("url")


@pytest.fixture(scope="session")
def witness(tmp_path_factory):
    with Witness(tmp_path_factory.mktemp("witness"), "audit.example/w1", PUBLIC) as started:
        yield started
