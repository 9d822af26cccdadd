import pytest

from peers import Witness


@pytest.fixture(scope="session")
def witness(tmp_path_factory):
    with Witness(tmp_path_factory.mktemp("witness"), "audit.example/w1") as started:
        yield started


@pytest.fixture(scope="session")
def second(tmp_path_factory):
    with Witness(tmp_path_factory.mktemp("witness"), "audit.example/w2") as started:
        yield started
