"""The `correctover-ibex` command."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from correctover_ibex._cli import pins
from correctover_ibex._cli.rules_page import markdown
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._proofs.recompute import export_proof, recompute_proof
from correctover_ibex._rules.catalogue import RULES
from correctover_ibex._transcripts.calls_file import calls_in_file, values_in
from correctover_ibex._verifier import CorrectoverIbexVerifier
from counterfoil_core import InputError
from counterfoil_core.commands import (
    JsonOption,
    KeyFileOption,
    LedgerOption,
    new_app,
    open_ledger,
    print_json,
    printable,
    read_text,
    run,
)

_BATCH = 1000
app = new_app("correctover-ibex", "Check the results of an agent's tool calls.")

FileArgument = Annotated[str, typer.Argument(metavar="[FILE]", help="A file, or - for stdin.")]
PolicyOption = Annotated[
    Path | None, typer.Option("--policy", metavar="FILE", help="A policy in TOML.")
]
ProofsOption = Annotated[
    Path | None,
    typer.Option(
        "--proofs", metavar="FILE", help="Write proofs, which hold whole outputs, to this new file."
    ),
]


def _unusable(problems: list[dict[str, str]], place: str, error: InputError) -> None:
    problems.append({"place": place, "error": str(error)})
    print(printable(f"error: {place}: {error}"), file=sys.stderr)


def _results(
    text: str, verifier: CorrectoverIbexVerifier, proofs: TextIO | None, problems: list[Any]
) -> Iterator[tuple[str, IbexVerdictResult]]:
    for place, request in calls_in_file(text):
        try:
            if isinstance(request, InputError):
                raise request
            result = verifier.verify(request)
        except InputError as error:
            _unusable(problems, place, error)
            continue
        if proofs and result.fully_scanned:
            print(json.dumps(export_proof(request, result)), file=proofs)
        yield place, result


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _described(place: str, result: IbexVerdictResult) -> dict[str, Any]:
    return {
        "place": place,
        "tool": result.tool_name,
        "tool_call_id": result.tool_call_id,
        "decision": result.ibex_decision,
        "confidence": result.verdict.confidence,
        "findings": [finding.to_dict() for finding in result.findings],
        "action_id": result.action_id,
        "decision_id": result.decision_id,
        "proof_hash": result.verdict.proof_hash,
    }


@app.command()
def check(
    file: FileArgument = "-",
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    proofs: ProofsOption = None,
    ledger: LedgerOption = None,
    key_file: KeyFileOption = None,
) -> None:
    """Check a file of calls, or saved OpenAI or Anthropic conversations.

    Exits 1 if a call is stopped; else 2 if a part of the file is unusable or it holds no call.
    """
    if key_file and not ledger:
        raise InputError("--key-file signs receipts, so it needs --ledger")
    config = CorrectoverIbexConfig.from_toml(policy) if policy else None
    counts: Counter[str] = Counter()
    calls: list[dict[str, Any]] = []
    problems: list[dict[str, str]] = []
    with ExitStack() as stack:
        receipts = stack.enter_context(open_ledger(ledger, key_file)) if ledger else None
        verifier = CorrectoverIbexVerifier(config, ledger=receipts)
        text = read_text(file)
        out = stack.enter_context(open(proofs, "x", opener=_private)) if proofs else None
        results = _results(text, verifier, out, problems)
        while batch := list(islice(results, _BATCH)):
            for place, result in batch:
                counts[result.ibex_decision] += 1
                if as_json:
                    calls.append(_described(place, result))
                elif not result.passed:
                    lines = [f"{place}: {result.ibex_decision} {result.tool_name}"]
                    lines += [f"  {finding}" for finding in result.findings]
                    print("\n".join(map(printable, lines)))
    if not counts and not problems:
        raise InputError("there is no tool call to check")

    summary = {
        "allowed": counts["ALLOW"],
        "blocked": counts["BLOCK"],
        "escalated": counts["ESCALATE"],
        "unusable": len(problems),
    }
    if as_json:
        print_json({"checked": counts.total(), **summary, "calls": calls, "problems": problems})
    else:
        print(f"{counts.total():,} checked:", ", ".join(f"{n:,} {k}" for k, n in summary.items()))
    raise typer.Exit(1 if counts.total() > counts["ALLOW"] else 2 if problems else 0)


@app.command()
def rules(
    as_json: JsonOption = False,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown page.")] = False,
) -> None:
    """List the built-in rules."""
    if as_json:
        members = ("id", "dimension", "severity", "kind", "summary")
        print_json([{name: getattr(rule, name) for name in members} for rule in RULES])
    elif as_markdown:
        print(markdown(), end="")
    else:
        width = max(len(rule.id) for rule in RULES)
        for rule in RULES:
            print(f"{rule.id:{width}}  {rule.severity:8}  {rule.summary}")


@app.command()
def recompute(
    file: FileArgument = "-", policy: PolicyOption = None, as_json: JsonOption = False
) -> None:
    """Recompute a proof, or a file of them. With --policy, each must be under that policy.

    Exits 1 if a proof does not hold; else 2 if a line is no proof or there is none.
    """
    config = CorrectoverIbexConfig.from_toml(policy) if policy else None
    proofs: list[dict[str, Any]] = []
    problems: list[dict[str, str]] = []
    for place, proof in values_in(read_text(file)):
        try:
            if isinstance(proof, InputError):
                raise proof
            again = recompute_proof(proof, config=config)
        except InputError as error:
            _unusable(problems, place, error)
            continue
        proof_hash = again.result.verdict.proof_hash if again.ok and again.result else None
        proofs.append(
            {"place": place, "ok": again.ok, "proof_hash": proof_hash, "faults": again.faults}
        )
        if not as_json:
            outcome = f"holds, {proof_hash}" if again else f"FAILS: {'; '.join(again.faults)}"
            print(printable(f"{place}: {outcome}"))
    if not proofs and not problems:
        raise InputError("there is no proof to recompute")
    hold = all(proof["ok"] for proof in proofs)
    if as_json:
        print_json({"ok": hold and not problems, "proofs": proofs, "problems": problems})
    raise typer.Exit(1 if not hold else 2 if problems else 0)


app.command("proxy", help="Stand in front of an MCP server.")(lambda: None)  # see __main__
app.command()(pins.pins)
app.command()(pins.accept)


def main() -> None:
    run(app)
