"""Witnesses and time stamps in the views, with a real witness and `openssl ts`."""

import pytest

from core_samples import PUBLIC, beside, seal
from page_samples import page_of
from peers import MISSING, Authority, program, serving
from view_samples import run

pytestmark = pytest.mark.usefixtures("no_wait_for_live_ledgers")


@pytest.mark.browser
def test_the_page_says_who_vouches_for_how_much(browser, require, path, witness):
    require(program("openssl"), MISSING.format("OpenSSL"))
    authority = Authority(path.parent)
    with serving(authority.answer) as url:
        seal(path, 3, witnesses=[witness.url], timestamp_authority=url)
    flags = ("--witness-policy", witness.policy, "--timestamp-root", authority.root)
    browser.open(page_of(path, *flags))
    assert "The witnesses vouch for 3 of 3 receipts" in browser.one(".checks").text
    assert browser.texts("#witnesses tbody tr > :not(:last-child)") == [
        *("audit.example/w1", "Witness", "The first 3 receipts"),
        *("CN=Stamps", "Time-stamp authority", "The first 3 receipts"),
    ]
    assert "--witness-policy FILE --timestamp-root FILE" in browser.one("footer").text
    browser.open(page_of(path))
    assert "No witness was checked" in browser.one("#verdict").text


@pytest.mark.parametrize("command", ["show", "runs", "export", "report -o -"])
def test_every_view_fails_a_ledger_that_its_witnesses_did_not_see(path, witness, command):
    seal(path, 2)
    done = run(*command.split(), path, "--key", PUBLIC, "--witness-policy", witness.policy)
    assert (done.returncode, "[unwitnessed]" in done.stderr) == (1, True)


def test_a_copy_keeps_the_word_of_a_witness_that_saw_only_its_start(path, witness):
    seal(path, 2, witnesses=[witness.url])
    seal(path, 1)
    copy = path.with_name("copy.jsonl")
    run("export", path, "-o", copy)
    done = run("show", copy, "--key", PUBLIC, "--witness-policy", witness.policy)
    assert "vouch for 2 of the 3 records" in done.stderr
    assert run("export", path, "-o", f"{path}.witnessed").returncode == 2


def test_a_copy_without_its_seal_is_broken_unless_that_is_allowed(path):
    seal(path, 2)
    beside(path).unlink()
    report = ("report", path, "--key", PUBLIC, "-o", "-")
    assert "seal is missing" in run(*report).stdout
    allowed = run(*report, "--allow-unsealed")
    assert (allowed.returncode, "the ledger is not sealed" in allowed.stdout) == (0, True)
