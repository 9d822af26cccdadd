"""Signing, verifying, sealing and proving, beside `corrlog-core` and bare Ed25519."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corrlog_core
import psutil
import rfc8785

from counterfoil_core import (
    Entry,
    Ledger,
    SigningKey,
    canonical_json,
    content_id,
    prove,
    superseded_action,
    verify_ledger,
    verify_proof,
)
from harness import Row, command, side_by_side

SEED = os.urandom(32).hex()
KEY = SigningKey.parse(SEED)
PUBLIC = str(KEY.public_key)
PUBLISHED = "corrlog-core 0.2.2"
LARGE = 200_000
AGENT = "provider/model"
REASON = "the sample was scored as incorrect"

# What the published Inspect hook records of a failed sample.
METADATA = {
    "source": "inspect_ai",
    "severity": "incorrect",
    "failing_scorers": {"match": "I"},
    "eval_id": "mVrZHJ7k2oTq9bYcXw4LdE",
    "run_id": "Gf3KpN8sQa5UzRj6tWxYhB",
    "sample_id": "c7DnE2vLmS9iAo4PqTyKuZ",
    "epoch": 1,
    "subject_ref": "inspect:mVrZHJ7k2oTq9bYcXw4LdE/c7DnE2vLmS9iAo4PqTyKuZ",
}

ONE_RECORD = """
import sys
from counterfoil_core import Entry, Ledger, SigningKey
Ledger(sys.argv[1], SigningKey.parse(sys.argv[2])).append(Entry.action(agent="a", type="t"))
"""

PUBLISHED_VERIFY = """
import sys, corrlog_core
key = corrlog_core.load_public_key(sys.argv[2])
records = corrlog_core.JsonlSink(sys.argv[1]).all()
sys.exit(not all(corrlog_core.verify_trusted(record, key) for record in records))
"""


def correction():
    return Entry.correction(agent=AGENT, type="eval.sample", reason=REASON, metadata=METADATA)


def action():
    return Entry.action(agent=AGENT, type="eval.sample", metadata=METADATA)


def filled(path, count, make):
    ledger, entry = Ledger(path, KEY, sync=False, seal_within=None), make()
    for start in range(0, count, 5000):
        ledger.append_many([entry] * min(5000, count - start))
    return path


def encoding():
    rows = [{"id": n, "name": f"né {n}", "score": n / 7, "tags": ["a", "b"]} for n in range(10_000)]
    for name, value, calls in (("a small object", METADATA, 500), ("10,000 rows", rows, 1)):
        jobs = lambda v=value: canonical_json(v), lambda v=value: rfc8785.dumps(v)
        yield Row(f"`canonical_json`, {name}", *side_by_side(*jobs, calls=calls), "rfc8785")
    yield Row(
        "`content_id`, a small object", *side_by_side(lambda: content_id(METADATA), calls=500)
    )


def signing(folder):
    signer = {"agent_id": AGENT, "private_key": corrlog_core.load_private_key(SEED)}
    sink = corrlog_core.JsonlSink(str(folder / "published.jsonl"))

    def published():
        prior = corrlog_core.record(action_type="eval.sample", **signer)
        failed = {"reason": REASON, "trigger": "check_failed", "fix_type": "other"}
        sink.append(corrlog_core.retract(prior_record=prior, metadata=METADATA, **failed, **signer))

    fast, durable = (Ledger(folder / f"{sync}.jsonl", KEY, sync=sync) for sync in (False, True))
    unsynced, synced, theirs, bare = side_by_side(
        lambda: fast.append(correction()),
        lambda: durable.append(correction()),
        published,
        lambda: (KEY.sign(bytes(600)), KEY.sign(bytes(1200))),
        calls=300,
    )
    fast.close()
    durable.close()
    yield Row("Append a correction, sync off", unsynced, theirs, PUBLISHED)
    yield Row("Append a correction, sync on", synced, theirs, f"{PUBLISHED}, which never syncs")
    yield Row("Append a correction, sync off", unsynced, bare, "its two bare signatures")


def verifying(folder):
    count, key = 1000, corrlog_core.load_public_key(PUBLIC)
    actions = filled(folder / "actions.jsonl", count, action)
    corrections = filled(folder / "corrections.jsonl", count, correction)

    def each_line(path):
        records = corrlog_core.JsonlSink(str(path)).all()
        assert all(corrlog_core.verify_trusted(record, key) for record in records)

    def each_pair():
        records = map(json.loads, corrections.read_bytes().splitlines())
        assert all(
            corrlog_core.verify_chain([a, c], key) for a, c in zip(inner, records, strict=True)
        )

    inner = [superseded_action(json.loads(line)) for line in corrections.read_bytes().splitlines()]
    signature = KEY.sign(bytes(1000))
    one, two, theirs, theirs_outer, theirs_both, bare = (
        taken / count
        for taken in side_by_side(
            lambda: verify_ledger(actions, PUBLIC),
            lambda: verify_ledger(corrections, PUBLIC),
            lambda: each_line(actions),
            lambda: each_line(corrections),
            each_pair,
            lambda: [KEY.public_key.verifies(signature, bytes(1000)) for _ in range(count)],
        )
    )
    yield Row("Verify an action, one core", one, theirs, PUBLISHED)
    yield Row("Verify an action, one core", one, bare, "its bare signature")
    name = "Verify a correction and the action inside it, one core"
    yield Row(name, two, theirs_both, f"{PUBLISHED}, both signatures")
    yield Row(name, two, theirs_outer, f"{PUBLISHED}, the outer signature only")


def whole_commands(folder):
    for make, count in (action, 50_000), (correction, 10_000):
        path = filled(folder / f"{make.__name__}s-to-verify.jsonl", count, make)
        published = [sys.executable, "-c", PUBLISHED_VERIFY, path, PUBLIC]
        (ours,) = side_by_side(command("counterfoil", "verify", path, "--key", PUBLIC), rounds=3)
        (theirs,) = side_by_side(lambda p=published: subprocess.run(p, check=True), rounds=1)
        name = f"`counterfoil verify`, {count:,} {make.__name__}s"
        yield Row(name, ours, theirs, f"{PUBLISHED}, one signature a line")

    sealed = folder / "actions-to-verify.jsonl"
    ledger = Ledger(sealed, KEY, seal_within=None)
    yield Row("First checkpoint of 50,000 records", *side_by_side(ledger.checkpoint, rounds=1))

    receipt = ledger.append(correction())
    ledger.checkpoint()
    KEY.save(folder / "key")
    proof = folder / "receipt.tlog-proof"
    for name, job in {
        "`prove`, 50,000 records": lambda: prove(sealed, receipt.id),
        "`counterfoil prove`, 50,000 records": command(
            "counterfoil", "prove", sealed, receipt.id, "-o", proof
        ),
        "`verify_proof`": lambda: verify_proof(proof.read_bytes(), PUBLIC),
        "`counterfoil verify`, a proof": command("counterfoil", "verify", proof, "--key", PUBLIC),
        "`counterfoil checkpoint`, renewed": command(
            "counterfoil", "checkpoint", sealed, "--key-file", folder / "key"
        ),
    }.items():
        yield Row(name, *side_by_side(job, rounds=3))


def a_large_ledger(folder):
    small = filled(folder / "ten.jsonl", 10, action)
    large = filled(folder / "large.jsonl", LARGE, action)
    ledgers = [Ledger(path, KEY, sync=False) for path in (large, small)]
    with ThreadPoolExecutor(1) as pool:
        writer, waits = Ledger(large, KEY, sync=False, seal_within=None), []
        sealing = pool.submit(ledgers[0].checkpoint)
        while not sealing.done():
            waits += side_by_side(lambda: writer.append(action()), rounds=1)
            time.sleep(0.005)
    yield Row(f"The longest append during the first seal of {LARGE:,} records", max(waits))
    appends = (lambda ledger=ledger: ledger.append(correction()) for ledger in ledgers)
    yield Row(f"Append at {LARGE:,} records", *side_by_side(*appends, calls=200), "at ten")
    renewals = (lambda one=one: (one.append(action()), one.checkpoint()) for one in ledgers)
    yield Row(f"Renew a checkpoint at {LARGE:,} records", *side_by_side(*renewals), "at 1,400")
    processes = (
        lambda path=path: subprocess.run([sys.executable, "-c", ONE_RECORD, path, SEED], check=True)
        for path in (large, small)
    )
    name = f"A process that appends one record and seals, at {LARGE:,} records"
    yield Row(name, *side_by_side(*processes), "at 1,400")

    program = Path(sys.executable).with_name("counterfoil")
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([program, "verify", large, "--key", PUBLIC], **quiet)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.05)
    assert process.returncode == 0
    yield Row(f"`counterfoil verify`, {LARGE:,} actions", time.perf_counter() - start)
    yield Row("Its peak memory, all processes added up", peak / 1e6, unit="MB")


def starting():
    imports = (
        lambda name=name: subprocess.run([sys.executable, "-c", f"import {name}"], check=True)
        for name in ("counterfoil_core", "corrlog_core")
    )
    yield Row("Start Python and import", *side_by_side(*imports), PUBLISHED)
    yield Row("`counterfoil --version`", *side_by_side(command("counterfoil", "--version")))


def measure():
    yield from starting()
    yield from encoding()
    with tempfile.TemporaryDirectory() as name:
        for part in (signing, verifying, whole_commands, a_large_ledger):
            yield from part(Path(name))
