"""`counterfoil show`, `runs`, `export` and `report`, and the report's page in Chromium.

No published package has these commands, so `counterfoil verify` on the same ledger is the measure.
If COUNTERFOIL_EARLIER names an earlier release's `counterfoil`, its page is timed beside ours.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from counterfoil_core import Entry, Ledger, SigningKey, content_id
from harness import ROOT, Row, command, side_by_side

sys.path.append(str(ROOT / "tests" / "core"))
from report_browser import Chromium, has_chromium

KEY = SigningKey.generate()
TRUST = ("--key", str(KEY.public_key))
LARGE, RUN_RECORDS = 100_000, 20
EARLIER = os.environ.get("COUNTERFOIL_EARLIER")

# Each waits until the browser has drawn the result, and gives the milliseconds that took.
TIMED = """
    const done = arguments[0], start = performance.now(), form = document.forms.filters;
    const stop = () => done(performance.now() - start);
    const drawn = () => requestAnimationFrame(() => setTimeout(stop));
    const set = (control, value, event) => {
        control.value = value;
        control.dispatchEvent(new Event(event, {bubbles: true}));
        drawn();
    };
"""
CLEAR = """
    document.querySelector("dialog button").click();
    document.querySelector("#clear").click();
    document.querySelector("#list").scrollIntoView();
    setTimeout(drawn, 200);  // so that the next act begins in an idle browser
"""
ACTS = {
    "filter by rule": "set(form.rule, JSON.stringify('rule-3'), 'change')",
    "search for words": "set(form.search, 'agent-7 blocked', 'input')",
    "search for part of an ID": "set(form.search, 'abc1', 'input')",
    "open a receipt": """
        new MutationObserver(drawn).observe(document.querySelector("dialog"), {attributes: true});
        document.querySelector("#rows .id > *").click();
    """,
}
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
"""


def run_of(chance: random.Random) -> Iterator[Entry]:
    """A start, nine calls of which a fifth fail, and an end."""
    who = {
        "agent": f"agent-{chance.randrange(12)}",
        "principal": (f"user-{chance.randrange(50)}", "user"),
    }
    run = {"source": "correctover-ibex", "run_id": chance.randbytes(16).hex()}
    yield Entry.action(type="run.start", metadata={**run, "step": "start"}, **who)
    for _ in range(RUN_RECORDS // 2 - 1):
        tool = f"tool-{chance.randrange(40)}"
        call = {**run, "tool": tool, "call": chance.randbytes(16).hex()}
        call["tool_call_id"] = f"call_{chance.randbytes(8).hex()}"
        for step in ("authorization", "outcome"):
            digests = {name: content_id(chance.random()) for name in ("action_id", "decision_id")}
            about = {"type": "tool.call", "target": tool, **who}
            metadata = {**call, **digests, "step": step}
            if step == "authorization" or chance.random() < 0.8:
                yield Entry.action(metadata=metadata, **about)
                continue
            rule = f"rule-{chance.randrange(25)}"
            metadata |= {"rules": [rule], "summary": f"The result of {tool} was blocked: {rule}."}
            yield Entry.correction(reason=f"blocked by {rule}", metadata=metadata, **about)
    yield Entry.action(type="run.end", metadata={**run, "step": "end"}, **who)


def sealed_ledger(folder: Path, count: int) -> Path:
    path, chance = folder / f"{count}.jsonl", random.Random(count)
    with Ledger(path, KEY, sync=False, seal_within=None) as ledger:
        for _ in range(count // RUN_RECORDS):
            ledger.append_many(run_of(chance))
        ledger.checkpoint()
    return path


def commands(ledger: Path, count: int, rounds: int) -> Iterator[Row]:
    views = {
        "show": ("show", ledger),
        "runs": ("runs", ledger),
        "export": ("export", ledger, "-o", ledger.with_suffix(".copy")),
        "export --format csv": ("export", ledger, "-o", ledger.with_suffix(".csv")),
        "export --format otlp": ("export", ledger, "--format", "otlp"),
        "report": ("report", ledger, *TRUST, "-o", ledger.with_suffix(".html")),
    }
    lines = [("verify", ledger, *TRUST), *views.values()]
    verify, *times = side_by_side(*(command("counterfoil", *line) for line in lines), rounds=rounds)
    for name, seconds in zip(views, times, strict=True):
        yield Row(f"`{name}`, {count:,} records", seconds, verify, "`counterfoil verify`")


def compared(name: str, ours: float, earlier: float | None = None, *, unit: str = "s") -> Row:
    return Row(name, ours, earlier, "the earlier release" if earlier else "", unit)


def report(program: Path | str, ledger: Path, page: Path) -> float:
    """Makes a page, and gives the megabytes of memory that took."""
    line = [program, "report", ledger, *TRUST, "-o", page]
    return int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY, *line])) / 1e6


def busy(browser: Chromium) -> float:
    """The milliseconds of processor time that the page's own thread has used."""
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration") * 1e3


def in_browser(pages: list[Path]) -> Iterator[Row]:
    times: dict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in pages])
    with Chromium() as browser:
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        for _ in range(3):
            for place, page in enumerate(pages):
                browser.open(page)
                times["load"][place].append(browser.execute_script("return performance.now()"))
                times["load, CPU"][place].append(busy(browser))
                for name, act in [*ACTS.items()] * 3:
                    browser.execute_async_script(TIMED + CLEAR)
                    before = busy(browser)
                    times[name][place].append(browser.execute_async_script(TIMED + act))
                    times[f"{name}, CPU"][place].append(busy(browser) - before)
    for name, taken in times.items():
        yield compared(f"Page: {name}", *(statistics.median(each) / 1e3 for each in taken))


def large_page(ledger: Path) -> Iterator[Row]:
    programs = [Path(sys.executable).with_name("counterfoil"), *([EARLIER] if EARLIER else [])]
    pages = [ledger.with_suffix(f".{place}.html") for place in range(len(programs))]
    peaks = [report(program, ledger, page) for program, page in zip(programs, pages, strict=True)]
    size = f"{LARGE:,} records in {LARGE // RUN_RECORDS:,} runs"
    yield compared(f"`report` peak memory, {size}", *peaks, unit="MB")
    yield compared(f"Page: size, {size}", *(page.stat().st_size / 1e6 for page in pages), unit="MB")
    if has_chromium():
        yield from in_browser(pages)
    else:
        print("The page was not timed: .ci/chromium installs the browser.", file=sys.stderr)


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        for count, rounds in ((RUN_RECORDS, 3), (LARGE // 10, 2)):
            yield from commands(sealed_ledger(Path(folder), count), count, rounds)
        if sys.platform != "win32":
            yield from large_page(sealed_ledger(Path(folder), LARGE))
