"""Run the conformance vectors against Counterfoil, or the evidence against another verifier."""

import argparse
import json
import shlex
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

import correctover_ibex as ibex
from counterfoil_core import InputError, canonical_json, content_id
from veroq_agentmesh import Finding, Findings, ShieldActionGuard, ShieldEvaluator

VECTORS = Path(__file__).resolve().parent / "vectors"
OUR_VERIFIER = [Path(sysconfig.get_path("scripts"), "counterfoil"), "verify"]


def canonical(text):
    value = json.loads(text)
    return {"canonical": canonical_json(value).decode(), "id": content_id(value)}


def decision(given):
    return ibex.canonical_decision_id(given["action_id"], given["decision"])


class GivenVerdicts:
    """A back end that reports the verdicts of a vector."""

    name = "conformance"

    def __init__(self, given):
        claims = [Finding(f"claim {n}", verdict, 1) for n, verdict in enumerate(given["verdicts"])]
        self.findings = Findings(claims, given["service_score"])

    def check(self, request):
        return self.findings


def scores(given):
    evaluator = ShieldEvaluator(backend=GivenVerdicts(given))
    context = evaluator.evaluate("Some claims.").to_policy_context()
    guard = ShieldActionGuard(shield_evaluator=evaluator)
    gated = guard.check_with_verification("did:a", given["agent_trust"], "act", "Some claims.")
    return {
        "trust_score": context["trust_score"],
        "completeness": round(context["completeness"], 4),
        "consistency": round(context["consistency"], 4),
        "effective_score": gated.effective_score,
    }


def evidence(verifier, given):
    command = [*verifier, VECTORS / given["file"], "--json"]
    for key in given["keys"]:
        command += ["--key", key]
    for checkpoint in given["checkpoints"]:
        command += ["--checkpoint", VECTORS / checkpoint]
    if "witness_policy" in given:
        command += ["--witness-policy", VECTORS / given["witness_policy"]]
    for root in given.get("timestamp_roots", []):
        command += ["--timestamp-root", VECTORS / root]
    if given.get("allow_unsealed"):
        command.append("--allow-unsealed")
    done = subprocess.run(command, capture_output=True)
    result = json.loads(done.stdout or "{}")
    notes = [{"line": note["line"], "cause": note["cause"]} for note in result.get("notes", [])]
    first_fault = next(iter(result.get("faults", [])), {})
    return {**result, **first_fault, "notes": notes, "exit": done.returncode}


def answer(solve, case):
    """What `solve` gives, cut down to the members that the case expects."""
    try:
        result = solve(case["input"])
    except InputError:
        return "refused"
    if isinstance(result, dict) and isinstance(case["expect"], dict):
        return {name: result.get(name, "absent") for name in case["expect"]}
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verifier", metavar="COMMAND", help="stands in for `counterfoil verify`")
    other = parser.parse_args().verifier
    verify = partial(evidence, shlex.split(other) if other else OUR_VERIFIER)
    suites = {"evidence": verify}
    if not other:
        suites |= {
            "canonical": canonical,
            "actions": ibex.canonical_action_id,
            "decisions": decision,
            "transitions": ibex.evaluate_transition_record,
            "scores": scores,
        }
    passed = failed = 0
    for suite, solve in suites.items():
        for case in json.loads((VECTORS / f"{suite}.json").read_bytes()):
            if (given := answer(solve, case)) == case["expect"]:
                passed += 1
            else:
                failed += 1
                print(f"{suite}: {case['name']}: expected {case['expect']}, got {given}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
