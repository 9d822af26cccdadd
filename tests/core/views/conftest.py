import pytest

from counterfoil_core.content import ContentFolder
from run_samples import write_incident
from view_samples import mixed, write


@pytest.fixture
def ledger(tmp_path):
    """A sealed file of the receipts of `mixed()`."""
    path = tmp_path / "receipts.jsonl"
    write(path, mixed())
    return path


@pytest.fixture
def incident(tmp_path):
    """A sealed file of the runs of `write_incident`."""
    path = tmp_path / "incident.jsonl"
    write_incident(path)
    return path


@pytest.fixture(scope="session")
def chromium(require):
    from report_browser import Chromium, has_chromium

    require(has_chromium(), "Chromium and its driver are not installed; .ci/chromium installs them")
    with Chromium() as started:
        yield started


@pytest.fixture
def browser(chromium):
    """Any script error or breach of the page's policy fails the test."""
    chromium.resize(1200, 900)
    yield chromium
    assert chromium.get_log("browser") == []


@pytest.fixture
def kept(tmp_path):
    """The same runs, with a folder named `content` beside the file."""
    folder, path = ContentFolder(tmp_path / "content"), tmp_path / "kept.jsonl"

    def keep(**parts):
        return {
            "content": folder.keep(
                "run-1", parts, mask=lambda text: text.replace("hunter2", "[masked]")
            )
        }

    write_incident(path, keep)
    return path
