"""Runs the rules on one call, and turns what they raise into findings."""

from correctover_ibex._engine import reports, wrappers
from correctover_ibex._engine.call import Call
from correctover_ibex._engine.markers import (
    ESCAPE,
    flag_match,
    joined_blocks,
    spellings,
    without_colour,
)
from correctover_ibex._model.request import VerificationRequest
from correctover_ibex._model.rule import HAZARDS, Scope
from correctover_ibex._model.verdict import Finding
from correctover_ibex._patterns import PatternSet, holds
from correctover_ibex._policy.compiled import ToolPolicy
from correctover_ibex._reading.output import MAX_OUTPUT_BYTES, output_bytes
from correctover_ibex._reading.places import WHOLE
from correctover_ibex._rules import (
    budgets,
    custom,
    envelopes,
    identity,
    records,
    schema,
    structure,
)
from correctover_ibex._rules.catalogue import RULES
from counterfoil_core import InputError

_MARKERS = PatternSet(RULES, Scope.ANYWHERE)
_RETURN = ord("\r")
_RANK = {"block": 0, "escalate": 1, "warn": 2}


def run_rules(request: VerificationRequest, policy: ToolPolicy) -> Call:
    call = Call(request, policy, b"")
    try:
        call.text = output_bytes(request.tool_output)
    except Exception as error:  # an object's own methods may raise anything
        call.flag(structure.UNREADABLE, detail=f"reading it raised {type(error).__name__}")
    if len(call.text) > MAX_OUTPUT_BYTES:
        call.flag(structure.TOO_LARGE)
    if call.flags:
        call.checked.clear()
    elif request.answered or call.text:
        try:
            _check_output(call)
        except InputError:
            raise
        except Exception as error:  # its text could repeat the output, so only its type is kept
            call.flag(custom.CHECK_FAILED, detail=f"a built-in rule raised {type(error).__name__}")
    if not request.answered:
        call.flag(identity.NO_RESULT)
    if request.is_error:
        call.flag(envelopes.REPORTED, "is_error")
    budgets.check(call)
    return call


def _check_output(call: Call) -> None:
    request, policy, text = call.request, call.policy, call.text
    structure.read(call)
    texts = spellings(call)
    raised = None
    for rule, _, pattern in _MARKERS.scan(texts[-1]):  # the hits of one rule come together
        if rule is not raised and flag_match(call, rule, pattern, texts):
            raised = rule

    joined = []
    if isinstance(call.data, (dict, list)):
        for whole in (joined := joined_blocks(call.data)):
            _check_joined(call, whole)
        contents = wrappers.Contents(call, call.data)
        for path, message in contents.messages:
            _check_message(call, message, path)
            if len(contents.messages) == 1:
                records.check_labels(call, message, path)
        records.check(call, contents.innermost)
    else:
        _check_message(call, text, None)
        records.check_text(call, text, None)
        records.check_labels(call, text, None)
        if call.leading:
            wrappers.Contents(call, call.leading)  # raises the failures that it reports

    if policy.has_format:
        structure.check_format(call)
    if policy.contracts or request.expected_output_schema is not None:
        schema.check(call)
    if policy.forbidden or policy.custom or request.forbidden_patterns:
        custom.check(call, texts, joined)


def _check_joined(call: Call, text: bytes) -> None:
    """Raise the hazards that show only once the content blocks are joined."""
    for rule, _, pattern in _MARKERS.scan(text):
        if rule.kind in HAZARDS and all(rule is not raised for raised, _, _ in call.flags):
            flag_match(call, rule, pattern, [text])


def _check_message(call: Call, text: bytes, path: str | None) -> None:
    """Check text that the tool wrote: the whole output, or the member of it at `path`."""
    if _RETURN in text:
        text = text.replace(b"\r\n", b"\n")
    if ESCAPE in text:
        text = without_colour(text)
    reports.check(call, text, path)
    structure.check_text(call, text, path)
    identity.check(call, text, path)


def findings_of(call: Call) -> tuple[Finding, ...]:
    """What was raised, at the policy's severities, worst first."""
    findings: dict[tuple[str, str], Finding] = {}
    for rule, where, detail in call.flags:
        severity = call.policy.severities.get(rule.id, rule.severity)
        if severity == "off":
            continue
        if where.startswith(("$.", "$[")):
            where = _discreet(call, where)
        message = f"{rule.summary[:-1]} ({detail})." if detail else rule.summary
        findings.setdefault((rule.id, where), Finding(rule.id, severity, rule.kind, where, message))
    return tuple(sorted(findings.values(), key=lambda f: (_RANK[f.severity], f.rule, f.where)))


def _discreet(call: Call, path: str) -> str:
    """A path is made of the output's member names, and a name can be a secret too."""
    names = path.replace(".", "\n").replace("[", "\n").encode()
    if any(rule.kind in HAZARDS for rule, _, _ in _MARKERS.scan(names)):
        return WHOLE
    own = custom.patterns_in_force(call)
    return WHOLE if any(holds(pattern, names) for _, pattern in own) else path
