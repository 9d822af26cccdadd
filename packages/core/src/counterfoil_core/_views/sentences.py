"""A sentence for a record that carries none: a plain pass, or any record of release 0.3.0."""

from typing import Any

from .text import name

_SENTENCES = {
    ("start", "Started"): "The run began.",
    ("end", "Ended"): "The run ended.",
    ("authorization", "Allowed"): "The agent asked to call {tool}, and was allowed{why}.",
    ("authorization", "Denied"): "The agent asked to call {tool}, and was denied{why}.",
    ("authorization", "Held"): "The agent asked to call {tool}, and the call was held{why}.",
    ("approval", "Approved"): "The call of {tool} was approved{by}.",
    ("approval", "Refused"): "The call of {tool} was refused{by}.",
    ("outcome", "Passed"): "{tool} ran, and its result passed{why}.",
    ("outcome", "Failed"): "The result of {tool} was blocked{why}.",
    ("outcome", "Unresolved"): "The result of {tool} needs review{why}.",
    ("override", "Let through"): "The result of {tool} did not pass, and was let through{by}.",
    ("withheld", "Withheld"): "The result of {tool} was withheld{why}.",
    ("cancelled", "Cancelled"): "The call of {tool} was cancelled.",
    ("claim", "Supported"): "The evidence supports a claim.",
    ("claim", "Contradicted"): "The evidence contradicts a claim.",
    ("claim", "Unverified"): "A claim could not be verified.",
}


def composed(step: str, label: str, rules: tuple[str, ...], metadata: dict[str, Any]) -> str:
    """Made of fixed words and names alone. Empty if there are none for this step."""
    if not (sentence := _SENTENCES.get((step, label))):
        return ""
    why = ""
    if rules:
        why = ": " + _reasons(rules, metadata)
    elif isinstance(severities := metadata.get("severities"), dict) and severities:
        why = ", with a warning: " + _reasons(tuple(sorted(severities)), metadata)
    tool, by = name(metadata.get("tool")), name(metadata.get("by"))
    return sentence.format(tool=tool or "a tool", why=why, by=by and f" by {by}")


def _reasons(rules: tuple[str, ...], metadata: dict[str, Any]) -> str:
    findings = metadata.get("findings")
    explained = findings if isinstance(findings, dict) else {}
    return "; ".join(_clause(name(explained.get(rule))) or _read_aloud(rule) for rule in rules)


def _clause(sentence: str) -> str:
    if sentence[1:2].islower() or sentence.startswith("A "):
        sentence = sentence[0].lower() + sentence[1:]
    return sentence.removesuffix(".")


def _read_aloud(rule: str) -> str:
    if rule == "unchecked":
        return "it could not be checked"
    check, _, finding = rule.partition(".")
    if not finding:
        return f"it broke the rule {rule}"
    return f'the {check} check reported "{finding.replace("_", " ")}"'
