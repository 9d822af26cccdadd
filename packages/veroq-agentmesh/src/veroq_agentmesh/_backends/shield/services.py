"""The back ends that ask Shield: hosted, self-hosted, or through the caller's function."""

import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from veroq_agentmesh._backends.endpoint import Endpoint
from veroq_agentmesh._backends.protocol import CheckError, Findings, Request
from veroq_agentmesh._backends.shield.replies import hosted_findings, self_hosted_findings
from veroq_agentmesh._reports.scoring import exact
from veroq_agentmesh._text.sentences import chunks, sentence_starts

_LONGEST_TEXT = 10_000
# Shield refuses a shorter text or trusts it unchecked, and it trims spaces before it counts.
_SHORTEST_TEXT = 20
_MOST_REQUESTS = 200
_PADDING = "Statement to check: "
_SOURCES_UNUSED = "the sources were not used: this back end finds its own evidence"
_LONGEST_CONTEXT = 8000
_SOURCES_CUT = f"the server reads only {_LONGEST_CONTEXT:,} characters of the sources"
_PIECE_UNCHECKED = "Shield found no claim in a piece of the text, so that piece is unchecked"
_RESULT_FIELDS = ("claims", "claims_extracted", "claims_supported", "claims_contradicted")


@dataclass(frozen=True)
class HostedShield:
    endpoint: Endpoint
    max_claims: int
    name: str = "hosted"

    def check(self, request: Request) -> Findings:
        def ask(text: str) -> Findings:
            reply = self.endpoint.post(_body(text, request, self.max_claims))
            return hosted_findings(reply, self.max_claims)

        return _in_pieces(request, ask, _SOURCES_UNUSED)


@dataclass(frozen=True)
class SelfHostedShield:
    endpoint: Endpoint
    max_claims: int
    mode: str | None
    name: str = "self-hosted"

    def check(self, request: Request) -> Findings:
        # Left to itself, the server would also send claims about private sources to VeroQ.
        mode = self.mode or ("factual" if request.sources is None else "groundedness")
        context = {"context": "\n\n".join(request.sources)} if request.sources else {}

        def ask(text: str) -> Findings:
            body = {**_body(text, request, self.max_claims), **context, "mode": mode}
            return self_hosted_findings(self.endpoint.post(body), self.max_claims)

        cut = _SOURCES_CUT if len(context.get("context", "")) > _LONGEST_CONTEXT else ""
        return _in_pieces(request, ask, _SOURCES_UNUSED if mode == "factual" else cut)


@dataclass(frozen=True)
class ShieldFunction:
    """A function with the signature of `veroq.shield`. Its result is checked like any reply."""

    function: Callable[..., object]
    max_claims: int
    api_key: str | None = field(repr=False)
    base_url: str | None
    name: str = "shield_fn"

    def check(self, request: Request) -> Findings:
        return _in_pieces(request, lambda text: self._ask(text, request), _SOURCES_UNUSED)

    def _ask(self, text: str, request: Request) -> Findings:
        result = self.function(
            text,
            source=request.source,
            max_claims=self.max_claims,
            api_key=self.api_key,
            base_url=self.base_url,
        )
        if not isinstance(result, Mapping):
            names = (*_RESULT_FIELDS, "trust_score", "overall_confidence")
            result = {name: getattr(result, name) for name in names if hasattr(result, name)}
        if result.get("status") == "error":
            raise CheckError("shield_fn reported an error")
        score = result.get("trust_score", result.get("overall_confidence"))
        return hosted_findings({**result, "overall_confidence": score}, self.max_claims)


def _body(text: str, request: Request, max_claims: int) -> dict[str, object]:
    named = {"source": request.source} if request.source else {}
    return {"text": text, "max_claims": max_claims, **named}


def _in_pieces(request: Request, ask: Callable[[str], Findings], note_on_sources: str) -> Findings:
    """Send all of the text, in pieces that Shield accepts, and join the answers.

    Shield stops at `max_claims`, so a piece that reaches the limit is sent again in smaller ones.
    """
    # Shield counts UTF-16 units, of which some characters take two.
    wide = not request.text.isascii() and max(request.text) > "\uffff"
    waiting = deque(chunks(request.text, _LONGEST_TEXT // (2 if wide else 1)))
    answers, skipped, requests = [], False, 0
    while waiting:
        if not (piece := waiting.popleft().strip()):
            continue
        answer = ask(piece if len(piece) >= _SHORTEST_TEXT else _PADDING + piece)
        requests += 1
        smaller = _smaller(piece, len(answer.claims)) if answer.truncated else []
        if smaller and requests + len(waiting) + len(smaller) <= _MOST_REQUESTS:
            waiting.extendleft(reversed(smaller))
        else:
            answers.append(answer)
            skipped = skipped or (not answer.claims and _asserts(piece))
    claims = [claim for answer in answers for claim in answer.claims]
    weighted = [exact(a.score) * len(a.claims) for a in answers if a.score is not None]
    notes = [note_on_sources] if request.sources and note_on_sources else []
    if claims and skipped:
        notes.append(_PIECE_UNCHECKED)
    return Findings(
        claims,
        score=float(sum(weighted) / len(claims)) if weighted and claims else None,
        truncated=any(answer.truncated for answer in answers) or bool(claims and skipped),
        notes=tuple(notes),
    )


def _smaller(piece: str, limit: int) -> list[str]:
    """`piece` in runs of fewer than `limit` sentences or lines. None if it is just one."""
    breaks = [found.end() for found in re.finditer(r"\n\s*+(?![a-z])", piece)]
    starts = sorted({0, *sentence_starts(piece), *breaks})
    cuts = [*starts[:: max(1, min(limit - 1, (len(starts) + 1) // 2))], len(piece)]
    return [piece[start:end] for start, end in pairwise(cuts)] if len(starts) > 1 else []


def _asserts(piece: str) -> bool:
    from veroq_agentmesh._text.claims import split_claims

    return any(not claim.abstains for claim in split_claims(piece, "", (), lambda _: False))
