import json

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from core_samples import fill, lines_of
from page_samples import lines_listed, open_receipt, page_of
from view_samples import ODD_METADATA, damage, failure, write, write_plain

pytestmark = pytest.mark.browser


def test_the_page_asks_for_nothing_but_itself(browser, ledger):
    page = page_of(ledger)
    browser.get("about:blank")
    browser.get_log("performance")
    browser.open(page)
    open_receipt(browser, 0)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = [e["params"] for e in events if e["method"] == "Network.requestWillBeSent"]
    urls = {request["request"]["url"] for request in asked}
    assert {url for url in urls if not url.startswith("data:")} == {page.as_uri()}


def test_the_policy_refuses_markup_and_loads_that_the_page_did_not_bring(browser, ledger):
    browser.open(page_of(ledger))
    refused = browser.execute_async_script("""
        const done = arguments[0], refused = [];
        addEventListener("securitypolicyviolation", (event) => {
            if (refused.push(event.effectiveDirective) === 3) done(refused.sort());
        });
        try { document.body.innerHTML = "<b>"; } catch {}
        new Image().src = "beside.png";
        document.body.setAttribute("style", "color: red");
    """)
    assert refused == ["img-src", "require-trusted-types-for", "style-src-attr"]
    browser.get_log("browser")


def test_the_verdict_and_figures_show_without_javascript(browser, ledger):
    damage(ledger, "edited")
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        browser.get(page_of(ledger).as_uri())
        shown = browser.one("body").text
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    for part in ("This ledger is broken", "A receipt was changed", "Timeline", "By rule"):
        assert part in shown
    assert "Loading" not in shown


def test_filters_and_search_combine_and_clear(browser, ledger):
    browser.open(page_of(ledger))
    assert lines_listed(browser) == [6, 5, 4, 3, 2, 1]
    Select(browser.one("[name=rule]")).select_by_visible_text("latency")
    assert lines_listed(browser) == [3, 2]
    browser.one("#filters [name=search]").send_keys("OUT timed", Keys.ENTER)
    assert lines_listed(browser) == [2]
    Select(browser.one("#filters [name=outcome]")).select_by_visible_text("Passed")
    assert browser.one("#status").text.startswith("No receipt matches · outcome: Passed")
    browser.one("#clear").click()
    assert len(lines_listed(browser)) == 6


def test_each_count_of_failures_leads_to_that_many_receipts(browser, ledger):
    browser.open(page_of(ledger))
    buttons = browser.all("#by-tool a, #by-rule a")
    counts = []
    for button in buttons:
        button.send_keys(Keys.ENTER)
        counts.append(str(len(lines_listed(browser))))
    assert counts == browser.texts("#by-tool b, #by-rule b") != []


def test_a_bar_of_the_timeline_leads_to_its_receipts(browser, tmp_path):
    times = ["0001-01-01T00:00:00+05:00", "2026-03-01T00:00:00Z", "9999-12-31T23:59:59-05:00"]
    write_plain(tmp_path / "l", times)
    browser.open(page_of(tmp_path / "l"))
    listed = []
    for bar in browser.all(".bars a:has(rect)"):
        browser.press(bar)
        listed.append(lines_listed(browser))
    assert listed == [[1], [2], [4, 3]]


def test_any_receipt_of_a_long_list_can_be_reached_and_opened(browser, tmp_path):
    receipts = fill(tmp_path / "l", 1210)
    browser.open(page_of(tmp_path / "l"))
    browser.one("#list .next").click()
    assert browser.one("#status").text == "26–50 of 1,210"
    assert open_receipt(browser, 0) == receipts[1184].record
    browser.one("#close").click()
    browser.one("#order").click()
    assert lines_listed(browser) == list(range(1, 26))
    browser.one("#filters [name=search]").send_keys(receipts[500].id)
    assert open_receipt(browser, 0) == receipts[500].record


def test_a_broken_ledger_stays_flagged_while_scrolling_and_on_the_faulty_receipt(browser, ledger):
    damage(ledger, "replayed")
    browser.open(page_of(ledger))
    top = "scrollTo(0, 1e6); return document.elementFromPoint(600, 10).textContent"
    assert browser.execute_script(top).startswith("Broken ledger")
    assert browser.title.startswith("BROKEN")
    assert browser.texts(".faulty :is(.line, strong)") == ["7", "A receipt was repeated or moved"]
    open_receipt(browser, 1)
    assert "the ledger around it is broken" in browser.one("dialog").text


def test_text_from_a_record_stays_text(browser, tmp_path):
    text = '</script><!--"><img src=x><h1>{{ 7*7 }}</h1>&amp;'
    name = text + "\u202e\r\0"
    write(tmp_path / "l", [failure(name, name, source=name, tool=name, rules=[name])])
    browser.open(page_of(tmp_path / "l"))
    assert browser.texts(".ranking bdi") == [text + "\\u202e\\r\\x00"] * 4
    browser.one("#by-agent a").click()
    assert open_receipt(browser, 0) == json.loads(lines_of(tmp_path / "l")[0])
    assert len(browser.all("h1, img")) == 1
    assert "\u202e" not in browser.texts("body")[0]


def test_metadata_of_any_shape_is_listed_and_opened(browser, tmp_path):
    write(tmp_path / "l", [failure(**metadata) for metadata in ODD_METADATA])
    browser.open(page_of(tmp_path / "l"))
    assert open_receipt(browser, 1)["metadata"] == ODD_METADATA[3]
    browser.one("#close").click()
    Select(browser.one("[name=adapter]")).select_by_visible_text("__proto__")
    assert lines_listed(browser) == [5]


@pytest.mark.parametrize("width", [320, 880])
def test_long_names_do_not_widen_a_narrow_screen(browser, tmp_path, width):
    write(tmp_path / "l", [failure("a" * 900, "b" * 900, tool="c" * 900, rules=["d" * 900])] * 3)
    damage(tmp_path / "l", "deleted")
    browser.resize(width, 700)
    browser.open(page_of(tmp_path / "l"))
    browser.one("#by-agent a").click()
    assert browser.execute_script("return document.documentElement.scrollWidth") == width


def test_a_print_has_the_verdict_and_the_list_but_no_controls(browser, ledger):
    browser.open(page_of(ledger))
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    try:
        shown = [
            browser.one(part).is_displayed() for part in ("h1", "#rows", "#filters", "#list .next")
        ]
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert shown == [True, True, False, False]
