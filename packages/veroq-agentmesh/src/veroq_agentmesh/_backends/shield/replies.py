"""Reads Shield's replies, and refuses those that make no sense."""

import re
from collections import Counter
from typing import Annotated, Literal, TypeVar

import msgspec

from veroq_agentmesh._backends.protocol import CheckError, Evidence, Finding, Findings

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Count = Annotated[int, msgspec.Meta(ge=0)]
_QUOTED_VALUE = re.compile(r" ['\"].*['\"]", re.DOTALL)
# Of two verdicts on one claim, the later in this list stands.
_PRECEDENCE = ["unverifiable", "supported", "partially_supported", "contradicted"]


class _Quotation(msgspec.Struct):
    source: str | None = None
    snippet: str | None = None


class _Claim(msgspec.Struct):
    text: str
    verdict: Literal["supported", "partially_supported", "unverifiable", "contradicted"]
    confidence: _Share = 0.0
    correction: str | None = None
    receipt_id: Annotated[str, msgspec.Meta(max_length=1000)] | None = None
    evidence_chain: list[_Quotation] | None = None  # hosted
    evidence: list[_Quotation] | None = None  # self-hosted

    def finding(self) -> Finding:
        evidence = self.evidence_chain or self.evidence or []
        quoted = tuple(Evidence(quote.source or "", quote.snippet or "") for quote in evidence)
        correction, receipt_id = self.correction or "", self.receipt_id or ""
        return Finding(self.text, self.verdict, self.confidence, quoted, correction, receipt_id)


class _Reply(msgspec.Struct, kw_only=True):
    claims: list[_Claim]
    claims_extracted: _Count | None = None
    claims_verified: _Count | None = None
    claims_supported: _Count | None = None
    claims_contradicted: _Count | None = None
    claims_unverifiable: _Count | None = None


class _HostedReply(_Reply):
    overall_confidence: _Share
    overall_verdict: str | None = None


class _SelfHostedReply(_Reply):
    trust_score: _Share


_AnyReply = TypeVar("_AnyReply", bound=_Reply)


def hosted_findings(data: object, max_claims: int) -> Findings:
    """The hosted service's verdicts, with its score."""
    reply = _validated(_HostedReply, data)
    claims = [claim.finding() for claim in reply.claims]
    _check_counts(reply, len(claims), max_claims)
    if reply.overall_verdict == "contradicted" and all(c.verdict == "supported" for c in claims):
        raise CheckError("Shield's overall verdict disagrees with its claims")
    return Findings(claims, reply.overall_confidence, truncated=len(claims) >= max_claims)


def self_hosted_findings(data: object, max_claims: int) -> Findings:
    """The self-hosted server's verdicts, one a claim. Its score says nothing about truth."""
    reply = _validated(_SelfHostedReply, data)
    by_text: dict[str, Finding] = {}
    for claim in reply.claims:
        earlier = by_text.get(claim.text)
        if not earlier or _PRECEDENCE.index(claim.verdict) > _PRECEDENCE.index(earlier.verdict):
            by_text[claim.text] = claim.finding()
    _check_counts(reply, len(by_text), max_claims)
    extracted = reply.claims_extracted or len(by_text)
    return Findings(list(by_text.values()), truncated=extracted >= max_claims)


def _validated(shape: type[_AnyReply], data: object) -> _AnyReply:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        fault = _QUOTED_VALUE.sub("", str(error))  # the other side's words stay out of our logs
        raise CheckError(f"Shield's reply makes no sense ({fault})") from None


def _check_counts(reply: _Reply, distinct: int, max_claims: int) -> None:
    count = Counter(claim.verdict for claim in reply.claims)
    total, partial = len(reply.claims), count["partially_supported"]
    # Only the claim limit explains claims that were extracted and have no verdict.
    most_extracted = total if distinct < max_claims else float("inf")
    allowed = {
        "claims_extracted": (distinct, most_extracted),
        "claims_verified": (count["supported"] + count["contradicted"], total),
        "claims_supported": (count["supported"], count["supported"] + partial),
        "claims_contradicted": (count["contradicted"], count["contradicted"]),
        "claims_unverifiable": (count["unverifiable"], count["unverifiable"] + partial),
    }
    for name, (least, most) in allowed.items():
        stated = getattr(reply, name)
        if stated is not None and not least <= stated <= most:
            raise CheckError(
                f"Shield's counts disagree with its claims ({name} is {stated}, "
                f"but the claims give {least})"
            )
