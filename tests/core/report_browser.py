"""Headless browsers, for the report's tests, its benchmark and its picture."""

import os
import shutil
import tempfile
from base64 import b64decode
from io import BytesIO

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from places import ROOT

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
PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "app.update.enabled": False,
    "app.normandy.enabled": False,
}
# Where .ci/firefox puts it.
FIREFOX_HOME = ROOT / ".venv-firefox"


def has_chromium():
    return shutil.which("chromium") and shutil.which("chromedriver")


def firefox_programs():
    path = os.pathsep.join([str(FIREFOX_HOME / "bin"), os.environ["PATH"]])
    programs = [shutil.which(name, path=path) for name in ("firefox", "geckodriver")]
    return all(programs) and programs


class Reader:
    """What a test does with either browser."""

    def open(self, page, address=""):
        """Load a report and wait for its list of receipts."""
        self.get("about:blank")
        self.get(page.resolve().as_uri() + address)
        self.wait_for("#list:not([hidden])")

    def wait_for(self, selector):
        self.wait_until(lambda: self.all(selector))

    def wait_until(self, holds):
        WebDriverWait(self, 60, poll_frequency=0.005).until(lambda _: holds())

    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.execute_script(script, selector)

    def follow(self, text):
        """Click the first link on the screen that has this text."""
        self.press(self.find_element(By.PARTIAL_LINK_TEXT, text))

    def press(self, element):
        """A driver would scroll it to the edge, where a bar that stays on screen covers it."""
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def sheets(self):
        """The text of each printed sheet."""
        from pypdf import PdfReader

        pages = PdfReader(BytesIO(b64decode(self.print_page()))).pages
        return [" ".join(page.extract_text().split()) for page in pages]


class Chromium(Reader, webdriver.Chrome):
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


class Firefox(Reader, webdriver.Firefox):
    def __init__(self):
        program, driver = firefox_programs()
        options = webdriver.FirefoxOptions()
        options.binary_location = os.path.realpath(program)
        options.add_argument("-headless")
        for name, value in PREFERENCES.items():
            options.set_preference(name, value)
        self._home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        environment = {"PATH": os.environ["PATH"], "HOME": self._home.name}
        super().__init__(options, webdriver.FirefoxService(driver, env=environment))
        self.set_window_size(1200, 1000)
