"""Checks without the real model."""

from veroq_agentmesh import ShieldEvaluator


class Credulous:
    """A model that believes every claim, so that only the rules around it can stop one."""

    name = "credulous"

    def judge(self, premise, claim):
        return 0.0 if claim.startswith("It is not true") else 1.0

    def related(self, words, vocabulary):
        return {}


def check(text, sources, model=None, **options):
    report = ShieldEvaluator(model=model).evaluate(text, sources=sources, **options)
    assert not report.error
    return report
