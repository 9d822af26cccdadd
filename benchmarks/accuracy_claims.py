"""Accuracy of the embedded claim check on ../shared/data/claims, and its time beside a baseline.

    uv run benchmarks/accuracy_claims.py --no-model
    .venv-model/bin/python benchmarks/accuracy_claims.py    # after `bash .ci/model`

The baseline is the same model, on the same runtime, reading every window of the whole source.
"""

import argparse
import hashlib
import json
import sys
import time

from harness import ROOT
from veroq_agentmesh import ShieldEvaluator
from veroq_agentmesh._backends.embedded.entailment import DEFAULT_MODEL, load_model

CLAIMS = ROOT.parent / "shared" / "data" / "claims" / "claims.jsonl"
WINDOW = 512


def half(row):
    """Texts that share a source fall in the same half."""
    return ("tuning", "held out")[
        hashlib.sha256("\n".join(row["sources"]).encode()).digest()[0] % 2
    ]


def cpu_seconds(job, *arguments, **options):
    start = time.process_time()
    outcome = job(*arguments, **options)
    return outcome, time.process_time() - start


def whole_source_reader():
    import torch
    from transformers import AutoTokenizer

    torch.set_num_threads(1)
    model = load_model(DEFAULT_MODEL, None)
    model.judge("Load the weights.", "Load them.")
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MODEL, revision=model.name.partition("@")[2])

    def read(row):
        size = WINDOW - len(tokenizer(row["text"])["input_ids"]) - 1
        source = "\n".join(row["sources"])
        tokens = tokenizer(source, add_special_tokens=False, verbose=False)["input_ids"]
        windows = [tokens[at : at + size] for at in range(0, len(tokens), size)]
        return max(model.judge(tokenizer.decode(window), row["text"]) for window in windows)

    return read


def print_accuracy(name, rows):
    true = [row["passed"] for row in rows if row["label"] == "supported"]
    false = [row["passed"] for row in rows if row["label"] != "supported"]
    kept, leaked = sum(true) / len(true), sum(false) / len(false)
    print(f"| {name} | {len(rows)} | {(kept + 1 - leaked) / 2:.1%} | {kept:.1%} | {leaked:.1%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--baseline-every", type=int, default=10, metavar="N", help="Nth rows")
    options = parser.parse_args()
    rows = [json.loads(line) for line in CLAIMS.read_text(encoding="utf-8").splitlines()]
    evaluator = ShieldEvaluator(model=None if options.no_model else DEFAULT_MODEL)
    baseline = None if options.no_model else whole_source_reader()
    paired = []
    for number, row in enumerate(rows):
        report, ours = cpu_seconds(evaluator.evaluate, row["text"], sources=row["sources"])
        if report.error:
            sys.exit(report.error)
        row["passed"] = report.passed
        if baseline and number % options.baseline_every == 0:
            paired.append((ours, cpu_seconds(baseline, row)[1]))
            print(f"{number} of {len(rows)}", file=sys.stderr)

    print("| Texts | Count | Balanced accuracy | True ones that pass | False ones that pass |")
    print("|---|---|---|---|---|")
    print_accuracy("all", rows)
    for group in (half, lambda row: row["source"]):
        for name in sorted(set(map(group, rows))):
            print_accuracy(name, [row for row in rows if group(row) == name])
    if paired:
        ours, whole = (sum(times) / len(paired) for times in zip(*paired, strict=True))
        print(f"\nCPU time a text, on {len(paired)} texts: {ours:.2f} s, against {whole:.2f} s")
        print(f"over whole sources, which is {ours / whole:.0%}.")


if __name__ == "__main__":
    main()
