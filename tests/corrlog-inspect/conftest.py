import os
import shutil
import sys
from contextlib import chdir
from importlib.metadata import entry_points
from unittest import mock

import pytest

from eval_kit import LEDGER, SEED, run

SETTINGS = {"CORRLOG_SIGNING_KEY": SEED, "CORRLOG_RECEIPTS_PATH": LEDGER}


def isolated_environment(folder):
    ours = ("CORRLOG_", "COUNTERFOIL_SIGNING", "INSPECT_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return mock.patch.dict(os.environ, kept, clear=True, XDG_DATA_HOME=str(folder))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # With no display, Inspect still lays out its tables, which is a third of a small eval.
    monkeypatch.setattr("rich.live.Live.refresh", lambda _: None)
    with isolated_environment(tmp_path_factory.getbasetemp() / "inspect-data"):
        yield


@pytest.fixture
def configured(empty_folder):
    os.environ.update(SETTINGS)


@pytest.fixture(scope="session")
def recordings():
    return {}


@pytest.fixture
def replay(recordings, tmp_path, tmp_path_factory, empty_folder):
    """Put in the current folder what a function leaves when it runs under the hook, once."""

    def copy(record):
        if record not in recordings:
            folder = tmp_path_factory.mktemp("recorded")
            with chdir(folder), mock.patch.dict(os.environ, SETTINGS):
                record()
            recordings[record] = folder
        shutil.copytree(recordings[record], tmp_path, dirs_exist_ok=True)

    return copy


@pytest.fixture
def recorded(replay):
    """The log and the ledger of one quiz, in the current folder."""
    replay(run)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run `corrlog-inspect` in this process. Gives its exit code and all that it printed."""
    (script,) = entry_points(group="console_scripts", name="corrlog-inspect")

    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["corrlog-inspect", *arguments])
        with pytest.raises(SystemExit) as stop:
            script.load()()
        return stop.value.code, "".join(capsys.readouterr())

    return call
