"""Reads installed files through `read_file`: `uv run benchmarks/false_alarms_in_files.py`."""

import random
import sysconfig
from itertools import islice
from pathlib import Path

from accuracy_tool_calls import share

FILES = 5000


def call(path: Path) -> dict | None:
    """None for a file that is not UTF-8 text, or is over 1 MB."""
    try:
        text = path.read_bytes().decode() if path.stat().st_size <= 1_000_000 else "\0"
    except UnicodeDecodeError:
        return None
    row = {"tool_name": "read_file", "tool_input": {"path": str(path)}, "tool_output": text}
    return None if "\0" in text else row


if __name__ == "__main__":
    found = Path(sysconfig.get_path("purelib")).rglob("*")
    paths = sorted(path for path in found if path.suffix != ".pyc" and path.is_file())
    random.Random(0).shuffle(paths)
    print("Stopped:", share(list(islice(filter(None, map(call, paths)), FILES))))
