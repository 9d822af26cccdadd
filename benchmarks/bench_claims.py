"""Claim checks without a model. accuracy_claims.py times the model."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from counterfoil_core import Ledger, SigningKey
from harness import ROOT, Row, command, published, side_by_side
from veroq_agentmesh import ShieldEvaluator

sys.path.append(str(ROOT / "tests" / "veroq-agentmesh"))
from shield_server import Reply, ShieldServer, hosted

PUBLISHED = "veroq-agentmesh 0.2.0"
WORKER = Path(__file__).with_name("claims_worker.py")
GOOD = hosted(0.9, "supported", "supported", "supported")


def measure():
    theirs = published("veroq-agentmesh", "veroq-agentmesh==0.2.0", "veroq==2.2.0")
    with ShieldServer() as server:
        yield from through_shield(server, theirs)
    with tempfile.TemporaryDirectory() as folder:
        yield from embedded(Path(folder))


def through_shield(server, theirs):
    server.script(GOOD)
    lines = [[python, WORKER, server.url] for python in (sys.executable, theirs)]

    def process(line):
        return lambda: subprocess.run(line, input=b"1\n", check=True, capture_output=True)

    yield Row("Start, import and one hosted check", *side_by_side(*map(process, lines)), PUBLISHED)

    def hundred_checks(worker):
        def job():
            print(100, file=worker.stdin, flush=True)
            assert worker.stdout.readline() == "done\n"

        job()
        return job

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(lines[0], **pipes) as ours, subprocess.Popen(lines[1], **pipes) as other:
        times = side_by_side(hundred_checks(ours), hundred_checks(other))
    yield Row("Guarded hosted check, on loopback", *(t / 100 for t in times), PUBLISHED)

    server.script(Reply(GOOD, delay=0.05))
    texts = [f"Plant {number} made 400 anvils." for number in range(64)]
    with ShieldEvaluator("bench", server.url) as evaluator:
        times = side_by_side(
            lambda: evaluator.evaluate_many(texts, concurrency=16),
            lambda: [evaluator.evaluate(text) for text in texts],
            rounds=3,
        )
    yield Row("64 texts, from a service that takes 50 ms", *times, "one at a time")


def report_of(sentences):
    pick = random.Random(sentences)
    measures = ["revenue", "payroll", "inventory", "rent", "profit", "debt"]
    return [
        f"{''.join(pick.choices('bcdfglmnprstaeiou', k=7)).title()} reported "
        f"{pick.choice(measures)} of ${pick.randint(11, 999) / 10}M in {pick.randint(2001, 2024)}."
        for _ in range(sentences)
    ]


def embedded(folder):
    for claims, sentences in [(3, 30), (30, 3000), (300, 30_000)]:
        facts = report_of(sentences)
        source, text = " ".join(facts), " ".join(facts[:: sentences // claims])
        (folder / "source.txt").write_text(source)
        (folder / "text.txt").write_text(text)
        kept = ShieldEvaluator(model=None)

        def check(evaluator, text=text, source=source):
            assert evaluator.evaluate(text, sources=[source]).passed

        files = [folder / "text.txt", "--source", folder / "source.txt"]
        fresh, again, by_command = side_by_side(
            lambda: check(ShieldEvaluator(model=None)),
            lambda kept=kept: check(kept),
            command("veroq-agentmesh", "check", *files, "--model", "none"),
            rounds=5,
        )
        name = f"{claims} claims against {sentences:,} sentences, no model"
        yield Row(name, fresh)
        yield Row(f"{name}, same sources again", again)
        yield Row(f"{name}, command", by_command)

    facts = report_of(30)
    with Ledger(folder / "receipts.jsonl", SigningKey.generate()) as ledger:
        signing = ShieldEvaluator(model=None, ledger=ledger)
        [signed] = side_by_side(
            lambda: signing.evaluate(" ".join(facts[:3]), sources=facts), calls=20
        )
    yield Row("3 claims, no model, signed and synced", signed)
