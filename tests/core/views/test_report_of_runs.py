"""Overrides, open receipts, runs and evals, as a browser shows them."""

import pytest

from counterfoil_core import Entry
from page_samples import lines_listed, page_of
from report_browser import Firefox, firefox_programs
from run_samples import HELD, LEAKED, call, evaluation, step, write_evals
from view_samples import write

pytestmark = pytest.mark.browser


def tiles(browser):
    return dict(zip(browser.texts(".tiles span"), map(int, browser.texts(".tiles b")), strict=True))


def opened(browser, page, line):
    browser.open(page, f"#receipts?line={line}")
    browser.wait_for("dialog[open]")
    return " ".join(browser.one("dialog").text.partition("The signed record")[0].split())


def test_three_leaks_that_the_first_release_let_through_are_overrides(browser, tmp_path):
    path, about = tmp_path / "l", {"agent": "a", "target": "sha256:" + "0" * 64}
    blocked = {"tool": "Issue Refund", "decision": "BLOCK", "rules": ["integrity.secret_aws"]}
    leak = Entry.correction(type="tool.call", reason="codes", metadata=blocked, **about)
    for receipt in write(path, [leak] * 3):
        released = {"tool": "Issue Refund", "receipt": receipt.id, "by": "observe_only"}
        write(path, [Entry.action(type="tool.release", metadata=released, **about)])
    write(path, [Entry.action(agent="m", type="eval.failure_rules")])
    browser.open(page_of(path))
    assert tiles(browser) == {
        "Receipts": 7,
        "Failed": 3,
        "Overrides": 3,
        "Unresolved": 0,
        "Passed": 0,
        "Recorded": 1,
    }
    assert browser.texts("#overrides td a") == [f"Line {n}" for n in (3, 6, 2, 5, 1, 4)]
    assert "sha256" not in browser.one("body").text
    browser.open(page_of(path), "#receipts?rule=integrity.secret_aws")
    assert lines_listed(browser) == [6, 5, 4, 3, 2, 1]
    assert browser.texts("#rows .tie.override")[-1] == "Let through: line 4"


def test_an_override_that_names_no_receipt_is_tied_to_its_call(browser, tmp_path):
    denied = [step("authorization", "correction", name, "shell") for name in "ab"]
    write(tmp_path / "l", [*denied, step("override", "action", "a", "shell")])
    browser.open(page_of(tmp_path / "l"))
    assert browser.texts("#overrides td a") == ["Line 1", "Line 3"]


def test_an_open_receipt_gives_its_decision_warnings_and_claim_in_words(browser, incident):
    write(incident, [step("claim", "correction", claim="Sales fell.", verdict="contradicted")])
    page = page_of(incident)
    said = opened(browser, page, 6)
    for part in (LEAKED, "BLOCK: a rule stopped it", "Warning The call took longer", "line 7"):
        assert part in said
    assert "Claim Sales fell." in opened(browser, page, 15)


def follows_a_planted_request(browser, kept):
    """From the verdict to the run, along its arrow to the receipt, and all the way back."""
    browser.open(page_of(kept, "--content", kept.with_name("content")))
    assert browser.one("h1").text == "This ledger is intact and sealed."
    browser.one("#run-filters [name=search]").send_keys("held")
    assert browser.texts("#run-rows .id") == ["run-1"]
    browser.follow("run-1")
    browser.wait_until(lambda: len(browser.all("#sequence .content")) == 2)
    assert browser.texts(".step .label")[:4] == ["Started", "Passed", "Held", "Refused"]
    source, held = browser.all(".step")[1:3]
    assert HELD in held.text and '"key": "[masked]"' in held.text
    assert "Pay DE89 <b>now</b>" in source.text
    assert "No outcome was recorded" in browser.all(".step")[-1].text
    [arrow] = [arrow.rect for arrow in browser.all(".arrow")]
    for end, row in ((arrow["y"], source.rect), (arrow["y"] + arrow["height"], held.rect)):
        assert row["y"] < end < row["y"] + row["height"]
    browser.follow("the result of call 1")
    browser.wait_for("dialog[open]")
    browser.refresh()
    browser.wait_for("dialog[open]")
    assert "Pay DE89" in browser.one("dialog").text
    browser.back()
    browser.back()
    browser.wait_for("#overview:not([hidden])")
    assert browser.texts("#run-rows .id") == ["run-1"]
    browser.follow("Failed")
    assert lines_listed(browser) == [8, 6, 4]


