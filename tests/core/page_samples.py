"""Making a report's page and reading it, for the tests that use a browser."""

import json

from selenium.webdriver.common.keys import Keys

from core_samples import PUBLIC
from view_samples import run


def page_of(ledger, *options):
    page = ledger.with_name("report.html")
    run("report", ledger, "--key", PUBLIC, *options, "-o", page)
    return page


def lines_listed(browser):
    return [int(text.replace(",", "")) for text in browser.texts("#rows .line")]


def open_receipt(browser, index):
    browser.all("#rows .id a")[index].send_keys(Keys.ENTER)
    browser.wait_for("dialog[open]")
    return json.loads(browser.texts("dialog .record")[0])
