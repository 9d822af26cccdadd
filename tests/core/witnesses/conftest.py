import pytest

from core_samples import PUBLIC
from peers import Witness


@pytest.fixture(scope="session")
def second(tmp_path_factory):
    with Witness(tmp_path_factory.mktemp("witness"), "audit.example/w2", PUBLIC) as started:
        yield started
