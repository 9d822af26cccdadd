"""Checks a proof against its own hashes, and against today's rules."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec

from correctover_ibex._engine.binding import evidence_of, proof_hash
from correctover_ibex._engine.evaluate import action_of, evaluate, result_of
from correctover_ibex._model.request import Terms, VerificationRequest
from correctover_ibex._model.result import IbexVerdictResult
from correctover_ibex._model.verdict import Basis, Finding, listed
from correctover_ibex._policy.compiled import VALIDATORS, Policy
from correctover_ibex._policy.config import CorrectoverIbexConfig
from correctover_ibex._proofs.export import FORMATS, export_proof, proof_of
from correctover_ibex._reading.places import member
from correctover_ibex._reading.reader import read
from correctover_ibex._rules.catalogue import RULES, RULES_VERSION
from counterfoil_core import InputError, canonical_json, content_id, lossless

__all__ = ["Recomputation", "export_proof", "recompute_proof"]

_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, msgspec.ValidationError)
_IDENTITIES = ("caller_identity", "resource_scope", "policy_version")
# Token counts that format 1's rules did not add in.
_COUNTED_SINCE = (
    r"iterations|connector_|InputTokenCount|(?:response|generation)_?[tT]oken|tokenCount"
)
_NEEDS_CODE = "its policy has a rule written in Python: pass that policy as config"


@dataclass(frozen=True)
class Recomputation:
    """`faults` says how a proof differs from what it recomputes to. It is true if none."""

    faults: tuple[str, ...]
    result: IbexVerdictResult | None = None
    """The result that the proof stands for."""
    rules_version: str | None = None
    """The rule set that judged the call."""
    today: IbexVerdictResult | None = None
    """What the installed rules make of the call; None if they need code that was not given."""

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def agrees(self) -> bool | None:
        """Whether the installed rules reach the same decision; None if they were not run."""
        if self.result is None or self.today is None:
            return None
        return self.result.ibex_decision == self.today.ibex_decision

    def __bool__(self) -> bool:
        return self.ok


class _StatedPolicy(msgspec.Struct):
    digest: str
    stated: dict[str, Any]

    def description(self) -> dict[str, Any]:
        return self.stated


def recompute_proof(
    proof: Mapping[str, Any], *, config: CorrectoverIbexConfig | None = None, model: Any = None
) -> Recomputation:
    """Check all that a proof states. One from another rule set holds if its hashes do.

    A proof carries no code. Pass `config` if the policy has rules in Python, or to insist on a
    policy; pass `model` if the request's schema was a pydantic model with validators.
    """
    if not isinstance(proof, Mapping) or ("request" not in proof and "format" not in proof):
        raise InputError("this is not a correctover-ibex proof")
    try:
        return _recomputed(proof, config, model)
    except InputError as error:
        return Recomputation((str(error),))
    except _MISSHAPEN:
        return Recomputation(("a member is missing, unknown or of the wrong type",))


def _recomputed(proof: Any, config: CorrectoverIbexConfig | None, model: Any) -> Recomputation:
    version, rules_version, stated = (
        FORMATS[proof["format"]],
        proof["rules_version"],
        proof["policy"],
    )
    request, terms = VerificationRequest(**proof["request"]), msgspec.convert(proof["terms"], Terms)
    if model is not None:
        request = replace(request, expected_output_schema=model)
    issued_at = datetime.fromisoformat(proof["result"]["decision"]["issued_at"])
    now_ns = int(issued_at.timestamp()) * 1_000_000_000
    evidence = evidence_of(request, read(request.tool_output, thin=True))
    policy = config._policy if config else _policy_in(stated)
    today = evaluate(request, policy, terms, now_ns) if policy else None

    if rules_version == RULES_VERSION:
        if today is None:
            raise InputError(_NEEDS_CODE)
        faults = tuple(_differences("$", proof, proof_of(evidence, today, rules_version)))
        return Recomputation(faults, today, rules_version, today)

    verdict = proof["result"]["verdict"]
    findings = msgspec.convert(verdict["findings"], tuple[Finding, ...])
    checked = listed(n for n, d in verdict["dimensions"].items() if d["status"] != "not_checked")
    basis = Basis(_StatedPolicy(content_id(stated), stated), terms, evidence.facts, checked)
    deciding = _deciding(stated, request.tool_name, version)
    action = action_of(evidence, deciding, terms)
    digest = proof_hash(rules_version, basis, action[1], evidence, findings, version)
    result = result_of(request, deciding, basis, action, findings, digest, now_ns)
    found = list(_differences("$", proof, proof_of(evidence, result, rules_version, version)))
    if config and _comparable(config.to_dict(), version) != stated:
        found.append("$.policy is not the policy that was given")
    if version == 1:
        found += _unbound_faults(proof, result, today)
    return Recomputation(tuple(found), result, rules_version, today)


def _differences(path: str, stated: Any, recomputed: Any) -> Iterator[str]:
    if isinstance(stated, Mapping) and isinstance(recomputed, Mapping):
        for name in {**recomputed, **stated}:
            if name in stated and name in recomputed:
                yield from _differences(member(path, name), stated[name], recomputed[name])
            else:
                yield f"{member(path, name)} is {'unexpected' if name in stated else 'missing'}"
    elif canonical_json(lossless(stated)) != canonical_json(lossless(recomputed)):
        yield f"{path} is not what the proof recomputes to"


def _own_rules(policy: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        rule for table in (policy, *policy["tools"].values()) for rule in table.get("rules", ())
    ]


def _policy_in(stated: Mapping[str, Any]) -> Policy | None:
    if any(rule.get("check") for rule in _own_rules(stated)):
        return None
    return CorrectoverIbexConfig.from_dict(stated)._policy


def _deciding(stated: Mapping[str, Any], tool: str, version: int) -> Policy:
    """As much of a policy as turns findings into a decision. Format 1 knew no tool patterns."""
    tools = {
        key: {"min_confidence": table["min_confidence"]}
        for key, table in stated["tools"].items()
        if "min_confidence" in table and (version > 1 or key == tool)
    }
    return Policy(
        {name: stated[name] for name in (*_IDENTITIES, "min_confidence")} | {"tools": tools}
    )


def _comparable(value: Any, version: int) -> Any:
    """A policy's description as a proof of some format has it. Format 1 only names code."""
    if version > 1 or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [_comparable(item, version) for item in value]
    named = {key: _comparable(item, version) for key, item in value.items() if key != VALIDATORS}
    check = named.get("check")
    return named | {"check": check.partition("@sha256:")[0]} if isinstance(check, str) else named


