"""Accuracy and CPU time of the embedded claim check, on the labelled texts in ../shared/data.

uv run benchmarks/accuracy_claims.py --no-model
.venv-model/bin/python benchmarks/accuracy_claims.py    # after `bash .ci/model`; 12 minutes
"""

import argparse
import hashlib
import json
import sys
import time

from harness import ROOT
from veroq_agentmesh import ShieldEvaluator

DATA = ROOT.parent / "shared" / "data" / "claims"


def half(row):
    """Texts that share their sources fall in the same half."""
    digest = hashlib.sha256("\n".join(row["sources"]).encode()).digest()
    return ("tuning", "held out")[digest[0] % 2]


def measured(evaluator, name, *, with_questions):
    rows = [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text("utf-8").splitlines()]
    for row in rows:
        question = row.get("question") if with_questions else None
        start = time.process_time()
        report = evaluator.evaluate(row["text"], sources=row["sources"], question=question)
        if report.error:
            sys.exit(report.error)
        row |= {"passed": report.passed, "seconds": time.process_time() - start}
    return rows


def print_row(name, rows):
    true = [row["passed"] for row in rows if row["label"] == "supported"]
    false = [row["passed"] for row in rows if row["label"] != "supported"]
    kept, leaked = sum(true) / len(true), sum(false) / len(false)
    seconds = sorted(row["seconds"] for row in rows)
    cells = [f"{share:.1%}" for share in ((kept + 1 - leaked) / 2, kept, leaked)]
    cells += [f"{sum(seconds) / len(rows):.2f} s", f"{seconds[int(len(rows) * 0.95)]:.2f} s"]
    print(f"| {name} | {len(rows)} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--no-questions", action="store_true")
    parser.add_argument("--only", choices=["answers", "claims"])
    options = parser.parse_args()
    evaluator = ShieldEvaluator(model=None) if options.no_model else ShieldEvaluator()
    if not options.no_model:
        import torch

        torch.set_num_threads(1)
        evaluator.evaluate("Load the weights.", sources=["Load them."])
    print("| Texts | Count | Balanced accuracy | True pass | False pass | Mean CPU | p95 CPU |")
    print("|---|---|---|---|---|---|---|")
    for name in [options.only] if options.only else ["answers", "claims"]:
        rows = measured(evaluator, name, with_questions=not options.no_questions)
        print_row(name, rows)
        for group in (half, lambda row: row["source"]):
            for part in sorted(set(map(group, rows))):
                print_row(f"{name}, {part}", [row for row in rows if group(row) == part])


if __name__ == "__main__":
    main()
