"""Progress through a long ledger, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress() -> Iterator[Callable[[int], None]]:
    """Count lines on stderr once a second has passed: in place on a terminal, sparsely in a log."""
    interval, end = (0.2, "\r") if sys.stderr.isatty() else (5.0, "\n")
    due, shown = time.monotonic() + 1, ""

    def show(lines: int) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + interval, f"Checked {lines:,} lines"
            print(shown, end=end, file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown and end == "\r":
            print(" " * len(shown), end=end, file=sys.stderr, flush=True)
