"""The rules as a Markdown page."""

from correctover_ibex._model.rule import DIMENSIONS
from correctover_ibex._rules.catalogue import RULES

_INTRODUCTION = f"""\
# Rules

The {len(RULES)} built-in rules of `correctover-ibex`, with their default severities.
A [policy](policy.md) changes all but those that always block.
`correctover-ibex rules --markdown` writes this page.
"""


def markdown() -> str:
    lines = [_INTRODUCTION]
    for dimension in ("action", *DIMENSIONS):
        lines += [f"## {dimension.title()}", "", "| Rule | Severity | Kind | Fires when |"]
        lines.append("|---|---|---|---|")
        for rule in RULES:
            if rule.dimension == dimension:
                severity = "always block" if rule.fixed else rule.severity
                lines.append(f"| `{rule.id}` | {severity} | {rule.kind} | {rule.summary} |")
        lines.append("")
    return "\n".join(lines)
