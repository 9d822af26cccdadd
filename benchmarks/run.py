"""Time every feature and print Markdown tables: `uv run benchmarks/run.py [AREA...]`.

An area is a file `bench_AREA.py` beside this one whose `measure()` yields rows.
"""

import argparse
import importlib
import os
from pathlib import Path

from harness import Row

AREAS = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))


def shown(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{value:.3g} {unit}" if value < 999 else f"{value:,.0f} {unit}"


def cells(row: Row) -> list[str]:
    ours = [row.name, shown(row.ours, row.unit)]
    if row.baseline is None:
        return [*ours, "", "", ""]
    return [*ours, shown(row.baseline, row.unit), f"{row.baseline / row.ours:.2f}x", row.against]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    areas = parser.parse_args().areas or AREAS
    if unknown := set(areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(sorted(unknown))}")
    # Start-up is timed as users meet it, with compiled bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for area in areas:
        print(f"\n### {area}\n\n| Job | Ours | Baseline | Ratio | Baseline is |\n{'|---' * 5}|")
        for row in importlib.import_module(f"bench_{area}").measure():
            print("|", " | ".join(cells(row)), "|", flush=True)


if __name__ == "__main__":
    main()
