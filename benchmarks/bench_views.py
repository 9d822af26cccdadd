"""`counterfoil show`, `export` and `report`, and the report's page in Chromium.

No published package has these commands, so `counterfoil verify` on the same ledger is the measure.
"""

import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from counterfoil_core import Entry, Ledger, SigningKey, content_id
from harness import ROOT, Row, command, side_by_side

sys.path.append(str(ROOT / "tests" / "core"))
from report_browser import Chromium, installed

KEY = SigningKey.generate()
TRUST = ("--key", str(KEY.public_key))
LARGE = 100_000

# Each waits until the browser has drawn the result, and gives the milliseconds that took.
TIMED = """
    const done = arguments[0], start = performance.now(), form = document.forms.filters;
    const stop = () => done(performance.now() - start);
    const drawn = () => requestAnimationFrame(() => setTimeout(stop));
    const set = (control, value, event) => {
        form.reset();
        control.value = value;
        control.dispatchEvent(new Event(event, {bubbles: true}));
        drawn();
    };
"""
ACTS = {
    "filter by rule": "set(form.rule, JSON.stringify('rule-3'), 'change')",
    "search": "set(form.search, 'agent-7 blocked', 'input')",
    "open a receipt": """
        const dialog = document.querySelector("dialog");
        dialog.close();
        document.querySelector("#rows button").click();
        new MutationObserver(drawn).observe(dialog, {attributes: true});
    """,
}
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
"""


def entry(chance: random.Random) -> Entry:
    tool, agent = f"tool-{chance.randrange(40)}", f"agent-{chance.randrange(12)}"
    digests = {name: content_id(chance.random()) for name in ("input", "output", "decision")}
    metadata = {"source": "correctover-ibex", "tool": tool, **digests}
    if chance.random() < 0.8:
        return Entry.action(agent=agent, type="tool.call", target=tool, metadata=metadata)
    rule = f"rule-{chance.randrange(25)}"
    metadata["rules"] = [rule]
    reason = f"blocked by {rule}"
    return Entry.correction(agent=agent, type="tool.call", reason=reason, metadata=metadata)


def sealed_ledger(folder: Path, count: int) -> Path:
    path, chance = folder / f"{count}.jsonl", random.Random(count)
    with Ledger(path, KEY, sync=False) as ledger:
        for start in range(0, count, 1000):
            ledger.append_many(entry(chance) for _ in range(min(1000, count - start)))
        ledger.checkpoint()
    return path


def commands(ledger: Path, count: int, rounds: int) -> Iterator[Row]:
    views = {
        "show": ("show", ledger),
        "show --json": ("show", ledger, "--json"),
        "export": ("export", ledger, "-o", ledger.with_suffix(".copy")),
        "export --format csv": ("export", ledger, "-o", ledger.with_suffix(".csv")),
        "report": ("report", ledger, *TRUST, "-o", ledger.with_suffix(".html")),
    }
    lines = [("verify", ledger, *TRUST), *views.values()]
    verify, *times = side_by_side(*(command("counterfoil", *line) for line in lines), rounds=rounds)
    for name, seconds in zip(views, times, strict=True):
        yield Row(f"`{name}`, {count:,} records", seconds, verify, "`counterfoil verify`")


def sizes(ledger: Path) -> Iterator[Row]:
    page = ledger.with_suffix(".html")
    megabytes = (path.stat().st_size / 1e6 for path in (page, ledger))
    yield Row(f"Page size, {LARGE:,} records", *megabytes, "the ledger's file", "MB")
    if sys.platform != "win32":
        line = [Path(sys.executable).with_name("counterfoil"), "report", ledger, *TRUST, "-o", page]
        peak = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *line])
        yield Row(f"`report` peak memory, {LARGE:,} records", int(peak) / 1e6, unit="MB")


def in_browser(page: Path) -> Iterator[Row]:
    with Chromium() as browser:
        [load] = side_by_side(lambda: browser.open(page), rounds=3)
        yield Row(f"Page: load {LARGE:,} records", load)
        for name, act in ACTS.items():
            times = [browser.execute_async_script(TIMED + act) for _ in range(7)]
            yield Row(f"Page: {name}", statistics.median(times) / 1e3)
        browser.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
        heap = browser.execute_cdp_cmd("Runtime.getHeapUsage", {})["usedSize"]
        yield Row("Page: JavaScript heap", heap / 1e6, unit="MB")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for count, rounds in ((10, 5), (LARGE // 10, 3), (LARGE, 1)):
            ledger = sealed_ledger(Path(folder), count)
            yield from commands(ledger, count, rounds)
        yield from sizes(ledger)
        if installed():
            yield from in_browser(ledger.with_suffix(".html"))
        else:
            print("The page was not timed: .ci/chromium installs the browser.", file=sys.stderr)
