"""From hits to findings: the policy's severities, and places that give nothing away."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from correctover_ibex._engine.call import Hit
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import RANK
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns.single import MAX_MATCHES, TooManyMatches, holds
from correctover_ibex._policy.contracts import described
from correctover_ibex._policy.tool import ToolPolicy, forbidden_patterns
from correctover_ibex._reading.output import MAX_OUTPUT_BYTES, Unread, json_text
from correctover_ibex._reading.places import ROOT, WHOLE, discreet
from correctover_ibex._reading.reader import Reading
from correctover_ibex._rules.custom import CHECK_FAILED
from correctover_ibex._rules.structure import TOO_LARGE, UNREADABLE

_MAX_PLACES = 100


def unread_hits(reading: Reading) -> list[Hit]:
    if reading.unread:
        return [Hit(UNREADABLE, detail=reading.unread)]
    return [Hit(TOO_LARGE)] if len(reading.text) > MAX_OUTPUT_BYTES else []


def unchecked(error: Exception, what: str = "a built-in rule") -> Hit:
    """The hit for a check that raised. An error's text could repeat the output."""
    if isinstance(error, TooManyMatches):
        return Hit(CHECK_FAILED, detail=f"one pattern has over {MAX_MATCHES:,} matches")
    cause = str(error) if isinstance(error, Unread) else f"{what} raised {type(error).__name__}"
    return Hit(CHECK_FAILED, detail=cause)


def findings_of(
    hits: Iterable[Hit], policy: ToolPolicy, request: VerificationRequest | None = None
) -> tuple[Finding, ...]:
    """Worst first. A rule is listed at its first hundred places."""
    findings: dict[tuple[str, str], Finding] = {}
    listed: defaultdict[str, int] = defaultdict(int)
    for hit in hits:
        rule, where = hit.rule, hit.where
        severity = policy.severity_of(rule)
        if severity == "off" or listed[rule.id] == _MAX_PLACES:
            continue
        listed[rule.id] += 1
        if where.startswith(ROOT) and "." in where:
            where = _shown(where, policy, request)
        message = f"{rule.summary[:-1]} ({hit.detail})." if hit.detail else rule.summary
        findings.setdefault((rule.id, where), Finding(rule.id, severity, rule.kind, where, message))
    return tuple(sorted(findings.values(), key=lambda f: (RANK[f.severity], f.rule, f.where)))


def _shown(path: str, policy: ToolPolicy, request: VerificationRequest | None) -> str:
    path = discreet(path, partial(_is_declared, policy, request))
    own = policy.patterns + forbidden_patterns((request and request.forbidden_patterns) or ())
    names = path.replace(".", "\n").replace("[", "\n").encode()
    return WHOLE if any(holds(pattern, names) for _, pattern in own) else path


def _is_declared(policy: ToolPolicy, request: VerificationRequest | None, name: str) -> bool:
    """Whether the user wrote the name, in a schema or as the name of an argument."""
    wanted = policy.settings.schema_rules
    sources = [wanted.schema, list(wanted.fields), policy.settings.structure_rules.required_keys]
    if request is not None:
        arguments = request.tool_input
        sources += [request.expected_output_schema, [*arguments] if type(arguments) is dict else ()]
    return json_text(name) in json_text(list(map(described, sources)))
