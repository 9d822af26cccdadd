"""From verdicts to scores, and from scores to a pass or a failure."""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from veroq_agentmesh._backends.protocol import Findings

DEFAULT_THRESHOLD = 0.7


def exact(number: float) -> Fraction:
    """The fraction that a float stands for: 57/100 for 0.57, and 2/3 for 0.666..."""
    return Fraction(number).limit_denominator(10**9)


def scaled(base: float, score: float) -> int:
    """`base` times `score`, rounded down, without binary error: 800 × 0.57 is 456."""
    return math.floor(exact(base) * exact(score))


def _tally(findings: Findings) -> tuple[Counter[str], int]:
    """How many claims have each verdict, and how many there are. Abstentions are none."""
    count = Counter[str](claim.verdict for claim in findings.claims)
    return count, len(findings.claims) - count["abstained"]


def quality_scores(findings: Findings) -> dict[str, float]:
    """Accuracy, completeness and consistency. With no claim to go by, all are 0."""
    count, total = _tally(findings)
    if not total:
        return {"accuracy": 0.0, "completeness": 0.0, "consistency": 0.0}
    checked = total - count["unverifiable"]
    consistency = (total - count["contradicted"]) / total
    if findings.score is None:
        accuracy = (count["supported"] + count["partially_supported"] / 2) / total
    elif 2 * count["contradicted"] >= checked:
        # The service's score is its confidence in its verdicts, which may all be "contradicted".
        accuracy = min(findings.score, consistency)
    else:
        accuracy = findings.score
    return {"accuracy": accuracy, "completeness": checked / total, "consistency": consistency}


@dataclass(frozen=True)
class PassMark:
    """What a text needs in order to pass."""

    threshold: float
    block_on_contradiction: bool
    block_on_unverifiable: bool

    def shortfall(self, findings: Findings, accuracy: float) -> str:
        """Why the text fails, or "" if it passes."""
        count, total = _tally(findings)
        if count["abstained"] and not total:
            return "the text only abstains, so nothing was checked"
        if not total:
            return "no claim was found, so nothing was checked"
        if self.block_on_contradiction and count["contradicted"]:
            return f"{count['contradicted']} of {total} claims contradicted"
        if count["unverifiable"] == total or (self.block_on_unverifiable and count["unverifiable"]):
            return f"{count['unverifiable']} of {total} claims could not be verified"
        if findings.truncated:
            return "part of the text could not be checked"
        if accuracy < self.threshold:
            return f"accuracy {accuracy:.4g} is below the threshold {self.threshold:g}"
        return ""