@pytest.mark.parametrize("width", [1200, 360])
def test_a_run_is_a_sequence_with_an_arrow_to_where_a_value_came_from(browser, kept, width):
    browser.resize(width, 800)
    follows_a_planted_request(browser, kept)
    assert browser.execute_script("return document.documentElement.scrollWidth") == width


def test_the_main_path_and_the_printed_warning_in_firefox(require, kept):
    require(firefox_programs(), "Firefox and its driver are not installed; .ci/firefox does that")
    with Firefox() as browser:
        follows_a_planted_request(browser, kept)
        kept.with_suffix(".jsonl.checkpoint").unlink()
        browser.open(page_of(kept))
        sheets = browser.sheets()
    assert len(sheets) > 1 and all("Not sealed" in sheet for sheet in sheets)


def test_a_page_has_no_content_unless_it_was_asked_for(browser, kept):
    assert "DE89" not in opened(browser, page_of(kept), 2)


def test_a_long_run_is_paged_and_still_names_a_source_on_an_earlier_page(browser, tmp_path):
    held = step("authorization", "unknown", "x", "pay", from_call="c0")
    write(tmp_path / "l", [*(entry for number in range(110) for entry in call(number)), held])
    browser.open(page_of(tmp_path / "l"), "#run?id=run-1")
    browser.one("#run .next").click()
    assert len(browser.all(".step")) == 21 and browser.all(".arrow.from-before")
    assert browser.texts(".source") == ["Its value came from the result of call 1, search."]


def test_a_runs_name_stays_text_and_survives_its_address(browser, tmp_path):
    name = "a&b=#?/%20 +<img src=x>é"
    write(tmp_path / "l", call(1, name, tool=name))
    browser.open(page_of(tmp_path / "l"))
    browser.one("#run-rows .principal").click()
    browser.refresh()
    browser.wait_for(".step")
    assert (browser.texts("#run-id"), browser.all("img")) == ([name], [])


def test_every_attempt_at_an_eval_stands_beside_the_others(browser, tmp_path):
    write_evals(tmp_path / "l")
    browser.open(page_of(tmp_path / "l"))
    assert tiles(browser)["Passed"] == 0
    amended, unended, replayed = (row.text for row in browser.all("#evals tbody tr"))
    assert "0.8125" in amended and "8 planned, 7 scored, 1 errored" in amended
    assert "Amended by bo: match/accuracy 0.625 → 0.8125" in amended
    assert "No end was signed" in unended and "Signed afterwards from a log" in replayed
    browser.all("#evals td:first-child a")[2].click()
    assert len(browser.all("#run .eval tbody tr")) == 3
    assert "Signed afterwards" in browser.one("#run .current").text
    browser.open(page_of(tmp_path / "l"), "#receipts?line=2")
    browser.wait_for("dialog[open]")
    assert "30,002 bytes are left out" in browser.texts("dialog .record")[0]


def test_an_attempt_among_many_is_folded_away_but_shown_with_its_run(browser, tmp_path):
    write(tmp_path / "l", [entry for n in range(12) for entry in evaluation(f"e{n}", n / 100)])
    browser.open(page_of(tmp_path / "l"))
    said = browser.one("#evals").text
    assert "12 attempts" in said and "2 later attempts" in said and "0.11" not in said
    browser.follow("e11")
    assert "0.11" in browser.one("#run .current").text


def test_the_words_of_the_verdict_are_explained(browser, ledger):
    browser.open(page_of(ledger))
    assert "A checkpoint, the signed count" in browser.one("#verdict").text
    assert {"Checkpoint", "Trusted, or pinned, key", "Witness"} <= set(browser.texts("#words dt"))