def _unbound_faults(
    proof: Any, result: IbexVerdictResult, today: IbexVerdictResult | None
) -> Iterator[str]:
    """Format 1's hash leaves out what follows from a rule's ID, so that is checked here."""
    if "salt" in proof["terms"]:
        yield "$.terms.salt is unexpected"
    declared = {(rule.id, rule.kind, rule.summary) for rule in RULES} | {
        (rule["id"], "quality" if rule.get("check") else "forbidden", rule["summary"])
        for rule in _own_rules(proof["policy"])
    }
    now = {(f.rule, f.where): f.message for f in today.findings} if today else {}
    for number, finding in enumerate(result.findings):
        counted = re.fullmatch(
            r"(.*) \((?:[\d,.e+ ]|against|of|characters|JSON|XML)+\)\.", finding.message
        )
        summaries = [finding.message, *([counted[1] + "."] if counted else [])]
        is_declared = any((finding.rule, finding.kind, text) in declared for text in summaries)
        is_recounted = finding.dimension == "cost" and re.search(
            _COUNTED_SINCE, str(proof["request"])
        )
        again = finding.message if is_recounted else now.get((finding.rule, finding.where))
        if not is_declared or again not in (None, finding.message):
            yield f"$.result.verdict.findings[{number}] is not what its rule says"
    stated, request = result.verdict.dimensions, proof["request"]
    is_measured = {"latency": request["latency_ms"] is not None}
    is_measured |= dict.fromkeys(("structure", "identity", "integrity"), True)
    if today:
        is_measured["schema"] = today.verdict.dimensions["schema"].status != "not_checked"
    has_cost = request["token_usage"] or request["cost_usd"] is not None
    if not has_cost and not re.search("(?i)token|eval_count", request["tool_output"]):
        is_measured["cost"] = False
    for name, expected in is_measured.items():
        if stated[name].status == ("not_checked" if expected else "pass"):
            yield f"$.result.verdict.dimensions.{name} is not what the proof recomputes to"
