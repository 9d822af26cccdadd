"""Timing that every benchmark shares."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The benchmarks start the same servers as the tests.
sys.path.append(str(ROOT / "tests" / "kit"))


@dataclass(frozen=True)
class Row:
    """One measurement. `ours` and `baseline` are in `unit`; for both, less is better."""

    name: str
    ours: float
    baseline: float | None = None
    against: str = ""
    unit: str = "s"


def side_by_side(*jobs: Callable[[], object], calls: int = 1, rounds: int = 7) -> list[float]:
    """Median seconds a call of each job. Rounds alternate, so that all jobs share any drift."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            for _ in range(calls):
                job()
            taken.append((time.perf_counter() - start) / calls)
    return [statistics.median(taken) for taken in times]


def command(name: str, *arguments: object, exits: int = 0) -> Callable[[], None]:
    """A job that runs an installed command and insists on its exit code."""
    line = [str(Path(sys.executable).with_name(name)), *map(str, arguments)]

    def job() -> None:
        done = subprocess.run(line, capture_output=True, text=True)
        if done.returncode != exits:
            raise RuntimeError(f"{name} exited {done.returncode}: {done.stderr[-2000:]}")

    return job


def published(name: str, *install: str) -> Path:
    """The Python of an environment that holds a published package with one of our names."""
    home = ROOT / f".venv-published-{name}"
    python = home / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    ready = home / "ready"
    if not ready.exists():
        uv = ["uv", "--quiet", "--no-config"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, *install], check=True)
        ready.touch()
    return python
