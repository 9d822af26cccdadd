"""What a back end is given and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from counterfoil_core import CounterfoilError

Verdict = Literal["supported", "partially_supported", "unverifiable", "contradicted", "abstained"]


class CheckError(CounterfoilError):
    """A back end could not check a text. The evaluator turns this into a failed report."""


@dataclass(frozen=True)
class Request:
    """A text to check. `source` names the model that wrote it; `sources` are documents.

    `names` has the name of each of those, or "". `question` is what the text answers, if known.
    """

    text: str
    sources: Sequence[str] | None = None
    source: str | None = None
    question: str = ""
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Evidence:
    """A quotation, and the document or site that it comes from, with its offsets if known."""

    source: str
    snippet: str
    start: int | None = field(default=None, compare=False)
    end: int | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Finding:
    """The verdict on one claim, which spans `start` to `end` of the text. `reason` says why."""

    claim: str
    verdict: Verdict
    confidence: float
    evidence: tuple[Evidence, ...] = ()
    correction: str = ""
    receipt_id: str = ""
    reason: str = ""
    start: int | None = None
    end: int | None = None


@dataclass(frozen=True)
class Findings:
    """The verdicts on a text. Without a `score`, the trust score is computed from them.

    They are `truncated` if some of the text went unchecked, which fails it.
    """

    claims: Sequence[Finding]
    score: float | None = None
    truncated: bool = False
    notes: tuple[str, ...] = ()


class Backend(Protocol):
    """Checks the claims of a text. It may be called from several threads at once."""

    @property
    def name(self) -> str:
        """What reports and receipts call this back end."""

    def check(self, request: Request) -> Findings:
        """The verdicts on `request.text`. Raises `CheckError` if there are none to give."""
