"""Ledgers for the tests of `show`, `export` and `report`, and a quick way to run them."""

import io
import json
import os
from contextlib import chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

import corrlog_core
import pytest

from core_samples import KEY, KEY_SEED, lines_of
from counterfoil_core import Entry, Ledger
from counterfoil_core._cli import main

SOURCES = ("correctover-ibex", "inspect_ai", "veroq-agentmesh")
ODD_METADATA = [
    {"source": 5, "tool": {"name": "x"}, "rules": "one"},
    {"source": None, "tool": ["a"], "rules": [1, None, {"id": "r"}, ["s"], "", "twice", "twice"]},
    {"source": True, "rules": {"by-name": 0}, "failing_scorers": 3},
    {"rules": 1e300, "__proto__": {"constructor": 1}},
    {"source": "__proto__", "tool": "constructor", "failing_scorers": [[]]},
]


def run(*arguments, env=None, cwd="."):
    """`counterfoil` in this process, since starting one would take most of each test's time."""
    line = ["counterfoil", *map(str, arguments)]
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with (
        patch("sys.argv", line),
        patch("sys.__stdout__", stdout),
        patch.dict(os.environ, {"COLUMNS": "", **(env or {})}),
        chdir(cwd),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    stdout.seek(0)
    stderr.seek(0)
    return CompletedProcess(line, ended.value.code or 0, stdout.read(), stderr.read())


def write(location, entries, *, sealed=True):
    with Ledger(location, KEY, sync=False, seal_within=None) as ledger:
        receipts = ledger.append_many(entries)
        if sealed:
            ledger.checkpoint()
    return receipts


def failure(agent="support", reason="blocked", **metadata):
    return Entry.correction(agent=agent, type="tool.call", reason=reason, metadata=metadata)


def mixed():
    """Six receipts: one passed, four failed and one unresolved."""
    tools, evals, claims = SOURCES
    search = {"source": tools, "tool": "search"}
    return [
        Entry.action(agent="support", type="tool.call", target="search", metadata=search),
        failure(reason="the tool timed out", rules=["latency"], **search),
        failure("billing", source=tools, tool="refund", rules=["secret", "latency"]),
        failure("mockllm/model", "sample 7 failed", source=evals, rules=["match"]),
        Entry.unknown(agent="writer", subject="a claim", note="no evidence"),
        failure("writer", "contradicted", source=claims),
    ]


def write_plain(path, timestamps):
    """Unchained records from corrlog-core: an action for each time, then a correction as the
    published corrlog-inspect writes one."""
    signer = {
        "agent_id": "old",
        "private_key": corrlog_core.load_private_key(KEY_SEED.hex()),
    }
    records = [
        corrlog_core.record(action_type="eval.sample", timestamp=timestamp, **signer)
        for timestamp in timestamps
    ]
    correction = corrlog_core.retract(
        prior_record=records[-1],
        reason="scored incorrect",
        trigger="check_failed",
        metadata={"source": "inspect_ai", "failing_scorers": {"includes": "I"}},
        timestamp=timestamps[-1],
        **signer,
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in [*records, correction]))


def _edit(line):
    return line.replace(b"timed out", b"succeeded")


# Each takes the lines of `mixed()`.
DAMAGE = {
    "edited": lambda lines: [lines[0], _edit(lines[1]), *lines[2:]],
    "deleted": lambda lines: [lines[0], *lines[2:]],
    "replayed": lambda lines: [*lines, lines[1]],
    "cut": lambda lines: lines[:-1],
    "junk": lambda lines: [lines[0], b"\x1b[2J\xff junk\n", *lines[1:]],
    "duplicate member": lambda lines: [b'{"kind":"unknown",' + lines[0][1:], *lines[1:]],
    "over the limit": lambda lines: [lines[0], b" " * 3_000_000 + lines[1], *lines[2:]],
}


def damage(path, name):
    path.write_bytes(b"".join(DAMAGE[name](lines_of(path))))
