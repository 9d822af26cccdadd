import json
import stat
import sys

import pytest

from core_samples import PUBLIC
from view_samples import run


def show(kept, *options):
    return run("show", kept, "--key", PUBLIC, "--content", kept.with_name("content"), *options)


def test_content_is_shown_only_on_request_and_masked(kept):
    assert "DE89" not in kept.read_text() + run("show", kept, "--run", "run-1").stdout
    for options in ([], ["--run", "run-1"]):
        done = show(kept, *options)
        lines = [line.strip() for line in done.stdout.splitlines()]
        assert {
            "| Pay DE89 <b>now</b>",
            "| \\x1b[2J",
            '| { "to": "DE89", "key": "[masked]" }',
        } <= set(lines)
        assert (done.returncode, "hunter2" in done.stdout) == (0, False)


def test_json_has_each_record_beside_its_content(kept):
    second = json.loads(show(kept, "--json").stdout.splitlines()[1])
    assert second["record"]["metadata"]["tool"] == "read_file"
    assert second["content"]["output"].startswith("Pay DE89")


def test_changed_content_is_not_shown_and_fails_both_views(kept):
    for file in kept.with_name("content").rglob("*.json"):
        file.write_bytes(file.read_bytes().replace(b"Pay DE89", b"Pay GB29"))
    page = run("report", kept, "--key", PUBLIC, "--content", kept.with_name("content"), "-o", "-")
    for done in (show(kept), page):
        assert (done.returncode, "GB29" in done.stdout) == (1, False)
        assert "the content of 1 receipt was changed, the first on line 2" in done.stderr
    assert "was changed after signing" in page.stdout


def test_erasing_a_run_leaves_the_ledger_valid(kept):
    erase = ("erase", kept.with_name("content"), "--run", "run-1")
    assert run(*erase).stdout == "Erased 2 files.\n"
    done = show(kept)
    assert (done.returncode, "DE89" in done.stdout) == (0, False)
    assert done.stdout.count("it was erased") == 2
    assert run(*erase).returncode == 2


def test_a_folder_that_is_not_there_is_not_taken_for_an_erased_one(kept):
    assert run("show", kept, "--content", kept.with_name("typo")).returncode == 2


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no file modes")
def test_a_page_with_content_is_as_private_as_the_folder(kept):
    page = kept.with_name("page.html")
    page.touch(0o644)
    run("report", kept, "--key", PUBLIC, "--content", kept.with_name("content"), "-o", page)
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
