"""`authorize` beside other guards, and what a long run costs. All times are CPU time."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from correctover_ibex import CorrectoverIbexVerifier, Run, VerificationRequest
from harness import Row, published

WORKER = Path(__file__).with_name("runs_worker.py")
EDICTUM = "edictum[yaml]==0.19.0"
RIVALS = {
    "edictum": (EDICTUM, "Edictum 0.19.0 `evaluate`, one rule", 200),
    "edictum_with_two_parts": (EDICTUM, "Edictum 0.19.0 `evaluate`, the same two parts", 200),
    "govern": ("agent-governance-toolkit-core==5.0.0", "`govern` 5.0.0, one rule", 200),
    "invariant": ("invariant-ai==0.3.5", "Invariant 0.3.5, one local flow rule", 20),
}
JOBS = [
    ("`authorize`, default rules and a bound on the amount", "ours", ["edictum", "govern"]),
    (
        "The same, with a condition of two parts",
        "ours_with_the_engine",
        ["edictum", "edictum_with_two_parts"],
    ),
    ("The first, after nine calls that returned text", "ours_after_nine", ["edictum", "invariant"]),
]


def beside(ours: str, theirs: str, package: str, calls: int) -> tuple[float, float]:
    """The two take turns, and so share any drift."""
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        clean = {"HOME": home, "PATH": os.environ["PATH"], "OTEL_SDK_DISABLED": "true"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": clean}
        rival = published(theirs.partition("_")[0], package)
        workers = [
            stack.enter_context(
                subprocess.Popen([python, "-Wignore", WORKER, guard], cwd=home, **pipes)
            )
            for python, guard in ((sys.executable, ours), (rival, theirs))
        ]
        times: list[list[float]] = [[], []]
        for _ in range(31):
            for worker, taken in zip(workers, times, strict=True):
                print(calls, file=worker.stdin, flush=True)
                taken.append(float(worker.stdout.readline()))
    return median(times[0]), median(times[1])


def go_on(run: Run, first: int, calls: int) -> float:
    """Seconds a call, for calls that each act on a record and read new text."""
    start = time.process_time()
    for number in range(first, first + calls):
        arguments = {"order_id": f"A{number:06}", "status": "shipped"}
        output = arguments | {"note": f"Parcel P{number:06} left for c{number}@example.com today."}
        permit = run.authorize("update_order", arguments)
        if not run.verify(
            VerificationRequest("update_order", arguments, output), action=permit
        ).passed:
            raise RuntimeError("the benchmark's calls must pass")
    return (time.process_time() - start) / calls


def measure() -> Iterator[Row]:
    for name, ours, rivals in JOBS:
        for theirs in rivals:
            package, against, calls = RIVALS[theirs]
            yield Row(name, *beside(ours, theirs, package, calls), against)

    verifier = CorrectoverIbexVerifier()
    go_on(long := verifier.run(), 0, 10_000)
    pairs = [(go_on(long, n, 10), go_on(verifier.run(), n, 10)) for n in range(10_000, 12_000, 10)]
    late, early = map(median, zip(*pairs, strict=True))
    yield Row("`authorize` and `verify`, after 10,000 calls", late, early, "a run of ten calls")

    tracemalloc.start()
    full = verifier.run()
    for page in range(500):
        full.heard("a page", " ".join(f"w{page}x{word}" for word in range(1000)))
    for number in range(29_999):  # each is two entries, of which a run keeps up to 60,000
        full.authorize("ping", {"n": number}, tool_call_id=f"call_{number}")
    size = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    yield Row("Memory of a run at its bounds", size / 1e6, unit="MB")
