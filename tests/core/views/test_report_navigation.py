"""Addresses, search, the keyboard, a phone and paper."""

import json

import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from core_samples import fill, lines_of
from page_samples import lines_listed, open_receipt, page_of
from view_samples import damage, failure, write, write_plain

pytestmark = pytest.mark.browser


def found(browser, text):
    search = browser.one("#filters [name=search]")
    search.send_keys(Keys.CONTROL + "a")
    search.send_keys(text)
    return lines_listed(browser)


def within_reach(browser, selector):
    script = """
        const {x, y, width, height} = arguments[0].getBoundingClientRect();
        return document.elementFromPoint(x + width / 2, y + height / 2) === arguments[0];
    """
    return browser.execute_script(script, browser.one(selector))


def test_back_undoes_one_step_at_a_time_and_a_reload_keeps_them_all(browser, ledger):
    browser.open(page_of(ledger))
    Select(browser.one("[name=rule]")).select_by_visible_text("latency")
    assert found(browser, "timed") == [2]
    record = open_receipt(browser, 0)
    browser.refresh()
    browser.wait_for("dialog[open]")
    assert json.loads(browser.texts("dialog .record")[0]) == record
    seen = []
    for _ in range(3):
        browser.back()
        seen.append((lines_listed(browser), browser.all("dialog[open]")))
    assert seen == [([2], []), ([3, 2], []), ([6, 5, 4, 3, 2, 1], [])]


def test_a_shared_address_gives_the_same_filters_order_and_page(browser, tmp_path):
    fill(tmp_path / "l", 200)
    page = page_of(tmp_path / "l")
    browser.open(page)
    browser.follow("Failed")
    browser.one("#order").click()
    browser.one("#list .next").click()
    shown, address = browser.one("#list").text, browser.current_url.partition("#")[2]
    browser.open(page, f"#{address}")
    assert (browser.one("#list").text, lines_listed(browser)[0]) == (shown, 77)


@pytest.mark.parametrize(
    "address", ["#%", "#run", "#receipts?page=-1&start=9e99&from=x&end=x", "#x?line=99&receipt=y"]
)
def test_an_address_that_names_nothing_breaks_nothing(browser, ledger, address):
    browser.open(page_of(ledger), "#receipts")
    browser.execute_script("location.hash = arguments[0]", address)
    browser.back()
    assert len(lines_listed(browser)) == 6


def test_a_fault_leads_to_its_receipt_and_so_does_the_edited_receipts_id(browser, ledger):
    damage(ledger, "edited")
    browser.open(page_of(ledger))
    browser.follow("Line 2")
    browser.wait_for("dialog[open]")
    assert "Nothing below can be relied on" in browser.one("dialog").text
    browser.one("#close").click()
    assert found(browser, json.loads(lines_of(ledger)[1])["correctionId"]) == [2]
    assert browser.texts("#rows .result") == ["Not trusted"]
    browser.follow("Failed")
    assert lines_listed(browser) == [6, 4, 3]


def test_a_gap_says_how_many_receipts_are_missing_and_counts_only_lines(browser, ledger):
    lines = lines_of(ledger)
    ledger.write_bytes(b"".join([lines[0], *lines[4:]]))
    browser.open(page_of(ledger))
    gap = " ".join(browser.texts(".faults tbody tr")[0].split())
    assert gap.startswith("Line 2 Receipts are missing or were moved 3 records missing")


def test_search_finds_whatever_is_on_the_screen(browser, incident):
    write(incident, [failure(reason="long " * 2000 + "Zürich"), failure(claim="Sales fell.")])
    browser.open(page_of(incident))
    searches = {
        "denied": [8],
        "zürich": [15],
        "sales fell": [16],
        "run-2": [14, 13, 12],
        "user:cy": [10],
        "no outcome": [11],
        "longer than": [6],
    }
    assert {text: found(browser, text) for text in searches} == searches


def test_dates_are_searched_and_filtered_in_utc(browser, tmp_path):
    times = ["2026-03-01T01:00:00+02:00", "2026-03-01T23:59:59Z", "2026-03-02T00:00:00Z"]
    write_plain(tmp_path / "l", times)
    browser.open(page_of(tmp_path / "l"))
    assert (found(browser, "2026-02-28"), found(browser, "03-01 23:59:59")) == ([1], [2])
    browser.one("#clear").click()
    for end in ("from", "to"):
        browser.execute_script(
            "arguments[0].value = '2026-03-01';"
            "arguments[0].dispatchEvent(new Event('change', {bubbles: true}))",
            browser.one(f"[name={end}]"),
        )
    assert lines_listed(browser) == [2]


def test_each_tile_lists_its_receipts_and_takes_the_focus_to_them(browser, incident):
    browser.open(page_of(incident))
    for tile, count in zip(browser.all(".tiles a"), browser.texts(".tiles b"), strict=True):
        tile.send_keys(Keys.ENTER)
        assert len(lines_listed(browser)) == int(count)
        assert browser.switch_to.active_element == browser.one("#receipts h2")


def test_the_list_is_three_keys_away_and_escape_gives_the_focus_back(browser, ledger):
    browser.open(page_of(ledger))
    ActionChains(browser).send_keys(Keys.TAB, Keys.ENTER, Keys.TAB).perform()
    assert browser.switch_to.active_element == browser.one("#filters [name=search]")
    open_receipt(browser, 2)
    ActionChains(browser).send_keys(Keys.ESCAPE).perform()
    browser.wait_until(lambda: "receipt=" not in browser.current_url)
    assert browser.switch_to.active_element == browser.all("#rows .id a")[2]


def test_on_a_phone_paging_and_close_stay_within_reach(browser, tmp_path):
    fill(tmp_path / "l", 120)
    browser.resize(360, 640)
    browser.open(page_of(tmp_path / "l"))
    browser.execute_script("arguments[0].scrollIntoView()", browser.all("#rows tr")[12])
    assert within_reach(browser, "#list .next")
    browser.one("#list .next").click()
    assert within_reach(browser, "#filters [name=search]")
    open_receipt(browser, 0)
    browser.execute_script("document.querySelector('dialog').scrollTop = 1e6")
    assert within_reach(browser, "#close")


def test_a_print_has_every_fault_and_the_warning_on_every_sheet(browser, tmp_path):
    fill(tmp_path / "l", 90)
    assert_warned(browser, tmp_path / "l", "Not sealed")
    lines = lines_of(tmp_path / "l")
    (tmp_path / "l").write_bytes(b"".join(lines[::3]))
    printed = assert_warned(browser, tmp_path / "l", "Broken ledger")
    assert printed.count("2 records missing") == 29


def assert_warned(browser, ledger, warning):
    browser.open(page_of(ledger))
    sheets = browser.sheets()
    assert len(sheets) > 1 and all(warning in sheet for sheet in sheets)
    return " ".join(sheets)


def test_an_open_receipt_is_printed_alone_and_whole(browser, tmp_path):
    write(tmp_path / "l", [failure(long=[*range(150), "the very end"])], sealed=False)
    browser.open(page_of(tmp_path / "l"))
    open_receipt(browser, 0)
    sheets = browser.sheets()
    assert len(sheets) > 1 and all("Not sealed" in sheet for sheet in sheets)
    assert "Receipt on line 1" in sheets[0] and "the very end" in " ".join(sheets[1:])
    assert "Timeline" not in " ".join(sheets)
