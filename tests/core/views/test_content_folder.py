import os
import stat
import sys

import pytest

from counterfoil_core import EvidenceError, InputError, LedgerError
from counterfoil_core.content import ContentFolder


def mask(text):
    return text.replace("hunter2", "[masked]")


@pytest.fixture
def folder(tmp_path):
    return ContentFolder(tmp_path / "content")


def test_what_was_kept_is_read_by_its_digest_and_the_same_content_never_has_the_same(folder):
    first, second = (folder.keep("r", {"input": {"pin": 1}}, mask=mask) for _ in range(2))
    assert first != second
    assert folder.read("r", first) == {"input": '{ "pin": 1 }'}


@pytest.mark.parametrize(
    "value",
    ["a hunter2", {"hunter2": 1}, [["hunter2"]], b"\xffhunter2", "\ud800hunter2", {1: {"hunter2"}}],
    ids=ascii,
)
def test_a_credential_is_masked_wherever_it_stands(folder, value):
    [text] = folder.read(None, folder.keep(None, {"output": value}, mask=mask)).values()
    assert "[masked]" in text and "hunter2" not in text


def test_long_text_is_masked_before_it_is_cut(folder):
    digest = folder.keep("r", {"output": "x" * 99_996 + "hunter2"}, mask=mask)
    assert folder.read("r", digest)["output"].endswith("x[mas\n[4 more characters]")


def test_a_changed_file_is_refused(folder):
    digest = folder.keep("r", {"output": "90"}, mask=mask)
    [file] = folder.path.rglob("*.json")
    file.write_bytes(file.read_bytes().replace(b'"90"', b'"10"'))
    with pytest.raises(EvidenceError, match="not what its receipt"):
        folder.read("r", digest)


def test_erasing_takes_one_run_whatever_its_name(folder):
    kept = {run: folder.keep(run, {"input": run}, mask=mask) for run in ("..", "a/b", "no-run")}
    assert (folder.erase(".."), folder.erase(".."), folder.erase(None)) == (1, 0, 0)
    assert [folder.read(*item) for item in kept.items()] == [
        None,
        {"input": "a/b"},
        {"input": "no-run"},
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_only_the_owner_can_read_it(folder):
    folder.keep("r", {"input": 1}, mask=mask)
    paths = [folder.path, *sorted(folder.path.rglob("*"))]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o700, 0o600]


def test_what_cannot_be_kept_is_an_error_with_its_cause(folder):
    deep = []
    for _ in range(300):
        deep = [deep]
    with pytest.raises(InputError, match="nested too deeply"):
        folder.keep("r", {"input": deep}, mask=mask)
    folder.path.write_text("a file")
    with pytest.raises(LedgerError, match="cannot keep content"):
        folder.keep("r", {"input": 1}, mask=mask)


def test_a_kept_file_and_each_name_that_leads_to_it_are_synced(folder, tmp_path, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    folder.keep("r", {"input": 1}, mask=mask)
    assert synced == {path.stat().st_ino for path in [tmp_path, *tmp_path.rglob("*")]}
