"""What the page says with no browser, and so with no JavaScript."""

import html
import re
import shutil

import pytest

from core_samples import KEY, PUBLIC, STRANGER, fill
from counterfoil_core import Ledger
from view_samples import damage, failure, mixed, run, write, write_plain


def report(ledger, *options, exits=0):
    done = run("report", ledger, "--key", PUBLIC, *options, "-o", "-")
    assert done.returncode == exits, done.stderr
    return words(done.stdout)


def words(page):
    body = re.sub(r"(?s)<(script|style).*?</\1>", "", page.partition("</head>")[2])
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_a_sound_ledger_gets_its_verdict_first_and_then_its_figures(location):
    write(location, mixed())
    said = report(location)
    expected = [
        "This ledger is intact and sealed. 6 receipts verified",
        "covers 6 of 6 receipts",
        f"Trusted key {PUBLIC} signed 6 receipts",
        "What a pass does not prove",
        "Failed 4",
        "Overrides 0",
        "Unresolved 1",
        "Passed 1",
        "Timeline",
        "By adapter correctover-ibex 2 inspect_ai 1 veroq-agentmesh 1",
        "By agent support 1 billing 1 mockllm/model 1 writer 1",
        "By tool No tool named 2 search 1 refund 1",
        "By rule latency 2 secret 1 match 1 No rule named 1",
    ]
    places = [said.index(part) for part in expected]
    assert places == sorted(places)


def test_the_page_is_written_to_report_html_and_names_no_folder(ledger):
    done = run("report", ledger, "--key", PUBLIC, cwd=ledger.parent)
    assert (done.stdout, done.stderr[:3]) == ("report.html\n", "OK:")
    assert ledger.parent.name not in ledger.with_name("report.html").read_text(encoding="utf-8")


@pytest.mark.postgres
def test_the_page_holds_no_database_password(cluster, url):
    write(url, mixed())
    done = run("report", url, "--key", PUBLIC, "-o", "-")
    assert Ledger(url, KEY).location in words(done.stdout)
    assert cluster.password not in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("edited", "Line 2 A receipt was changed"),
        ("deleted", "Line 2 Receipts are missing or were moved"),
        ("junk", "Line 2 A line is not a receipt"),
        ("cut", "Checkpoint Sealed receipts are missing"),
    ],
)
def test_a_broken_ledger_still_gets_its_page_and_exits_1(ledger, name, fault):
    damage(ledger, name)
    page = ledger.with_name("page.html")
    assert run("report", ledger, "--key", PUBLIC, "-o", page).returncode == 1
    said = words(page.read_text(encoding="utf-8"))
    assert said.startswith("Broken ledger:")
    assert fault in said
    assert not re.search("intact|genuine|Signatures hold|verified", said)


def test_every_fault_is_counted_when_there_are_too_many_to_list(tmp_path):
    fill(tmp_path / "l", 1100, STRANGER)
    said = report(tmp_path / "l", exits=1)
    assert "No trusted key signed any receipt" in said
    assert "1,090 more faults (the first 1,000 are listed)" in said


def test_a_secret_given_as_the_key_by_mistake_is_not_put_on_the_page(ledger):
    secret = str(STRANGER.public_key)
    done = run("report", ledger, "--key", secret, "-o", "-")
    assert (done.returncode, secret in done.stdout + done.stderr) == (1, False)


def test_a_ledger_with_no_checkpoint_is_not_called_intact(tmp_path):
    fill(tmp_path / "l", 3)
    said = report(tmp_path / "l")
    assert "but the ledger is not sealed" in said
    assert "intact" not in said


def test_rotated_keys_and_receipts_after_the_checkpoint_are_counted(ledger):
    with Ledger(ledger, STRANGER, seal_within=None) as rekeyed:
        rekeyed.change_key(PUBLIC)
    fill(ledger, 1, STRANGER)
    said = report(ledger, "--key", STRANGER.public_key)
    assert "not fully sealed" in said
    assert "covers 7 of 8 receipts" in said
    assert f"{PUBLIC} signed 6 receipts {STRANGER.public_key} signed 2 receipts" in said


def test_a_checkpoint_kept_elsewhere_shows_a_cut_that_the_ledger_alone_hides(ledger):
    kept = shutil.move(f"{ledger}.checkpoint", ledger.with_name("kept"))
    damage(ledger, "cut")
    said = report(ledger, "--checkpoint", kept, exits=1)
    assert "Sealed receipts are missing" in said
    assert "these checkpoints: kept" in said


def test_a_torn_write_is_a_note(ledger):
    ledger.write_bytes(ledger.read_bytes() + b'{"action":')
    assert "They are not faults. Line 7: the file ends in what may be" in report(ledger)


def test_a_sealed_empty_ledger_says_so(tmp_path):
    write(tmp_path / "l", [])
    assert "This ledger is sealed and empty." in report(tmp_path / "l")


def test_plain_records_are_not_called_ordered_or_passed(tmp_path):
    write_plain(tmp_path / "l", ["2026-03-01T01:00:00+02:00", "2026-03-01T12:00:00Z"])
    said = report(tmp_path / "l")
    for part in ("Order is not proved", "Passed 0", "Recorded 2", "By rule includes 1"):
        assert part in said
    assert "2026-02-28 23:00:00 to 2026-03-01 12:00:00 UTC. A bar is 15 minutes." in said


def test_a_long_ranking_says_how_much_it_leaves_out(tmp_path):
    write(tmp_path / "l", [failure(f"agent-{number}") for number in range(150)])
    assert "144 more (the first 100 are listed)" in report(tmp_path / "l")


def test_past_the_limit_the_list_is_shortened_and_the_figures_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr("counterfoil_core._views.listing.MOST_RECEIPTS", 1000)
    monkeypatch.setattr("counterfoil_core._views.listing._BLOCK_PARCELS", 2)
    fill(tmp_path / "l", 1200)
    said = report(tmp_path / "l")
    assert "count all 1,200 receipts. This list holds the last 700" in said
