"""`correctover-ibex check`: try a policy on saved calls and conversations."""

import gc
import json
import os
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import typer

from correctover_ibex._cli.options import FileArgument, PolicyOption, unusable
from correctover_ibex._policy.compiled import Policy
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._proofs.recompute import export_proof
from correctover_ibex._runs.replay import Replay, Replayed
from correctover_ibex._transcripts.calls_file import conversations_in_file
from correctover_ibex._transcripts.eval_logs import conversations_in_eval_file
from correctover_ibex._transcripts.events import Conversation, Unusable
from counterfoil_core import InputError, Ledger, LedgerError, Signer, load_signer, verify_ledger
from counterfoil_core.commands import (
    JsonOption,
    KeyFileOption,
    LedgerOption,
    TimestampAuthorityOption,
    WitnessesOption,
    open_ledger,
    print_json,
    read_text,
)
from counterfoil_core.wording import printable

ProofsOption = Annotated[
    Path | None,
    typer.Option(
        "--proofs", metavar="FILE", help="Write proofs, which hold whole outputs, to this new file."
    ),
]
_WORST_FIRST = ("BLOCK", "ESCALATE", "ALLOW")


def check(
    file: FileArgument = "-",
    policy: PolicyOption = None,
    as_json: JsonOption = False,
    proofs: ProofsOption = None,
    ledger: LedgerOption = None,
    key_file: KeyFileOption = None,
    witnesses: WitnessesOption = None,
    timestamp_authority: TimestampAuthorityOption = None,
) -> None:
    """Replay saved conversations or calls: show what would have been held, and which results fail.

    Exits 1 if a call is stopped; else 2 if a part of the file is unusable or it holds no call.
    """
    if (key_file or witnesses or timestamp_authority) and not ledger:
        raise InputError("a key, a witness or an authority is for receipts, so it needs --ledger")
    rules = (CorrectoverIbexConfig.from_toml(policy) if policy else CorrectoverIbexConfig())._policy
    counts: Counter[str] = Counter()
    calls: list[dict[str, Any]] = []
    problems: list[dict[str, str]] = []
    with ExitStack() as stack:
        replay = Replay(rules, None, b"", set())
        if ledger:
            signer = load_signer(key_file)
            seals: dict[str, Any] = {
                "witnesses": witnesses,
                "timestamp_authority": timestamp_authority,
            }
            opened = stack.enter_context(open_ledger(ledger, signer, **seals))
            replay = _into(opened, ledger, signer, rules)
        conversations = _conversations(file)
        gc.freeze()  # they stay to the end, and each collection would go through them again
        private = partial(os.open, mode=0o600)
        out = stack.enter_context(open(proofs, "x", opener=private)) if proofs else None
        for conversation in conversations:
            places: dict[str | None, str] = {}
            for call in replay.calls_in(conversation):
                if isinstance(call, Unusable):
                    unusable(problems, call.place, call.error)
                    continue
                places[call.result.call] = call.place
                counts[_decision(call)] += 1
                if out and call.result.fully_scanned:
                    print(json.dumps(export_proof(call.request, call.result)), file=out)
                if as_json:
                    calls.append(_described(call, places))
                elif _decision(call) != "ALLOW":
                    print("\n".join(map(printable, _lines(call, places))))
        replay.flush()
    if not counts and not problems:
        raise InputError("there is no tool call to check")
    if replay.repeated:
        print(f"Receipts that the ledger already held: {replay.repeated:,}", file=sys.stderr)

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


def _conversations(file: str) -> list[Conversation]:
    if file.endswith(".eval"):
        return list(conversations_in_eval_file(file))
    return conversations_in_file(read_text(file))


def _into(ledger: Ledger, location: str, signer: Signer, policy: Policy) -> Replay:
    written: set[str] = set()

    def note(_: int, record: dict[str, Any]) -> None:
        written.add(str(record.get("metadata", {}).get("replay_id")))

    with suppress(InputError, LedgerError):  # it is new; or it is unusable, which writing reports
        verify_ledger(location, signer.public_key, allow_unsealed=True, on_record=note)
    # Ed25519 signs one text in one way, so the key's holder alone gets this secret, every time.
    secret = sha256(signer.sign(b"correctover-ibex: the secret of replays")).digest()
    return Replay(policy, ledger, secret, written)


def _decision(call: Replayed) -> str:
    decisions = [each.ibex_decision for each in (call.permit, call.result) if each is not None]
    return min(decisions, key=_WORST_FIRST.index)


def _lines(call: Replayed, places: dict[str | None, str]) -> list[str]:
    permit, result, lines = call.permit, call.result, []
    if permit is not None and not permit.passed:
        lines.append(f"{call.place}: {permit.ibex_decision} {result.tool_name}, before it ran")
        lines += [f"  {finding}" for finding in permit.findings]
        if source := places.get(permit.from_call):
            lines.append(f"  That call is at {source}.")
    if not result.passed:
        lines.append(f"{call.place}: {result.ibex_decision} {result.tool_name}")
        lines += [f"  {finding}" for finding in result.findings]
    return lines


def _described(call: Replayed, places: dict[str | None, str]) -> dict[str, Any]:
    permit, result = call.permit, call.result
    findings = (*(permit.findings if permit else ()), *result.findings)
    return {
        "place": call.place,
        "tool": result.tool_name,
        "tool_call_id": result.tool_call_id,
        "call": result.call,
        "decision": _decision(call),
        "authorization": permit.ibex_decision if permit else None,
        "outcome": result.ibex_decision,
        "from_place": places.get(permit.from_call) if permit else None,
        "confidence": result.verdict.confidence,
        "findings": [finding.to_dict() for finding in findings],
        "action_id": result.action_id,
        "decision_id": result.decision_id,
        "proof_hash": result.verdict.proof_hash,
    }
