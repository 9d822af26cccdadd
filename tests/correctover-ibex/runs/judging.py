"""What the default rules find in one call."""

from correctover_ibex import CorrectoverIbexVerifier

VERIFIER = CorrectoverIbexVerifier()


def rules(arguments, tool="bash"):
    permit = VERIFIER.authorize(tool, arguments)
    assert permit.passed == (not permit.findings)
    return {finding.rule.removeprefix("action.") for finding in permit.findings}
