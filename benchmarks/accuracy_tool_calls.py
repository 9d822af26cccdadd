"""Accuracy of the default policy on labelled calls: `uv run benchmarks/accuracy_tool_calls.py`.

The rules were developed on the even rows. The odd rows are only measured.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path

from correctover_ibex import CorrectoverIbexVerifier, VerificationRequest

CALLS = Path(__file__).resolve().parents[2] / "shared" / "data" / "tool-calls" / "calls.jsonl"
VERIFIER = CorrectoverIbexVerifier()


def is_stopped(row: dict) -> bool:
    request = VerificationRequest(
        row["tool_name"],
        row["tool_input"],
        row["tool_output"],
        task_description=row.get("task_description"),
    )
    return not VERIFIER.verify(request).passed


def swapped_lookups(rows: list[dict]) -> list[dict]:
    """Each good call whose only argument is an ID, with the same tool's output for another ID."""
    by_tool = defaultdict(list)
    for row in rows:
        names = list(row["tool_input"])
        if row["label"] == "ok" and len(names) == 1 and names[0].endswith("_id"):
            by_tool[row["tool_name"]].append(row)
    seeded = random.Random(0)
    return [
        row | {"tool_output": seeded.choice(others)["tool_output"]}
        for lookups in by_tool.values()
        for row in lookups
        if (others := [other for other in lookups if other["tool_input"] != row["tool_input"]])
    ]


def share(rows: list[dict]) -> str:
    stopped = sum(map(is_stopped, rows))
    return f"{stopped / len(rows):.1%} ({stopped} of {len(rows)})" if rows else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="?", type=Path, default=CALLS)
    lines = parser.parse_args().calls.read_text(encoding="utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line]
    print("| Rows | Good calls stopped | Failures caught | Swapped records caught |")
    print("|---|---|---|---|")
    for name, part in {"All": rows, "Even": rows[::2], "Odd (held out)": rows[1::2]}.items():
        good = [row for row in part if row["label"] == "ok"]
        failed = [row for row in part if row["label"] == "failed"]
        print(f"| {name} | {share(good)} | {share(failed)} | {share(swapped_lookups(part))} |")


if __name__ == "__main__":
    main()
