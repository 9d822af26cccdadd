"""Headless Chromium, for the report's tests, its benchmark and its picture."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    # The browser looks up its maker's hosts at every start; nothing here needs a name resolved.
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def installed():
    return shutil.which("chromium") and shutil.which("chromedriver")


class Chromium(webdriver.Chrome):
    """Given both programs' paths, selenium downloads nothing."""

    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in [*FLAGS, "--no-sandbox"] if as_root else FLAGS:
            options.add_argument(flag)
        super().__init__(options, webdriver.ChromeService(shutil.which("chromedriver")))
        self.resize(1200, 900)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, page):
        """Load a report and wait for its list of receipts."""
        self.get(page.resolve().as_uri())
        self.wait_for("#list:not([hidden])")

    def wait_for(self, selector):
        WebDriverWait(self, 120, poll_frequency=0.005).until(lambda _: self.all(selector))

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.execute_script(script, selector)
